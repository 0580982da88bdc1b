"""Failures, told apart by signature, and the fixes that were tried on them."""

from hypnod_daemon.subjects.lessons import rows as lesson_rows
from hypnod_daemon.subjects.lessons.recording import Recording, Report
from hypnod_daemon.subjects.lessons.signature import Failure
from hypnod_daemon.subjects.lessons.subject import Lessons

__all__ = ["Failure", "Lessons", "Recording", "Report", "lesson_rows"]
