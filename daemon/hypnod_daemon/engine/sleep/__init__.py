"""The sleep cycle. Subjects supply its steps."""
