-- With `cues`, what analysis.py derives from the text. Older rows get them in the background.
ALTER TABLE memory_versions ADD COLUMN language INTEGER NOT NULL DEFAULT 0;
ALTER TABLE memory_versions ADD COLUMN template INTEGER NOT NULL DEFAULT 0;
