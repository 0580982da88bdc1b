"""`h.notes`: memories that stand under headings, and are rendered as notes.md."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from hypnod._api.records import Memory
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Mode, Steps, call, listed, send
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import notes_pb2 as pb

# Texts by section; or a list of texts, (section, text) pairs or {"section": ..., "text": ...}.
SomeNotes = Mapping[str, Iterable[str]] | Iterable[str | tuple[str, str] | Mapping[str, str]]


@dataclass(frozen=True, slots=True)
class NotesApplied:
    """The notes that a change added and removed, and the removals that matched nothing."""

    added: list[Memory]
    removed_ids: list[str]
    # The texts of the removals that matched no note.
    unmatched: list[str]


class Notes(Calls[Mode]):
    """`h.notes`: memories that stand under headings, and are rendered as notes.md."""

    @call
    def apply(
        self, additions: SomeNotes = (), removals: SomeNotes = (), *, request_id: str | None = None
    ) -> Steps[NotesApplied]:
        """Add and remove notes, all or nothing. A removal is a note's whole text, or its id."""
        request = build(
            pb.ApplyNotesRequest,
            additions=_notes(additions),
            removals=_notes(removals),
            request_id=request_id,
        )
        return _applied(request)

    @call
    def replace_section(
        self, section: str, texts: Iterable[str], *, request_id: str | None = None
    ) -> Steps[NotesApplied]:
        """Make a section hold just these notes. Those that it has already keep their ids."""
        if not section or not str(section).strip():
            raise InvalidArgument("The section needs a name.", "MISSING_FIELD")
        request = build(
            pb.ApplyNotesRequest,
            additions=_notes({section: texts}),
            replace_section=section,
            request_id=request_id,
        )
        return _applied(request)

    @rpc_listing(pb.ListNotesRequest, returns="notes")
    def list(self, section: str | None = None) -> Iterator[Memory]:
        """Iterate over all notes, or one section's, by section and then newest first."""

    @rpc(pb.RenderNotesRequest, returns="markdown")
    def render(self) -> str:
        """Return all notes as Markdown, which is the text of notes.md."""

    @rpc(pb.RenderNotesRequest, returns="path")
    def path(self) -> str:
        """Return the path at which the daemon keeps notes.md, once there are notes."""


def _applied(request: pb.ApplyNotesRequest) -> Steps[NotesApplied]:
    reply = yield from send(request, pb.ApplyNotesResponse)
    unmatched = [request.removals[position].text for position in reply.unmatched]
    return read(NotesApplied, reply, unmatched=unmatched)


def _notes(given: SomeNotes | None) -> list[pb.Note]:
    if isinstance(given, Mapping):
        given = [(section, text) for section, texts in given.items() for text in listed(texts)]
    return [_note(item) for item in listed(given or ())]


def _note(item: object) -> pb.Note:
    if isinstance(item, Mapping):
        return build(pb.Note, **item)
    if isinstance(item, tuple | list) and len(item) == 2:
        return build(pb.Note, section=item[0], text=item[1])
    return build(pb.Note, text=item)
