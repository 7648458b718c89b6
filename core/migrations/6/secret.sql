-- The key under which digests of withheld text go out. It leaves the project only in backups.
CREATE TABLE secret (key BLOB NOT NULL);
INSERT INTO secret VALUES (randomblob(32));
