-- The command line that failed, or '' if it was no shell command.
ALTER TABLE open_failures ADD COLUMN shell TEXT NOT NULL DEFAULT '';
-- JSON: the files that its error names.
ALTER TABLE open_failures ADD COLUMN named TEXT NOT NULL DEFAULT '[]';
