CREATE TABLE actions (
    seq           INTEGER PRIMARY KEY,
    namespace     TEXT NOT NULL,
    name          TEXT NOT NULL,
    description   TEXT NOT NULL,
    preconditions TEXT NOT NULL,
    effects       TEXT NOT NULL,
    cost          REAL NOT NULL,
    success_rate  REAL NOT NULL,
    runs          INTEGER NOT NULL,
    agent         TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX actions_by_name ON actions (namespace, name);

CREATE TABLE plans (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    id        TEXT NOT NULL UNIQUE,
    -- A hash of what was asked, and one of the actions as they stood. While both are the same, a
    -- search would find nothing new.
    question  BLOB NOT NULL,
    catalogue BLOB NOT NULL,
    state     TEXT NOT NULL,
    goal      TEXT NOT NULL,
    steps     TEXT NOT NULL,
    cost      REAL NOT NULL,
    optimal   INTEGER NOT NULL,
    successes INTEGER NOT NULL,
    failures  INTEGER NOT NULL,
    -- The revision at which it was last handed out.
    used      INTEGER NOT NULL,
    agent     TEXT NOT NULL
) STRICT;
CREATE INDEX plans_by_question ON plans (namespace, question);
CREATE INDEX plans_by_use ON plans (namespace, used);

CREATE TRIGGER actions_added AFTER INSERT ON actions BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'actions', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER actions_removed AFTER DELETE ON actions BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'actions';
END;

CREATE TRIGGER plans_added AFTER INSERT ON plans BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'plans', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER plans_removed AFTER DELETE ON plans BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'plans';
END;
