CREATE TABLE agents (
    seq           INTEGER PRIMARY KEY,
    namespace     TEXT NOT NULL,
    name          TEXT NOT NULL,
    type          TEXT NOT NULL,
    capabilities  TEXT NOT NULL,
    metadata      TEXT NOT NULL,
    registered_at INTEGER NOT NULL,
    last_seen     INTEGER NOT NULL,
    -- Said to have ended, with no call since.
    terminated    INTEGER NOT NULL,
    tasks         INTEGER NOT NULL,
    successes     INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX agents_by_name ON agents (namespace, name);
CREATE INDEX agents_by_last_call ON agents (last_seen);

CREATE TABLE hints (
    seq        INTEGER PRIMARY KEY,
    namespace  TEXT NOT NULL,
    id         TEXT NOT NULL,
    key        TEXT NOT NULL,
    value      TEXT NOT NULL,
    agent      TEXT NOT NULL,
    at         INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX hints_by_namespace ON hints (namespace);
CREATE INDEX hints_by_expiry ON hints (expires_at);

CREATE TRIGGER agents_added AFTER INSERT ON agents BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'agents', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER agents_removed AFTER DELETE ON agents BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'agents';
END;

CREATE TRIGGER hints_added AFTER INSERT ON hints BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'hints', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER hints_removed AFTER DELETE ON hints BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'hints';
END;
