"""Export and import: every subject's rows as lines of JSON."""
