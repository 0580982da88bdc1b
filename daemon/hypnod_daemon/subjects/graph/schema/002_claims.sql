-- Whether it exists only because of claims, and so goes with the last of them.
ALTER TABLE entities ADD COLUMN claimed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE relations ADD COLUMN claimed INTEGER NOT NULL DEFAULT 0;

-- The relations that each owner, such as a fact, stands for. Claimed relations follow from these.
CREATE TABLE claims (
    seq         INTEGER PRIMARY KEY,
    namespace   TEXT NOT NULL,
    owner       TEXT NOT NULL,
    -- A hash of the owner and of the relation as it named it.
    key         TEXT NOT NULL,
    -- The ends as they were named, which a merge does not change.
    source      INTEGER NOT NULL,
    type        TEXT NOT NULL,
    target      INTEGER NOT NULL,
    valid_from  INTEGER NOT NULL,
    valid_until INTEGER NOT NULL
) STRICT;
CREATE INDEX claims_by_owner ON claims (namespace, owner);
CREATE INDEX claims_by_pair ON claims (source, target);
CREATE INDEX claims_by_target ON claims (target);

-- What a caller has deleted, and an owner may not claim again: a claim's key, or a hash of the
-- owner and an entity's name.
CREATE TABLE dismissed_claims (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    key       TEXT NOT NULL,
    UNIQUE (namespace, key)
) STRICT;
