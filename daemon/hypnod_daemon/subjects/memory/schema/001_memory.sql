-- A memory's identity and life. What it says is in memory_versions.
CREATE TABLE memories (
    seq           INTEGER PRIMARY KEY,
    namespace     TEXT NOT NULL,
    id            TEXT NOT NULL UNIQUE,
    key           TEXT NOT NULL,
    kind          TEXT NOT NULL,
    -- The current version.
    document      INTEGER NOT NULL,
    -- The revision of the last change, for compare-and-swap.
    version       INTEGER NOT NULL,
    -- Equal for repeats. NULL for memories that are never deduplicated.
    fingerprint   BLOB,
    -- The latest time at which the current text was said to hold.
    confirmed_at  INTEGER NOT NULL,
    expires_at    INTEGER,
    cherished     INTEGER NOT NULL,
    -- '', 'forgotten', 'merged' or 'expired'.
    hidden        TEXT NOT NULL,
    -- Relevance as it stood on the namespace's active day anchor_day. Today's is computed.
    relevance     REAL NOT NULL,
    anchor_day    INTEGER NOT NULL,
    -- The active day on which it faded or was hidden, or NULL.
    composted_day INTEGER,
    used_at       INTEGER NOT NULL,
    uses          INTEGER NOT NULL,
    -- Uses that no sleep has strengthened it for yet.
    fresh_uses    INTEGER NOT NULL
) STRICT;
CREATE INDEX memories_by_namespace ON memories (namespace);
CREATE UNIQUE INDEX memories_by_key ON memories (namespace, key) WHERE key != '';
CREATE INDEX memories_by_fingerprint ON memories (fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX memories_cherished ON memories (namespace) WHERE cherished;

-- Every text that a memory has had. Only `until` ever changes.
CREATE TABLE memory_versions (
    document    INTEGER PRIMARY KEY REFERENCES documents,
    namespace   TEXT NOT NULL,
    memory      INTEGER NOT NULL REFERENCES memories DEFERRABLE INITIALLY DEFERRED,
    -- It held from `at` to just before `until`, which is NULL for the current version.
    at          INTEGER NOT NULL,
    until       INTEGER,
    recorded_at INTEGER NOT NULL,
    revision    INTEGER NOT NULL,
    agent       TEXT NOT NULL,
    author      TEXT NOT NULL,
    session     TEXT NOT NULL,
    section     TEXT NOT NULL,
    parent      TEXT NOT NULL,
    -- Bits that ranking uses; see cues.py.
    cues        INTEGER NOT NULL,
    tags        TEXT NOT NULL,
    metadata    TEXT NOT NULL,
    text        TEXT NOT NULL
) STRICT;
CREATE INDEX memory_versions_by_memory ON memory_versions (memory, at);
CREATE INDEX memory_versions_by_time ON memory_versions (namespace, at);

-- A namespace's own calendar. Memories age by its active days, not by the wall clock.
CREATE TABLE activity (
    namespace   TEXT PRIMARY KEY,
    active_days INTEGER NOT NULL,
    -- When a client last remembered or recalled.
    last_at     INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
