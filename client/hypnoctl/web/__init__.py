"""The page, and hypnod over HTTP: one more client of the daemon."""
