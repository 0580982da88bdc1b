-- A statement that will matter later. Its words, its times and `is_live` follow from its sources.
CREATE TABLE facts (
    seq          INTEGER PRIMARY KEY,
    namespace    TEXT NOT NULL,
    id           TEXT NOT NULL,
    speaker      TEXT NOT NULL,
    by_assistant INTEGER NOT NULL,
    topic        TEXT NOT NULL,
    -- 'rules', 'llm' or 'added'.
    origin       TEXT NOT NULL,
    text         TEXT NOT NULL,
    -- When it was first said, and when last.
    at           INTEGER NOT NULL,
    said_at      INTEGER NOT NULL,
    mentions     INTEGER NOT NULL,
    corrected    INTEGER NOT NULL,
    rejected     INTEGER NOT NULL,
    -- Some mention of it has all its memories visible.
    is_live      INTEGER NOT NULL,
    -- The id of the fact that was judged to replace it, and why.
    successor    TEXT NOT NULL,
    reason       TEXT NOT NULL,
    -- The first among its successors that is live and not rejected.
    replaced_by  TEXT NOT NULL,
    -- The stems of the value that was replaced, with spaces between them.
    outdated     TEXT NOT NULL,
    model        INTEGER,
    vector       BLOB
) STRICT;
CREATE UNIQUE INDEX facts_by_id ON facts (namespace, id);
CREATE INDEX facts_by_time ON facts (namespace, at);
CREATE INDEX facts_by_topic ON facts (namespace, topic, said_at);
CREATE INDEX facts_by_successor ON facts (namespace, successor) WHERE successor != '';

-- A mention is one occasion on which a fact was said. It has a row for each memory that it needs.
CREATE TABLE fact_sources (
    namespace TEXT NOT NULL,
    fact      INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    mention   INTEGER NOT NULL,
    memory    TEXT NOT NULL,
    -- It is the question that the fact answers.
    is_prompt INTEGER NOT NULL,
    -- Of the memory's text when it was read.
    checksum  INTEGER NOT NULL,
    is_valid  INTEGER NOT NULL,
    at        INTEGER NOT NULL,
    -- Each mention has its own words, so that erasing one leaves none of them behind.
    text      TEXT NOT NULL,
    -- A JSON list of the relations that an LLM found in it, or '' to go by its wording.
    triples   TEXT NOT NULL,
    -- Equal for the same words from the same speaker.
    signature INTEGER NOT NULL
) STRICT;
CREATE INDEX fact_sources_by_fact ON fact_sources (fact);
CREATE INDEX fact_sources_by_memory ON fact_sources (memory);
CREATE INDEX fact_sources_by_signature ON fact_sources (signature);

-- Hashes of a fact's words and attributes, by which those that it may repeat or replace are found.
CREATE TABLE fact_keys (
    key       INTEGER NOT NULL,
    namespace TEXT NOT NULL,
    fact      INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    PRIMARY KEY (key, namespace, fact)
) STRICT, WITHOUT ROWID;
CREATE INDEX fact_keys_by_fact ON fact_keys (fact);

CREATE TRIGGER facts_added AFTER INSERT ON facts BEGIN
    INSERT INTO tallies VALUES (new.namespace, 'facts', 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER facts_removed AFTER DELETE ON facts BEGIN
    UPDATE tallies SET count = count - 1 WHERE namespace = old.namespace AND name = 'facts';
END;
