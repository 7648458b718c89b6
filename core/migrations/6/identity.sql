-- What a project shares with its backups, wherever it is moved. An older project is known by its
-- first import, so that a backup from before this format gets the same id.
CREATE TABLE identity (id TEXT NOT NULL);
INSERT INTO identity VALUES (coalesce(
    (SELECT at || coalesce(digest, '') FROM imports ORDER BY id LIMIT 1), hex(randomblob(16))
));
