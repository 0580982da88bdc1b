CREATE TABLE sessions (
    seq           INTEGER PRIMARY KEY,
    namespace     TEXT NOT NULL,
    id            TEXT NOT NULL,
    agent         TEXT NOT NULL,
    branch        TEXT NOT NULL DEFAULT '',
    model         TEXT NOT NULL DEFAULT '',
    provider      TEXT NOT NULL DEFAULT '',
    model_name    TEXT NOT NULL DEFAULT '',
    parent        TEXT NOT NULL DEFAULT '',
    domain        TEXT NOT NULL DEFAULT '',
    nature        TEXT NOT NULL DEFAULT '',
    complexity    TEXT NOT NULL DEFAULT '',
    started_at    INTEGER NOT NULL,
    ended_at      INTEGER,
    -- Its last call, and the namespace's active day then.
    last_at       INTEGER NOT NULL,
    last_day      INTEGER NOT NULL,
    -- A JSON list, or '' if it has never said.
    pending       TEXT NOT NULL DEFAULT '',
    input_tokens  INTEGER,
    output_tokens INTEGER,
    -- The outcome. NULL is not known.
    tests_passing INTEGER,
    compliance    REAL,
    reverts       INTEGER,
    reworks       INTEGER,
    feedback      TEXT NOT NULL DEFAULT '',
    -- Set at its end: completed tasks, and a JSON list of the seven figures, or ''.
    tasks         INTEGER NOT NULL DEFAULT 0,
    fingerprint   TEXT NOT NULL DEFAULT '',
    exception     TEXT NOT NULL DEFAULT '',
    promoted      INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX sessions_by_id ON sessions (namespace, id);
CREATE INDEX sessions_by_start ON sessions (namespace, started_at);
CREATE INDEX sessions_by_end ON sessions (namespace, ended_at);

-- How often a session has ended in each namespace, for what happens at every nth.
CREATE TABLE session_ends (
    namespace TEXT PRIMARY KEY,
    count     INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE branches (
    seq         INTEGER PRIMARY KEY,
    namespace   TEXT NOT NULL,
    name        TEXT NOT NULL,
    feature     TEXT NOT NULL DEFAULT '',
    phase       TEXT NOT NULL DEFAULT '',
    plan        TEXT NOT NULL DEFAULT '',
    pending     TEXT NOT NULL DEFAULT '[]',
    sessions    INTEGER NOT NULL DEFAULT 0,
    archived    INTEGER NOT NULL DEFAULT 0,
    updated_at  INTEGER NOT NULL,
    updated_day INTEGER NOT NULL,
    agent       TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX branches_by_name ON branches (namespace, name);

-- What was done in a session or on a branch.
CREATE TABLE work (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    session   INTEGER REFERENCES sessions ON DELETE CASCADE,
    branch    INTEGER REFERENCES branches ON DELETE CASCADE,
    -- The name of its field in the message Work.
    sort      TEXT NOT NULL,
    text      TEXT NOT NULL,
    -- A decision's reasoning, or an error's fix.
    detail    TEXT NOT NULL,
    -- An error's signature, as a lesson has it.
    digest    BLOB
) STRICT;
CREATE INDEX work_by_session ON work (session) WHERE session IS NOT NULL;
CREATE INDEX work_by_branch ON work (branch) WHERE branch IS NOT NULL;

-- These two go by a memory's id, which outlasts a pruning that is undone.
CREATE TABLE message_payloads (
    id        TEXT PRIMARY KEY,
    namespace TEXT NOT NULL,
    -- The message has no text, and its memory only names the role.
    is_blank  INTEGER NOT NULL,
    payload   TEXT NOT NULL
) STRICT;

CREATE TABLE observations (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    id        TEXT NOT NULL UNIQUE,
    session   TEXT NOT NULL,
    at        INTEGER NOT NULL
) STRICT;
CREATE INDEX observations_by_time ON observations (namespace, at);
CREATE INDEX observations_by_session ON observations (namespace, session);

CREATE TABLE workflows (
    seq         INTEGER PRIMARY KEY,
    namespace   TEXT NOT NULL,
    id          TEXT NOT NULL UNIQUE,
    feature     TEXT NOT NULL,
    session     TEXT NOT NULL,
    status      TEXT NOT NULL,
    -- A JSON list of [entered at, left at, notes], for the phases so far in order.
    phases      TEXT NOT NULL,
    updated_day INTEGER NOT NULL,
    agent       TEXT NOT NULL
) STRICT;
CREATE INDEX workflows_by_namespace ON workflows (namespace);

CREATE TRIGGER sessions_added AFTER INSERT ON sessions BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'sessions', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER sessions_removed AFTER DELETE ON sessions BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'sessions';
END;

CREATE TRIGGER branches_added AFTER INSERT ON branches BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'branches', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER branches_removed AFTER DELETE ON branches BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'branches';
END;

CREATE TRIGGER workflows_added AFTER INSERT ON workflows BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'workflows', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER workflows_removed AFTER DELETE ON workflows BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'workflows';
END;
