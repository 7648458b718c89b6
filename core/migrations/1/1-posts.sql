CREATE TABLE imports (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('collected', 'labelled', 'votes', 'gold')),
    source TEXT NOT NULL,  -- a file's name without its folder, or the name of a service
    digest TEXT,           -- the file's SHA-256
    at TEXT NOT NULL
);

CREATE TABLE posts (
    seq INTEGER PRIMARY KEY,  -- order of arrival
    id TEXT NOT NULL UNIQUE,
    text TEXT NOT NULL,
    import INTEGER NOT NULL REFERENCES imports,
    collected INTEGER NOT NULL,  -- the filters judge these only
    from_x INTEGER NOT NULL,     -- X lets its ids be shared, but not its text
    created_at TEXT,             -- ISO 8601
    author TEXT,
    author_id TEXT,
    thread TEXT,
    retweet_of TEXT,
    edit_of TEXT,
    keywords TEXT NOT NULL       -- a JSON list
);

-- Digests of the ids and texts that were erased, so that they are not imported again.
CREATE TABLE forgotten (digest TEXT PRIMARY KEY) WITHOUT ROWID;
