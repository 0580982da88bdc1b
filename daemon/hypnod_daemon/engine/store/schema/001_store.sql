-- Times are microseconds since the epoch. Text that was not given is '', not NULL.

CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value ANY NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE migrations (
    owner    TEXT NOT NULL,
    name     TEXT NOT NULL,
    checksum TEXT NOT NULL,
    PRIMARY KEY (owner, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE namespaces (
    namespace     TEXT PRIMARY KEY,
    created_at    INTEGER NOT NULL,
    -- The newest of its events that was pruned. A cursor before it has missed something.
    pruned_through INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- The newest row is never deleted, so a revision is never given out twice.
CREATE TABLE events (
    revision  INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    type      TEXT NOT NULL,
    subject   TEXT NOT NULL,
    agent     TEXT NOT NULL,
    at        INTEGER NOT NULL,
    parent    TEXT NOT NULL,
    payload   TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_namespace ON events (namespace);

-- One for each request id. The reply is kept with its content taken out.
CREATE TABLE receipts (
    seq         INTEGER PRIMARY KEY,
    key         BLOB NOT NULL UNIQUE,
    namespace   TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    reply       BLOB NOT NULL,
    at          INTEGER NOT NULL
) STRICT;
