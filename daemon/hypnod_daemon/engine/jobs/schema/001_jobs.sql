CREATE TABLE jobs (
    name        TEXT PRIMARY KEY,
    paused      INTEGER NOT NULL DEFAULT 0,
    runs        INTEGER NOT NULL DEFAULT 0,
    failures    INTEGER NOT NULL DEFAULT 0,
    last_run_at INTEGER,
    error       TEXT NOT NULL DEFAULT ''
) STRICT, WITHOUT ROWID;

CREATE TABLE hooks (
    name    TEXT PRIMARY KEY,
    -- It has handled every event up to this revision.
    cursor  INTEGER NOT NULL,
    strikes INTEGER NOT NULL DEFAULT 0,
    error   TEXT NOT NULL DEFAULT ''
) STRICT, WITHOUT ROWID;
