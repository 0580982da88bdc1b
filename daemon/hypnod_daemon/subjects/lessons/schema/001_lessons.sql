CREATE TABLE lessons (
    seq        INTEGER PRIMARY KEY,
    namespace  TEXT NOT NULL,
    id         TEXT NOT NULL UNIQUE,
    -- A hash of the whole signature, of which `signature` is the start.
    digest     BLOB NOT NULL,
    signature  TEXT NOT NULL,
    error      TEXT NOT NULL,
    error_type TEXT NOT NULL,
    context    TEXT NOT NULL,
    frequency  INTEGER NOT NULL,
    -- Failures since the last success.
    unfixed    INTEGER NOT NULL,
    successes  INTEGER NOT NULL,
    first_seen INTEGER NOT NULL,
    last_seen  INTEGER NOT NULL,
    -- The namespace's active day at that time.
    seen_day   INTEGER NOT NULL,
    -- Set once it has a fix. Before that it has nothing to offer a close error.
    document   INTEGER,
    agent      TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX lessons_by_digest ON lessons (namespace, digest);
CREATE INDEX lessons_by_frequency ON lessons (namespace, frequency);
CREATE INDEX lessons_by_document ON lessons (document);

CREATE TABLE lesson_fixes (
    seq        INTEGER PRIMARY KEY,
    namespace  TEXT NOT NULL,
    lesson     INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    text       TEXT NOT NULL,
    successes  INTEGER NOT NULL,
    failures   INTEGER NOT NULL,
    last_tried INTEGER NOT NULL,
    agent      TEXT NOT NULL
) STRICT;
CREATE INDEX lesson_fixes_by_lesson ON lesson_fixes (lesson);

CREATE TRIGGER lessons_added AFTER INSERT ON lessons BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'lessons', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER lessons_removed AFTER DELETE ON lessons BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'lessons';
END;
