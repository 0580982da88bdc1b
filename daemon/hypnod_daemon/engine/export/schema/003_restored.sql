-- Its unsent change is from a backup, and was sent in the history that the restore discarded.
ALTER TABLE sync_links ADD COLUMN is_outdated INTEGER NOT NULL DEFAULT 0;
