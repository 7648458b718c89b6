-- One row for each row of a labelled file.
CREATE TABLE imported_labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    import INTEGER NOT NULL REFERENCES imports,
    post TEXT NOT NULL REFERENCES posts (id),
    label TEXT NOT NULL
);
CREATE INDEX imported_labels_by_post ON imported_labels (post);

CREATE TABLE credits (
    source TEXT PRIMARY KEY,  -- as in imports
    credit TEXT NOT NULL,
    terms TEXT NOT NULL,
    language TEXT
);

-- A full re-split starts a new era. These are the eras that some release has used.
CREATE TABLE eras (era INTEGER PRIMARY KEY);

-- The shares are those that held when the post was placed.
CREATE TABLE splits (
    era INTEGER NOT NULL,
    post TEXT NOT NULL REFERENCES posts (id),
    split TEXT NOT NULL,
    train REAL NOT NULL,
    validation REAL NOT NULL,
    test REAL NOT NULL,
    PRIMARY KEY (post, era)
);

-- Where posts have gone outside the project, for `corpus forget` to name.
CREATE TABLE copies (
    kind TEXT NOT NULL,  -- backup, export or hub
    place TEXT NOT NULL,
    version TEXT,
    at TEXT NOT NULL
);
