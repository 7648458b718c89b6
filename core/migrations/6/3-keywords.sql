-- A post's keywords follow the settings, so they are found in its text when they are wanted.
ALTER TABLE posts DROP COLUMN keywords;
