CREATE TABLE guidelines (
    version INTEGER PRIMARY KEY,
    text TEXT NOT NULL,
    at TEXT NOT NULL
);

CREATE TABLE annotators (
    number INTEGER PRIMARY KEY,  -- the pseudonym in releases
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    left_at TEXT
);

CREATE TABLE rounds (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    kind TEXT NOT NULL,                -- main, review, gold or training
    via TEXT NOT NULL,                 -- sheets, doccano or import
    votes_per_post INTEGER NOT NULL,
    token TEXT NOT NULL,               -- marks this round's projects in Doccano
    guideline INTEGER REFERENCES guidelines,  -- fixed by the first push
    doccano_url TEXT,                  -- empty for the server that Saring starts
    created_at TEXT NOT NULL,
    closed_at TEXT,
    discarded_at TEXT                  -- its votes stay on record, and count for nothing
);

-- The posts whose label a round is to decide. Gold that tests the annotators has tasks only.
CREATE TABLE items (
    round INTEGER NOT NULL REFERENCES rounds,
    post TEXT NOT NULL REFERENCES posts (id),
    drawn TEXT NOT NULL,
    PRIMARY KEY (round, post)
);
CREATE INDEX items_by_post ON items (post);

-- One post put before one person. Annotators see the key and the masked text, nothing else.
CREATE TABLE tasks (
    number INTEGER PRIMARY KEY,  -- the order in which the person sees them
    key TEXT NOT NULL UNIQUE,
    round INTEGER NOT NULL REFERENCES rounds,
    post TEXT NOT NULL REFERENCES posts (id),
    annotator TEXT NOT NULL REFERENCES annotators (name),
    role TEXT NOT NULL CHECK (role IN ('vote', 'gold', 'ruling')),
    batch INTEGER,               -- which of the person's workbooks holds it
    pushed_at TEXT,
    withdrawn_at TEXT,           -- the person left before answering
    UNIQUE (round, post, annotator, role)
);
CREATE INDEX tasks_by_post ON tasks (post);

-- Appended only: a task's last row is its answer, and its first vote counts for agreement.
CREATE TABLE votes (
    id INTEGER PRIMARY KEY,
    task INTEGER NOT NULL REFERENCES tasks,
    label TEXT NOT NULL,  -- a label, or 'skip'
    note TEXT NOT NULL,
    guideline INTEGER REFERENCES guidelines,  -- unknown for votes gathered elsewhere
    at TEXT NOT NULL
);
CREATE INDEX votes_by_task ON votes (task, id);

-- Files that have been read, so that an old copy cannot undo a newer answer.
CREATE TABLE receipts (
    round INTEGER NOT NULL REFERENCES rounds,
    digest TEXT NOT NULL,
    PRIMARY KEY (round, digest)
);

-- Appended only. A null label takes an earlier decision back.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    round INTEGER NOT NULL REFERENCES rounds,
    post TEXT NOT NULL REFERENCES posts (id),
    label TEXT,
    method TEXT,
    at TEXT NOT NULL
);
CREATE INDEX decisions_by_post ON decisions (post, round, id);

-- Gold from files, appended only. Gold from an experts' round is that round's decisions.
CREATE TABLE imported_gold (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    post TEXT NOT NULL REFERENCES posts (id),
    label TEXT NOT NULL,
    explanation TEXT NOT NULL,
    at TEXT NOT NULL
);
CREATE INDEX imported_gold_by_post ON imported_gold (post);

CREATE VIEW standing_items AS
SELECT items.* FROM items JOIN rounds ON number = round WHERE discarded_at IS NULL;

CREATE VIEW standing_decisions AS
SELECT * FROM decisions AS one
WHERE label IS NOT NULL
  AND id = (SELECT max(id) FROM decisions WHERE post = one.post AND round = one.round);
