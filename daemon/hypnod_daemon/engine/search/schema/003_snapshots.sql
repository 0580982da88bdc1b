-- The snapshots of large indexes that are valid. See snapshots.py.
CREATE TABLE snapshots (
    namespace TEXT PRIMARY KEY,
    corpus    TEXT NOT NULL,
    -- It may hold the documents up to this one.
    newest    INTEGER NOT NULL,
    -- The release and the model that it was made with.
    made_with TEXT NOT NULL,
    -- Where its arrays are in its file, and their checksum. NULL while it is written.
    layout    TEXT
) STRICT;

-- The documents that have changed since their namespace's snapshot.
CREATE TABLE snapshot_changes (
    namespace TEXT NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    document  INTEGER NOT NULL,
    PRIMARY KEY (namespace, document)
) STRICT, WITHOUT ROWID;

-- A snapshot has a document's keywords and vectors, so it must not outlive one.
CREATE TRIGGER snapshot_outlives_no_document AFTER DELETE ON documents BEGIN
    DELETE FROM snapshots
    WHERE namespace = old.namespace AND corpus = old.corpus AND newest >= old.id;
END;
