-- What was imported that leaves no row of its own to be known by, such as a count added to a lesson.
CREATE TABLE imported (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    source    TEXT NOT NULL,
    -- Whether it is exported itself. An event's source is a hash of it, and comes back with it.
    is_kept   INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX imported_by_source ON imported (namespace, source);

-- How far each spool file has been applied. It moves in the transaction of the write itself.
CREATE TABLE spool_cursors (
    file       TEXT PRIMARY KEY,
    offset     INTEGER NOT NULL,
    refused    INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE refused_writes (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    file      TEXT NOT NULL,
    at        INTEGER NOT NULL,
    reason    TEXT NOT NULL,
    line      TEXT NOT NULL
) STRICT;
CREATE INDEX refused_writes_by_namespace ON refused_writes (namespace);

CREATE TRIGGER refused_writes_added AFTER INSERT ON refused_writes BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'refused_writes', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER refused_writes_removed AFTER DELETE ON refused_writes BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'refused_writes';
END;
