"""NoteService."""

from __future__ import annotations

import contextlib

from hypnod.v1 import notes_pb2 as pb
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import each, prepare
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.memory import replies
from hypnod_daemon.subjects.memory.drafts import Draft
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle
from hypnod_daemon.subjects.memory.notes import file, markdown, rules
from hypnod_daemon.subjects.memory.replies import Presenter
from hypnod_daemon.subjects.memory.writing import Writing


class NoteService(Service):
    proto = pb.DESCRIPTOR

    def __init__(
        self, engine: Engine, writing: Writing, lifecycle: Lifecycle, presenter: Presenter
    ) -> None:
        self._engine = engine
        self._writing = writing
        self._lifecycle = lifecycle
        self._present = presenter.memory
        self._file = file.NotesFile(engine)

    async def apply_notes(self, request: pb.ApplyNotesRequest) -> pb.ApplyNotesResponse:
        diff = await prepare(request.ByteSize(), lambda: self._diff(request))

        def apply(tx: Transaction) -> pb.ApplyNotesResponse:
            added, removed, unmatched = rules.apply(tx, diff, self._writing, self._lifecycle)
            pairs = zip(added, diff.additions, strict=True)
            memories = [self._present(row, tx.now, draft.redactions) for row, draft in pairs]
            return pb.ApplyNotesResponse(added=memories, removed_ids=removed, unmatched=unmatched)

        reply = await self._engine.receipts.write(
            request, apply, lambda view, kept: replies.refill(view, kept.added)
        )
        # So that the file is current when the call returns. The write stands if this fails: the
        # hook will meet the same fault, and `status` shows it.
        with contextlib.suppress(OSError):
            await self._file.refresh(request.namespace)
        return reply

    async def list_notes(self, request: pb.ListNotesRequest) -> pb.ListNotesResponse:
        def list_page(view: View) -> pb.ListNotesResponse:
            after = paging.resume(request, rules.START)
            found = rules.notes(view, rules.section_named(request.section), after)
            entries = (((row.section, row.document), self._present(row, view.now)) for row in found)
            notes, token = paging.page(request, entries)
            return pb.ListNotesResponse(notes=notes, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)

    async def render_notes(self, request: pb.RenderNotesRequest) -> pb.RenderNotesResponse:
        text = await self._engine.store.read(
            request.namespace, lambda view: markdown.render(rules.notes(view))
        )
        path = self._engine.reports.path(request.namespace, file.NAME)
        return pb.RenderNotesResponse(markdown=text, path=str(path))

    def _diff(self, request: pb.ApplyNotesRequest) -> rules.Diff:
        redactor = self._engine.intake.redactor

        def section(name: str) -> str:
            return rules.section_named(redactor().text(name))

        def draft(note: pb.Note) -> Draft:
            heading = section(note.section) or rules.USUAL_SECTIONS[0]
            return Draft.of(note.text.strip(), redactor(), section=heading)

        removals = [(section(n.section), redactor().text(n.text.strip())) for n in request.removals]
        return rules.Diff(
            each(request.additions, draft), removals, section(request.replace_section)
        )
