"""Notes in sections, and notes.md."""
