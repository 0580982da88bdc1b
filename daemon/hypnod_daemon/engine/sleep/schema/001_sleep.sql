CREATE TABLE sleep_cycles (
    seq         INTEGER PRIMARY KEY AUTOINCREMENT,
    namespace   TEXT NOT NULL,
    id          TEXT NOT NULL UNIQUE,
    trigger     TEXT NOT NULL,
    -- 'running', 'completed', 'woken', 'interrupted' or 'failed'.
    outcome     TEXT NOT NULL,
    error       TEXT NOT NULL DEFAULT '',
    started_at  INTEGER NOT NULL,
    finished_at INTEGER,
    undone_at   INTEGER
) STRICT;
CREATE INDEX sleep_cycles_by_namespace ON sleep_cycles (namespace);

-- Each is written in the transaction of the change itself, so a report is right after a crash too.
CREATE TABLE sleep_changes (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    cycle     INTEGER NOT NULL,
    step      TEXT NOT NULL,
    action    TEXT NOT NULL,
    subject   TEXT NOT NULL,
    reason    TEXT NOT NULL,
    -- NULL until the cycle is undone; then whether this change was.
    reversed  INTEGER,
    -- JSON for the step to reverse it with. The only column that may hold users' text.
    undo      TEXT
) STRICT;
CREATE INDEX sleep_changes_by_cycle ON sleep_changes (cycle, action);
CREATE INDEX sleep_changes_by_subject ON sleep_changes (subject);

-- How far each step has read, and when the namespace last slept.
CREATE TABLE sleep_marks (
    namespace TEXT NOT NULL,
    name      TEXT NOT NULL,
    value     INTEGER NOT NULL,
    PRIMARY KEY (namespace, name)
) STRICT, WITHOUT ROWID;
