-- How many rows a namespace has in a table, kept by that table's triggers. It makes a bound cheap
-- enough to check on every write.
CREATE TABLE tallies (
    namespace TEXT NOT NULL,
    name      TEXT NOT NULL,
    count     INTEGER NOT NULL,
    PRIMARY KEY (namespace, name)
) STRICT, WITHOUT ROWID;
