-- How far a namespace has got with Postgres.
CREATE TABLE sync_progress (
    namespace TEXT PRIMARY KEY,
    -- Otherwise only single items are shared.
    is_whole  INTEGER NOT NULL,
    -- The last of its events that has been turned into links.
    scanned   INTEGER NOT NULL,
    -- The last of Postgres' changes that has been taken.
    pulled    INTEGER NOT NULL DEFAULT 0,
    -- Postgres' own, as last seen. '' before the first contact.
    epoch     TEXT NOT NULL DEFAULT '',
    erasures  INTEGER NOT NULL DEFAULT 0,
    -- The token of the last batch that was sent.
    batch     TEXT NOT NULL DEFAULT '',
    -- JSON: the stretches of rows that are yet to be given links, each [sort, after].
    surveys   TEXT NOT NULL DEFAULT '[]',
    -- Under this name Postgres notes how far we have come, and it has confirmed `witnessed`. If
    -- it ever says less, it has lost history, however far others have moved it on since.
    reader    TEXT NOT NULL DEFAULT (hex(randomblob(16))),
    witnessed INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- Ties an item here to its row in Postgres.
CREATE TABLE sync_links (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    key       TEXT NOT NULL,
    sort      TEXT NOT NULL,
    -- Its id here.
    subject   TEXT NOT NULL,
    -- See links.py.
    state     TEXT NOT NULL DEFAULT '',
    is_single INTEGER NOT NULL DEFAULT 0,
    -- It is single at this machine's request.
    is_ours   INTEGER NOT NULL DEFAULT 0,
    -- Rises with each change here, and is zero once Postgres has them all.
    changes   INTEGER NOT NULL DEFAULT 0,
    since     INTEGER NOT NULL DEFAULT 0,
    -- JSON, without users' text: what both sides last agreed on. NULL if they never have.
    base      TEXT,
    -- JSON: what the base becomes if the batch that is under way arrives.
    sending   TEXT,
    error     TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE UNIQUE INDEX sync_links_by_key ON sync_links (namespace, key);
CREATE INDEX sync_links_by_subject ON sync_links (namespace, subject);
CREATE INDEX sync_links_unsent ON sync_links (namespace, since) WHERE changes;
CREATE INDEX sync_links_sending ON sync_links (namespace) WHERE sending IS NOT NULL;
CREATE INDEX sync_links_refused ON sync_links (namespace) WHERE error != '';

-- Namespaces that were erased here, until Postgres has been told.
CREATE TABLE sync_erasures (
    tombstone TEXT NOT NULL,
    -- Of a single item, or '' for the whole namespace.
    key       TEXT NOT NULL,
    -- Postgres notes it with the erasure, which is then never applied again.
    token     TEXT NOT NULL,
    PRIMARY KEY (tombstone, token, key)
) STRICT, WITHOUT ROWID;
