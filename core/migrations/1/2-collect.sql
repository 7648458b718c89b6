CREATE TABLE verdicts (
    post INTEGER PRIMARY KEY REFERENCES posts ON DELETE CASCADE,
    status TEXT NOT NULL,  -- 'kept', or the reason for dropping
    malay_score REAL,
    -- The earlier copy. If that goes, so does this verdict, and the post is judged afresh.
    repeats INTEGER REFERENCES posts ON DELETE CASCADE
);
CREATE INDEX verdicts_by_repeated ON verdicts (repeats) WHERE repeats IS NOT NULL;

-- Posts that the user keeps, whatever the filters say.
CREATE TABLE restored (
    post INTEGER PRIMARY KEY REFERENCES posts ON DELETE CASCADE,
    at TEXT NOT NULL
);

-- Each collected post as 'new', 'kept' or the reason that it was dropped for.
CREATE VIEW statuses AS
SELECT posts.seq, posts.id,
    CASE WHEN restored.post IS NULL THEN coalesce(verdicts.status, 'new') ELSE 'kept' END AS status
FROM posts
LEFT JOIN verdicts ON verdicts.post = posts.seq
LEFT JOIN restored ON restored.post = posts.seq
WHERE posts.collected;

-- The imports that were bought from X.
CREATE TABLE x_runs (
    import INTEGER PRIMARY KEY REFERENCES imports ON DELETE CASCADE,
    route TEXT NOT NULL CHECK (route IN ('recent', 'all', 'stream')),
    queries TEXT NOT NULL,  -- a JSON list
    since TEXT,             -- the dates asked for, in ISO 8601
    until TEXT,
    read INTEGER NOT NULL DEFAULT 0,  -- posts that X sent, and so charged for
    finished_at TEXT
);

-- How far each query of a search has got.
CREATE TABLE x_cursors (
    run INTEGER NOT NULL REFERENCES x_runs ON DELETE CASCADE,
    query TEXT NOT NULL,
    since_id TEXT,
    newest_id TEXT,
    next_token TEXT,
    exhausted INTEGER NOT NULL,
    read INTEGER NOT NULL,
    PRIMARY KEY (run, query)
);
