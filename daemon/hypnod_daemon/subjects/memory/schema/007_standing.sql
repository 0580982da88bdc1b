-- Set from the facts that were drawn from it: 1 if any of them stands, -1 if all were replaced.
ALTER TABLE memory_versions ADD COLUMN standing INTEGER NOT NULL DEFAULT 0;
