CREATE TABLE entities (
    seq         INTEGER PRIMARY KEY AUTOINCREMENT,
    namespace   TEXT NOT NULL,
    id          TEXT NOT NULL UNIQUE,
    name        TEXT NOT NULL,
    type        TEXT NOT NULL,
    description TEXT NOT NULL,
    properties  TEXT NOT NULL,
    -- A concept that the daemon drew from lessons, experience or sessions.
    derived     INTEGER NOT NULL,
    -- One that was merged away stays, so that it can be split off again. `lent` then names, in JSON,
    -- the fields and properties that it filled in for the other.
    merged_into INTEGER,
    lent        TEXT NOT NULL,
    document    INTEGER,
    -- The revision of the last change to it or its relations.
    changed     INTEGER NOT NULL,
    -- The last active day on which it is known to have had a relation or a mention, and whether
    -- sleep then found a mention.
    linked_day  INTEGER NOT NULL,
    mentioned   INTEGER NOT NULL,
    agent       TEXT NOT NULL,
    created_at  INTEGER NOT NULL
) STRICT;
CREATE INDEX entities_by_namespace ON entities (namespace);
CREATE INDEX entities_by_change ON entities (namespace, changed);
CREATE INDEX entities_by_document ON entities (document);
CREATE INDEX entities_by_merge ON entities (merged_into) WHERE merged_into IS NOT NULL;

-- Names and aliases. See names.py for the three forms.
CREATE TABLE entity_names (
    seq       INTEGER PRIMARY KEY AUTOINCREMENT,
    namespace TEXT NOT NULL,
    -- Whom it names now, and whom it was given to. They differ after a merge.
    entity    INTEGER NOT NULL,
    owner     INTEGER NOT NULL,
    name      TEXT NOT NULL,
    folded    TEXT NOT NULL,
    -- Empty for a derived entity, which nothing mentions and nothing is merged with.
    phrase    TEXT NOT NULL,
    backwards TEXT NOT NULL
) STRICT;
CREATE INDEX entity_names_by_entity ON entity_names (entity);
CREATE INDEX entity_names_by_folded ON entity_names (namespace, folded);
CREATE INDEX entity_names_by_phrase ON entity_names (namespace, phrase);
CREATE INDEX entity_names_by_backwards ON entity_names (namespace, backwards);

-- One row for each unbroken span in which a relation held.
CREATE TABLE relations (
    seq           INTEGER PRIMARY KEY,
    namespace     TEXT NOT NULL,
    source        INTEGER NOT NULL,
    type          TEXT NOT NULL,
    target        INTEGER NOT NULL,
    -- The ends as they were named, to which a split returns them.
    stated_source INTEGER NOT NULL,
    stated_target INTEGER NOT NULL,
    weight        REAL NOT NULL,
    evidence      INTEGER NOT NULL,
    valid_from    INTEGER NOT NULL,
    -- 2^62 while it has no end.
    valid_until   INTEGER NOT NULL,
    -- What valid_until was before a successor ended it, or NULL.
    own_until     INTEGER,
    -- A JSON list of later times at which it was said to hold. If a rival arrives late, the span
    -- resumes at the next of them.
    repeats       TEXT NOT NULL,
    exclusive     INTEGER NOT NULL,
    derived       INTEGER NOT NULL,
    agent         TEXT NOT NULL
) STRICT;
CREATE INDEX relations_out ON relations (source, weight);
CREATE INDEX relations_in ON relations (target, weight);
CREATE INDEX relations_by_pair ON relations (source, target, valid_until);
CREATE INDEX relations_by_end ON relations (source, type, exclusive, valid_until);
CREATE INDEX relations_by_start ON relations (namespace, valid_from);

CREATE TABLE dreams (
    seq          INTEGER PRIMARY KEY,
    namespace    TEXT NOT NULL,
    at           INTEGER NOT NULL,
    outcome      TEXT NOT NULL,
    activated    INTEGER NOT NULL,
    omitted      INTEGER NOT NULL,
    associations INTEGER NOT NULL,
    proposed     INTEGER NOT NULL
) STRICT;
CREATE INDEX dreams_by_namespace ON dreams (namespace);

CREATE TRIGGER entities_added AFTER INSERT ON entities BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'entities', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER entities_removed AFTER DELETE ON entities BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'entities';
END;

CREATE TRIGGER relations_added AFTER INSERT ON relations BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'relations', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER relations_removed AFTER DELETE ON relations BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'relations';
END;
