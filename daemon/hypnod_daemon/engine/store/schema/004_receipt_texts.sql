-- The texts of a receipt's reply. JSON; see receipts.py.
ALTER TABLE receipts ADD COLUMN texts TEXT NOT NULL DEFAULT '[]';

-- The ids in a reply that has texts of its own. Erasing one of them takes those texts out.
CREATE TABLE receipt_ids (
    namespace TEXT NOT NULL,
    id        TEXT NOT NULL,
    receipt   INTEGER NOT NULL REFERENCES receipts ON DELETE CASCADE
) STRICT;
CREATE INDEX receipt_ids_by_id ON receipt_ids (namespace, id);
CREATE INDEX receipt_ids_by_receipt ON receipt_ids (receipt);
