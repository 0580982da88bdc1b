"""Bytes under an id."""

from hypnod_daemon.subjects.data.subject import Data

__all__ = ["Data"]
