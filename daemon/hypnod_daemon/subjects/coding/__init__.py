"""A coding agent's sessions: what it did, and what it is told."""
