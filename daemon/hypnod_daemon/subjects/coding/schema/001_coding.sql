-- What was put into an agent's context. It holds ids, never text.
CREATE TABLE injections (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    session   TEXT NOT NULL,
    -- A row for 'compact' has no hits. It says that those before it have left the context.
    step      TEXT NOT NULL,
    at        INTEGER NOT NULL,
    prompt    TEXT NOT NULL, -- A message's id.
    hits      TEXT NOT NULL  -- JSON: [[record, id, namespace, score]].
) STRICT;
CREATE INDEX injections_by_session ON injections (namespace, session);
CREATE INDEX injections_by_age ON injections (at);

-- A command that has failed in a session and not passed since.
CREATE TABLE open_failures (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    session   TEXT NOT NULL,
    command   TEXT NOT NULL,
    lesson    TEXT NOT NULL,
    at        INTEGER NOT NULL,
    done      TEXT NOT NULL -- JSON: a line for each thing that was done since.
) STRICT;
CREATE INDEX open_failures_by_session ON open_failures (namespace, session);
