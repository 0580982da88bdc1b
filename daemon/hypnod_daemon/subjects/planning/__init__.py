"""Actions, and the search for the cheapest way from a state to a goal."""

from hypnod_daemon.subjects.planning.subject import Planning

__all__ = ["Planning"]
