"""What a subject writes to answer RPCs, and what each of its answers is handed."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.message import Message

from hypnod._contract.redaction import Redactor
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.receipts import Ticket
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.engine.store.transaction import Transaction, View

T = TypeVar("T")
Reply = TypeVar("Reply", bound=Message)
# The items of a listing, each after its position, from which the next page would resume.
Entries = Iterable[tuple[Sequence[int | str], Any]]


class Service:
    """Implements one proto file's service: `GetDatum` is `async def get_datum(call, request)`.

    The request is within its limits, redacted, and has a namespace. A method raises
    `hypnod.Error`s. Its reply's `revision` is filled in if it leaves that out.
    """

    proto: ClassVar[FileDescriptor]

    def drain(self) -> None:
        """End any streams: the daemon is stopping."""


class Spooled(NamedTuple):
    """Says that a write comes from the spool."""

    # When the client made it.
    at: int
    # The same by this daemon's clock, which a test may have moved.
    by_our_clock: int
    # Records, in the write's own transaction, that it has been applied.
    note: Callable[[Transaction], None]


class Committer(Protocol):
    """The part of the dispatcher that runs a call's write."""

    def write(self, call: Call, work: Callable[[Transaction], T]) -> Awaitable[T]: ...
    def erase(self, call: Call, work: Callable[[Transaction], T], wait: bool) -> Awaitable[T]: ...


@dataclass
class Call:
    """One request on its way through a service, with the means to read and write for it."""

    request: Any
    namespace: str
    # For text that arrives as bytes, which the dispatcher cannot redact.
    redactor: Redactor
    spooled: Spooled | None
    ticket: Ticket | None
    store: Store
    _committer: Committer
    _redactions: dict[str, int]
    has_written: bool = False

    def redactions(self, part: str = "") -> int:
        """How many spans were redacted in the request, or in a part such as "memories[3]"."""
        return sum(count for path, count in self._redactions.items() if path.startswith(part))

    def read(self, work: Callable[[View], T]) -> Awaitable[T]:
        """Run `work` on one snapshot of the namespace, in a reader thread."""
        return self.store.read(self.namespace, work)

    def peek(self, work: Callable[[View], T]) -> T:
        """Run one look-up by key at once, which is quicker than handing it to a thread."""
        return self.store.peek(self.namespace, work)

    def write(self, work: Callable[[Transaction], Reply]) -> Awaitable[Reply]:
        """Commit `work` and give its reply. A repeat of the request gets the same, without it."""
        return self._committer.write(self, work)

    def erase(self, work: Callable[[Transaction], Reply], *, wait: bool = True) -> Awaitable[Reply]:
        """Like `write`, for a deletion. Unless `wait` is off, it ends when no file has a trace."""
        return self._committer.erase(self, work, wait)

    def page(
        self,
        reply_type: type[Reply],
        start: tuple[int | str, ...],
        entries: Callable[..., Entries],
    ) -> Awaitable[Reply]:
        """Answer a listing.

        `entries` is given a view and the parts of a position, at first `start`. It yields the items
        after that, each with its own position.
        """
        after = paging.resume(self.request, start)
        return self.read(lambda view: paging.reply(reply_type, self.request, entries(view, *after)))
