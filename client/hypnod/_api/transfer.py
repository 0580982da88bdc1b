"""`h.transfer`: a namespace's records, out and in. docs/export.md describes them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hypnod._contract import limits
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing, send
from hypnod.v1 import transfer_pb2 as pb


@dataclass(frozen=True, slots=True)
class Page:
    """One page of an export: `count` records, as JSON Lines."""

    # JSON Lines.
    lines: bytes
    count: int
    # On the first page, about how many records there are in all.
    total: int


@dataclass(frozen=True, slots=True)
class Imported:
    """The records of an import that were present, refused or adjusted, by index in the batch.

    Those that are neither present nor refused were added.
    """

    present: set[int]
    refused: dict[int, str]
    adjusted: dict[int, str]


class Transfer(Calls[Mode]):
    """`h.transfer`: export and import a namespace's records, as JSON Lines."""

    @listing
    def export(self) -> Feed[Page]:
        """Iterate over all of this namespace's records, in pages of JSON Lines."""
        return Feed(
            pb.ExportRecordsRequest(), lambda page: [Page(page.lines, page.count, page.total)]
        )

    @call
    def import_records(
        self, lines: Sequence[bytes], *, dry_run: bool = False, next_lines: Sequence[bytes] = ()
    ) -> Steps[Imported]:
        """Import up to 1,000 records, each a line of JSON without its line ending.

        A long import is quicker if each call gives the `lines` of the next as `next_lines`.
        """
        now, then = b"\n".join([*lines, b""]), b"\n".join([*next_lines, b""])
        request = pb.ImportRecordsRequest(lines=now, dry_run=dry_run)
        if len(now) + len(then) <= limits.LINES_BYTES:
            request.next_lines = then
        reply = yield from send(request, pb.ImportRecordsResponse)
        refused, adjusted = (
            {each.index: each.reason for each in its} for its in (reply.refused, reply.adjusted)
        )
        return Imported(set(reply.present), refused, adjusted)
