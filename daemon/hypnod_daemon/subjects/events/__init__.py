"""Watching, replaying and publishing events."""

from hypnod_daemon.subjects.events.subject import Events

__all__ = ["Events"]
