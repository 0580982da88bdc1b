"""What sessions teach: figures on models, proposals, the rules in force, and reports."""

from hypnod_daemon.subjects.evolution.subject import Evolution

__all__ = ["Evolution"]
