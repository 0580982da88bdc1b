-- A proposal cites things by id, and holds none of their text.
CREATE TABLE proposals (
    seq        INTEGER PRIMARY KEY,
    namespace  TEXT NOT NULL,
    id         TEXT NOT NULL UNIQUE,
    kind       TEXT NOT NULL,
    -- Equal for the same finding, so that one which was rejected does not come back.
    signature  TEXT NOT NULL,
    -- 'pending', 'approved', 'rejected', 'reverted' or 'withdrawn'.
    status     TEXT NOT NULL,
    -- In millionths, so that a page token can hold it exactly.
    confidence INTEGER NOT NULL,
    summary    TEXT NOT NULL,
    -- JSON for its kind: what to do and, once it is approved, how to undo that.
    plan       TEXT NOT NULL,
    undo       TEXT NOT NULL DEFAULT '',
    created_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL
) STRICT;
CREATE INDEX proposals_by_rank ON proposals (namespace, status, confidence);
CREATE INDEX proposals_by_signature ON proposals (namespace, signature);

CREATE TABLE proposal_evidence (
    namespace TEXT NOT NULL,
    proposal  INTEGER NOT NULL REFERENCES proposals ON DELETE CASCADE,
    subject   TEXT NOT NULL
) STRICT;
CREATE INDEX proposal_evidence_by_proposal ON proposal_evidence (proposal);
CREATE INDEX proposal_evidence_by_subject ON proposal_evidence (subject);

CREATE TABLE proposal_decisions (
    namespace TEXT NOT NULL,
    proposal  INTEGER NOT NULL REFERENCES proposals ON DELETE CASCADE,
    -- The status that it led to.
    status    TEXT NOT NULL,
    agent     TEXT NOT NULL,
    at        INTEGER NOT NULL
) STRICT;
CREATE INDEX proposal_decisions_by_proposal ON proposal_decisions (proposal);
