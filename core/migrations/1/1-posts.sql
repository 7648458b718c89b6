CREATE TABLE imports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- users name imports by it, so none is used twice
    kind TEXT NOT NULL CHECK (kind IN ('collected', 'labelled', 'votes', 'gold')),
    source TEXT NOT NULL,  -- a file's name without its folder, or the name of a service
    digest TEXT,           -- the file's SHA-256
    at TEXT NOT NULL
);

CREATE TABLE posts (
    seq INTEGER PRIMARY KEY,  -- order of arrival
    id TEXT NOT NULL UNIQUE,
    text TEXT NOT NULL,
    import INTEGER NOT NULL REFERENCES imports,  -- the first that brought it
    collected INTEGER NOT NULL,  -- the filters judge these only
    from_x INTEGER NOT NULL,     -- X lets its ids be shared, but not its text
    created_at TEXT,             -- ISO 8601
    author TEXT,
    author_id TEXT,
    thread TEXT,
    retweet_of TEXT,
    edit_of TEXT,                -- the id of the post's first version
    keywords TEXT NOT NULL       -- a JSON list
);

-- The later imports that brought a post again.
CREATE TABLE sightings (
    post INTEGER NOT NULL REFERENCES posts ON DELETE CASCADE,
    import INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
    PRIMARY KEY (post, import)
) WITHOUT ROWID;

-- Digests of the ids and texts that were erased, so that they are not imported again.
CREATE TABLE forgotten (digest TEXT PRIMARY KEY) WITHOUT ROWID;
