-- Every information and consent text that anyone was shown. Erasing may take a post out of `text`.
CREATE TABLE consent_texts (
    version INTEGER PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    text TEXT NOT NULL,
    at TEXT NOT NULL
);

-- Appended only. A person's row with the latest day stands.
CREATE TABLE consents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    annotator TEXT NOT NULL REFERENCES annotators (name),
    agreed INTEGER NOT NULL,
    version INTEGER REFERENCES consent_texts,  -- none for a refusal, or if the project has no text
    given_at TEXT NOT NULL,                    -- ISO 8601; from a table, only the day
    source TEXT NOT NULL,
    receipt TEXT NOT NULL,                     -- by which what is sent or imported twice counts once
    UNIQUE (annotator, receipt)
);

-- Overwritten, since a withdrawal must leave nothing.
CREATE TABLE backgrounds (
    annotator TEXT PRIMARY KEY REFERENCES annotators (name),
    answers TEXT NOT NULL,  -- JSON, by question
    salt TEXT NOT NULL,     -- a withdrawal puts it on the denylist, and makes a new one
    withdrawn_at REAL       -- in Unix time
);

-- People whose answers to a question were counted together, once and for all.
CREATE TABLE background_cohorts (
    question TEXT NOT NULL,
    people TEXT NOT NULL,  -- JSON
    totals TEXT NOT NULL   -- JSON: those that may be released
);
