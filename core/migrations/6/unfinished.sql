-- From Doccano: the answer was pulled from the post that its annotator had reached.
ALTER TABLE votes ADD COLUMN unfinished INTEGER NOT NULL DEFAULT 0;
