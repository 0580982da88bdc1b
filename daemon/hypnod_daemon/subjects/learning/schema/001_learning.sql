CREATE TABLE q_tables (
    seq         INTEGER PRIMARY KEY,
    namespace   TEXT NOT NULL,
    name        TEXT NOT NULL,
    -- Counts of all that it was ever told, pruned experiences included.
    experiences INTEGER NOT NULL,
    episodes    INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX q_tables_by_name ON q_tables (namespace, name);

-- States and actions are canonical JSON, and each key is a hash of that.
CREATE TABLE q_values (
    seq        INTEGER PRIMARY KEY,
    namespace  TEXT NOT NULL,
    q_table    INTEGER NOT NULL,
    state_key  BLOB NOT NULL,
    action_key BLOB NOT NULL,
    value      REAL NOT NULL,
    visits     INTEGER NOT NULL,
    state      TEXT NOT NULL,
    action     TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX q_values_by_state ON q_values (q_table, state_key, action_key);

CREATE TABLE experiences (
    seq        INTEGER PRIMARY KEY,
    namespace  TEXT NOT NULL,
    id         TEXT NOT NULL UNIQUE,
    q_table    INTEGER NOT NULL,
    -- Its place among the table's, from 1, by which replay draws it.
    number     INTEGER NOT NULL,
    state_key  BLOB NOT NULL,
    action_key BLOB NOT NULL,
    reward     REAL NOT NULL,
    -- NULL if the episode was done.
    next_key   BLOB,
    succeeded  INTEGER NOT NULL,
    task_type  TEXT NOT NULL,
    episode    TEXT NOT NULL,
    agent      TEXT NOT NULL,
    at         INTEGER NOT NULL,
    quality    REAL,
    state      TEXT NOT NULL,
    action     TEXT NOT NULL,
    next_state TEXT NOT NULL,
    -- JSON lists, and an object.
    decisions  TEXT NOT NULL,
    patterns   TEXT NOT NULL,
    errors     TEXT NOT NULL,
    metadata   TEXT NOT NULL
) STRICT;
CREATE INDEX experiences_by_namespace ON experiences (namespace);
CREATE UNIQUE INDEX experiences_by_number ON experiences (q_table, number);
CREATE INDEX experiences_by_episode ON experiences (namespace, episode) WHERE episode != '';

-- How each decision has fared in each type of task.
CREATE TABLE decision_records (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    key       BLOB NOT NULL,
    task_type TEXT NOT NULL,
    decision  TEXT NOT NULL,
    seen      INTEGER NOT NULL,
    successes INTEGER NOT NULL,
    -- The ids of its latest experiences, as a JSON list.
    evidence  TEXT NOT NULL,
    -- The revision of the latest.
    changed   INTEGER NOT NULL,
    -- What sleep last concluded: 'repeat', 'avoid' or ''. And the id of the memory that says so.
    verdict   TEXT NOT NULL,
    pattern   TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX decision_records_by_key ON decision_records (namespace, key);
CREATE INDEX decision_records_by_change ON decision_records (namespace, changed);
CREATE INDEX decision_records_by_pattern ON decision_records (pattern) WHERE pattern != '';

-- A pattern's record of use. It goes by the memory's id, which outlasts a pruning that is undone.
CREATE TABLE pattern_records (
    id         TEXT PRIMARY KEY,
    namespace  TEXT NOT NULL,
    confidence REAL NOT NULL,
    uses       INTEGER NOT NULL,
    successes  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TRIGGER q_tables_added AFTER INSERT ON q_tables BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'q_tables', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER q_tables_removed AFTER DELETE ON q_tables BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'q_tables';
END;

CREATE TRIGGER q_values_added AFTER INSERT ON q_values BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'q_values', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER q_values_removed AFTER DELETE ON q_values BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'q_values';
END;

CREATE TRIGGER experiences_added AFTER INSERT ON experiences BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'experiences', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER experiences_removed AFTER DELETE ON experiences BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'experiences';
END;

CREATE TRIGGER decision_records_added AFTER INSERT ON decision_records BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'decision_records', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER decision_records_removed AFTER DELETE ON decision_records BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'decision_records';
END;
