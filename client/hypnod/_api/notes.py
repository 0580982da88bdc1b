"""`h.notes`: memories that stand under headings, and are rendered as notes.md."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from hypnod._api.records import Memory
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listed, listing, send
from hypnod.v1 import notes_pb2 as pb

# Texts by section; or a list of texts, (section, text) pairs or {"section": ..., "text": ...}.
SomeNotes = Mapping[str, Iterable[str]] | Iterable[str | tuple[str, str] | Mapping[str, str]]


@dataclass(frozen=True, slots=True)
class NotesApplied:
    added: list[Memory]
    removed_ids: list[str]
    # The texts of the removals that matched no note.
    unmatched: list[str]


class Notes(Calls[Mode]):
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

    @listing
    def list(self, section: str | None = None) -> Feed[Memory]:
        """By section, and newest first within one."""
        request = build(pb.ListNotesRequest, section=section)
        return Feed(request, lambda page: (read(Memory, note) for note in page.notes))

    @call
    def render(self) -> Steps[str]:
        """The text of notes.md."""
        return (yield from send(pb.RenderNotesRequest(), pb.RenderNotesResponse)).markdown

    @call
    def path(self) -> Steps[str]:
        """Where the daemon keeps notes.md, once there are notes."""
        return (yield from send(pb.RenderNotesRequest(), pb.RenderNotesResponse)).path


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
