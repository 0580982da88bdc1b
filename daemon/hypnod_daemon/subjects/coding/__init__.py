"""A coding agent's sessions: what it did, and what it is told."""

from hypnod_daemon.subjects.coding.subject import Coding

__all__ = ["Coding"]
