"""Experience, and the Q-values and patterns that are learned from it."""

from hypnod_daemon.subjects.learning.subject import Learning

__all__ = ["Learning"]
