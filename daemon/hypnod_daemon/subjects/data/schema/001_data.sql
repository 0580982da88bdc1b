CREATE TABLE data (
    -- The revision of the put. Each put replaces the row, so this is also the order of age.
    version    INTEGER PRIMARY KEY,
    namespace  TEXT NOT NULL,
    id         TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    parent     TEXT NOT NULL,
    agent      TEXT NOT NULL,
    -- The id of the memory that follows it, or ''.
    memory_id  TEXT NOT NULL,
    metadata   TEXT NOT NULL,
    -- Last, so that reading the other columns never walks its overflow pages.
    content    BLOB NOT NULL,
    UNIQUE (namespace, id)
) STRICT;
CREATE INDEX data_by_age ON data (namespace);
CREATE INDEX data_by_expiry ON data (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX data_by_memory ON data (namespace, memory_id) WHERE memory_id != '';
