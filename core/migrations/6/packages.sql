-- What a package says of a post beside its label: its votes, and its answers to further questions.
-- Spans are offsets, so none of it is text.
CREATE TABLE package_rows (
    post TEXT PRIMARY KEY REFERENCES posts (id) ON DELETE CASCADE,
    facts TEXT NOT NULL  -- JSON: corpus/store.py has the keys
) WITHOUT ROWID;
