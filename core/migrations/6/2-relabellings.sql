-- An answer stays as it was given, and the relabellings that came after it apply when it is read.
ALTER TABLE imported_gold RENAME COLUMN label TO answer;
ALTER TABLE imported_gold ADD COLUMN relabellings INTEGER NOT NULL DEFAULT 0;
UPDATE imported_gold SET answer = coalesce(given, answer), relabellings = iif(
    given IS NULL, (SELECT count(*) FROM relabellings WHERE question = imported_gold.question), 0
);
ALTER TABLE imported_gold DROP COLUMN given;

ALTER TABLE imported_labels ADD COLUMN relabellings INTEGER NOT NULL DEFAULT 0;
UPDATE imported_labels SET label = coalesce(given, label), relabellings = iif(
    given IS NULL, (SELECT count(*) FROM relabellings WHERE question = 'label'), 0
);
ALTER TABLE imported_labels DROP COLUMN given;

ALTER TABLE relabellings DROP COLUMN vote;

-- A relabelling appends new decisions, so these are read as they stand.
ALTER TABLE decisions RENAME COLUMN label TO answer;
ALTER TABLE decisions DROP COLUMN given;
