-- What approved proposals have put in force.
CREATE TABLE rules (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    -- 'ban', whose topic is a pattern's id; or 'recommendation', whose topic is a domain.
    kind      TEXT NOT NULL,
    topic     TEXT NOT NULL,
    model     TEXT NOT NULL,
    since     INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX rules_by_topic ON rules (namespace, kind, topic, model);

-- The revision of the last session end whose feedback has been counted. A hook may see one twice.
CREATE TABLE feedback_cursors (
    namespace TEXT PRIMARY KEY,
    revision  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
