"""Watching, replaying and publishing events."""
