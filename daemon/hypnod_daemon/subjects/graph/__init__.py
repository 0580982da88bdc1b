"""Entities, the relations between them, and what sleep makes of both."""
