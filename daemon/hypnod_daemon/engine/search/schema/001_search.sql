-- Each vector space that this file has used. Vectors of two are never compared.
CREATE TABLE models (
    id          INTEGER PRIMARY KEY,
    fingerprint TEXT NOT NULL UNIQUE,
    name        TEXT NOT NULL,
    dimension   INTEGER NOT NULL
) STRICT;

-- What search knows of one text. The text belongs to a subject and never changes: a new text is a
-- new document. Ids only rise, so an index in RAM only appends.
CREATE TABLE documents (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    namespace TEXT NOT NULL,
    corpus    TEXT NOT NULL,
    characters INTEGER NOT NULL,
    -- Its keywords, as little-endian 32-bit hashes.
    terms     BLOB NOT NULL,
    model     INTEGER,
    -- One int8 vector for each passage.
    vectors   BLOB
) STRICT;
CREATE INDEX documents_by_corpus ON documents (namespace, corpus);

-- Documents that wait for a vector from the current model.
CREATE TABLE backlog (
    document  INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    namespace TEXT NOT NULL,
    corpus    TEXT NOT NULL,
    -- The model failed on it. It is tried again at the next start.
    failed    INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX backlog_by_namespace ON backlog (namespace, failed);

-- Callers' own vectors as float32, exactly as given: unlike the others, they cannot be recomputed.
CREATE TABLE supplied_vectors (
    document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    model    INTEGER NOT NULL,
    vector   BLOB NOT NULL
) STRICT;
