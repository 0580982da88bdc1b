-- A namespace's own patterns, and built-in ones whose confidence it has changed.
CREATE TABLE banned_patterns (
    seq           INTEGER PRIMARY KEY,
    namespace     TEXT NOT NULL,
    id            TEXT NOT NULL,
    pattern       TEXT NOT NULL,
    is_expression INTEGER NOT NULL,
    category      TEXT NOT NULL,
    severity      TEXT NOT NULL,
    hint          TEXT NOT NULL,
    confidence    REAL NOT NULL,
    model         TEXT NOT NULL,
    agent         TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX banned_patterns_by_id ON banned_patterns (namespace, id);

-- How often one text had one pattern. The text is not kept.
CREATE TABLE detections (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    pattern   TEXT NOT NULL,
    hits      INTEGER NOT NULL,
    model     TEXT NOT NULL,
    session   TEXT NOT NULL,
    agent     TEXT NOT NULL,
    at        INTEGER NOT NULL
) STRICT;
CREATE INDEX detections_by_time ON detections (namespace, at);

CREATE TABLE style_scores (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    text_hash TEXT NOT NULL,
    total     REAL NOT NULL,
    verdict   TEXT NOT NULL,
    -- A JSON object.
    parts     TEXT NOT NULL,
    model     TEXT NOT NULL,
    session   TEXT NOT NULL,
    agent     TEXT NOT NULL,
    at        INTEGER NOT NULL
) STRICT;
CREATE INDEX style_scores_by_time ON style_scores (namespace, at);

CREATE TRIGGER banned_patterns_added AFTER INSERT ON banned_patterns BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'banned_patterns', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER banned_patterns_removed AFTER DELETE ON banned_patterns BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'banned_patterns';
END;

CREATE TRIGGER detections_added AFTER INSERT ON detections BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'detections', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER detections_removed AFTER DELETE ON detections BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'detections';
END;

CREATE TRIGGER style_scores_added AFTER INSERT ON style_scores BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'style_scores', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER style_scores_removed AFTER DELETE ON style_scores BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'style_scores';
END;
