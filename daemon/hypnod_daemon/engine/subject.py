"""Every way in which a subject extends the daemon.

A subject is built from the `Engine` and from the subjects below it. It changes none of them: it
returns a `Contribution`, and `app.py` gathers them all in `engine.contributed`.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

if TYPE_CHECKING:
    from hypnod.v1.admin_pb2 import GetStatusResponse
    from hypnod_daemon.engine.export.records import Records
    from hypnod_daemon.engine.jobs.hooks import Hook
    from hypnod_daemon.engine.jobs.scheduler import Job
    from hypnod_daemon.engine.rpc.calls import Service
    from hypnod_daemon.engine.search.corpora import Corpus
    from hypnod_daemon.engine.sharing.shared_types import SharedType
    from hypnod_daemon.engine.sleep.steps import SleepStep
    from hypnod_daemon.engine.store.erasures import Eraser
    from hypnod_daemon.engine.store.migrations import Schema
    from hypnod_daemon.engine.store.transaction import Transaction, View

T = TypeVar("T")

# Work on all namespaces, or on the one that is named.
Task: TypeAlias = Callable[[], Awaitable[object]]
NamespaceTask: TypeAlias = Callable[[str], Awaitable[object]]


@dataclass
class Contribution:
    """What a subject adds to the daemon. Every part is optional.

    Nothing is needed for erasing a namespace: the engine empties every table that has a
    `namespace` column, so a new subject cannot forget to.
    """

    # What it stores

    schemas: list[Schema] = field(default_factory=list)
    """Its tables, as migrations."""
    corpora: list[Corpus] = field(default_factory=list)
    """Its texts that get keywords and vectors."""
    records: list[Records] = field(default_factory=list)
    """Its types of record in an export, each after those that it refers to."""
    unexported: dict[str, str] = field(default_factory=dict)
    """Its tables that an export leaves out, each with why that loses nothing."""
    shared: list[SharedType] = field(default_factory=list)
    """Its types of item that travel between machines."""

    # What it answers

    services: list[Service] = field(default_factory=list)
    """Its RPCs."""
    identified: dict[str, str] = field(default_factory=dict)
    """Its records that a prefix of an id finds, each with a SELECT of namespace, id and summary."""
    observers: list[Callable[[Any], None]] = field(default_factory=list)
    """Each sees every valid request, on the event loop, before it is answered."""
    status: list[Callable[[View, GetStatusResponse], None]] = field(default_factory=list)
    """Each adds figures about the view's namespace to a status."""

    # What it does in the background

    sleep_steps: list[SleepStep] = field(default_factory=list)
    """Its parts of a sleep cycle. `app.py` says in which order they run."""
    pruners: list[Callable[[Transaction], int]] = field(default_factory=list)
    """Each deletes a few aged rows of any namespace, and is repeated until it returns zero."""
    sweeps: list[Task] = field(default_factory=list)
    """Hourly upkeep that needs more than one kind of transaction."""
    jobs: list[Job] = field(default_factory=list)
    """Work on a schedule, which an operator can list, run and pause."""
    hooks: list[Hook] = field(default_factory=list)
    """Followers of the event log, each with a durable cursor."""

    # What it holds outside the database

    flushes: list[Task] = field(default_factory=list)
    """Each writes bookkeeping that waits in RAM, before a status, a move of the clock or a stop."""
    before_copying: list[Task] = field(default_factory=list)
    """Each writes users' data that waits in RAM, before a backup, an export or a stop."""
    before_sleep: list[NamespaceTask] = field(default_factory=list)
    """Each writes what is on its way to a namespace that is about to sleep."""
    before_erasing: list[NamespaceTask] = field(default_factory=list)
    """Each drops what RAM holds of a namespace that is about to be erased."""
    after_erasing: list[NamespaceTask] = field(default_factory=list)
    """Each renews the files that are generated from a namespace, in which something was erased."""
    erasers: list[Eraser] = field(default_factory=list)
    """Each repeats one kind of erasure in a backup. See `store/erasures.py`."""

    # What it offers to the subjects below it, whose types the engine does not know

    memory_traces: list[Callable[[Transaction, str], bool]] = field(default_factory=list)
    """Each erases what it keeps about the memory with an id, and says whether there was any."""
    followers: list[Callable[[Transaction], None]] = field(default_factory=list)
    """Each ends a write that has `changes.altered_ids`, and updates what it drew from those."""
    context_editors: list[Callable[[View, Any, Any], None]] = field(default_factory=list)
    """Each is given a `Query` and a context's `Entry`s, which it may mark or give changes."""
    recall_editors: list[Callable[[View, Any, Any], None]] = field(default_factory=list)
    """Each is given a `Query` and a recall's `Found`s, which it may lift or add to."""
    recall_guides: list[Callable[[View, Any], Iterable[Any]]] = field(default_factory=list)
    """Each is given a recall's `Query`, and yields `Lead`s: further names that it points to."""
    proposal_kinds: dict[str, Any] = field(default_factory=dict)
    """The `ProposalKind`s that it files in the review queue, by their stored names."""
    briefings: list[Callable[[View, Any], Iterable[str]]] = field(default_factory=list)
    """Each is given a `Session` that starts, and yields lines for its first context."""

    def add(self, other: Contribution) -> None:
        """Take in another's parts. The lists stay the same objects, so that readers see them."""
        for each in fields(self):
            ours, theirs = getattr(self, each.name), getattr(other, each.name)
            if isinstance(ours, dict):
                ours.update(theirs)
            else:
                ours.extend(theirs)


class ByName(Mapping[str, T]):
    """A list of contributed things, looked up by their `name`."""

    def __init__(self, items: list[T]) -> None:
        self._items = items
        self._known: dict[str, T] = {}

    def _current(self) -> dict[str, T]:
        if len(self._known) != len(self._items):
            self._known = {getattr(each, "name"): each for each in self._items}  # noqa: B009
        return self._known

    def __getitem__(self, name: str) -> T:
        return self._current()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._current())

    def __len__(self) -> int:
        return len(self._items)
