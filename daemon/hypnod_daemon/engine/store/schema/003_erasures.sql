-- What was erased here, until it has been erased in the backups too. See erasures.py.
CREATE TABLE erasures (
    -- Rises for good: meta.erasures has the last one.
    number INTEGER PRIMARY KEY,
    -- The namespace. A column of that name would be emptied with it.
    space  TEXT NOT NULL,
    kind   TEXT NOT NULL,
    id     TEXT NOT NULL
) STRICT;
