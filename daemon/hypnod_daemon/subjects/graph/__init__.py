"""Entities, the relations between them, and what sleep makes of both."""

from hypnod_daemon.subjects.graph.claims import Claims, Span
from hypnod_daemon.subjects.graph.concepts import LIGHT, Concept, Concepts, ConceptType, Link
from hypnod_daemon.subjects.graph.subject import Graph

__all__ = ["LIGHT", "Claims", "Concept", "ConceptType", "Concepts", "Graph", "Link", "Span"]
