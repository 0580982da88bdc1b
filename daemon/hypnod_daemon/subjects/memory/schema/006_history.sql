-- When it was hidden. One that was merged away held until then, as far as `as_of` is concerned.
ALTER TABLE memories ADD COLUMN hidden_since INTEGER;
UPDATE memories SET hidden_since = coalesce((SELECT at FROM events WHERE revision = version), used_at)
WHERE hidden != '';

-- It has a past that was written without a ttl, which a later version's ttl must not take along.
ALTER TABLE memories ADD COLUMN was_permanent INTEGER NOT NULL DEFAULT 0;
UPDATE memories SET was_permanent = 1
WHERE expires_at IS NOT NULL AND (SELECT count(*) FROM memory_versions WHERE memory = seq) > 1;
CREATE TRIGGER memories_given_a_ttl AFTER UPDATE OF expires_at ON memories
WHEN old.expires_at IS NULL AND new.expires_at IS NOT NULL AND old.hidden = ''
    AND (SELECT count(*) FROM memory_versions WHERE memory = new.seq) > 1
BEGIN
    UPDATE memories SET was_permanent = 1 WHERE seq = new.seq;
END;
