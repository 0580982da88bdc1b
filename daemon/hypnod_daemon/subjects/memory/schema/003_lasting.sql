-- A pattern that has proved itself. It does not fade.
ALTER TABLE memories ADD COLUMN lasting INTEGER NOT NULL DEFAULT 0;
