"""What the calls about memories return. The proto files explain each field."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from hypnod._contract.kinds import Kind, State


@dataclass(frozen=True, slots=True)
class Memory:
    """A stored text, with its labels, its origin and how relevant it still is."""

    id: str
    text: str
    kind: Kind
    key: str | None
    tags: list[str]
    metadata: dict[str, Any]
    author: str | None
    session: str | None
    section: str | None
    at: datetime
    parent: str | None
    state: State
    hidden: str | None
    relevance: float
    resolution: float
    cherished: bool
    uses: int
    expires_at: datetime | None
    version: int
    namespace: str
    agent: str
    redactions: int


@dataclass(frozen=True, slots=True)
class MemoryVersion:
    """A text that a memory had from `at` until `until`, which is None for the current one."""

    text: str
    at: datetime
    until: datetime | None
    recorded_at: datetime
    version: int
    agent: str
    author: str | None
    tags: list[str]
    metadata: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Hit:
    """A memory that a recall found, with its score and the part of it that matched."""

    memory: Memory
    excerpt: str
    score: float
    similarity: float | None
    weak: bool
    explanation: dict[str, float]


class Hits(list[Hit]):
    """The hits of a recall, best first.

    Attributes:
        degraded: Why this recall may be worse than usual, or None.
        pending: How many memories only keywords could find, as they still wait for a vector.
        revision: The store's revision at the time.
    """

    def __init__(
        self, hits: Iterable[Hit], degraded: str | None, pending: int, revision: int
    ) -> None:
        super().__init__(hits)
        self.degraded = degraded
        self.pending = pending
        self.revision = revision


@dataclass(frozen=True, slots=True)
class Considered:
    """A memory that is in a context or just missed it, and why. Its text is `hit.excerpt`."""

    hit: Hit
    reason: str


@dataclass(frozen=True, slots=True)
class Context:
    """Text for a prompt, with the ids of the memories in it. `str()` gives the text.

    With `explain`, `shown` has the reason for each line, and `missed` the best that are left out.
    """

    text: str
    tokens: int
    ids: list[str]
    omitted: int
    degraded: str | None
    pending: int
    shown: list[Considered] = field(default_factory=list)
    missed: list[Considered] = field(default_factory=list)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Erasure:
    """The result of an erase. `backups` lists the backups that still hold what was erased."""

    backups: list[str]
    revision: int
