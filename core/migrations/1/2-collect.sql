CREATE TABLE verdicts (
    post INTEGER PRIMARY KEY REFERENCES posts ON DELETE CASCADE,
    status TEXT NOT NULL  -- 'kept', or the reason for dropping
);

-- Each collected post as 'new', 'kept' or the reason that it was dropped for.
CREATE VIEW statuses AS
SELECT posts.seq, posts.id, coalesce(verdicts.status, 'new') AS status
FROM posts LEFT JOIN verdicts ON verdicts.post = posts.seq
WHERE posts.collected;
