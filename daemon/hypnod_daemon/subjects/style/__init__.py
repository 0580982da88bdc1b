"""Banned patterns in prose, and figures on how it is written."""

from hypnod_daemon.subjects.style.patterns import Pattern, Patterns
from hypnod_daemon.subjects.style.prose import Fingerprint, fingerprint_of
from hypnod_daemon.subjects.style.records import Records, Sighting
from hypnod_daemon.subjects.style.scanning import Scan
from hypnod_daemon.subjects.style.subject import Style

__all__ = [
    "Fingerprint",
    "Pattern",
    "Patterns",
    "Records",
    "Scan",
    "Sighting",
    "Style",
    "fingerprint_of",
]
