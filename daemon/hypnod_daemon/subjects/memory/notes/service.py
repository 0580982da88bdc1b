"""NoteService."""

from __future__ import annotations

import contextlib

from hypnod.v1 import notes_pb2 as pb
from hypnod_daemon.engine.jobs.report_files import ReportFiles
from hypnod_daemon.engine.reports import Reports
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import each, prepare
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.memory.drafts import Draft
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle
from hypnod_daemon.subjects.memory.notes import file, markdown, rules
from hypnod_daemon.subjects.memory.replies import Presenter
from hypnod_daemon.subjects.memory.writing import Writing


class NoteService(Service):
    """Answers the calls that change, list and render notes."""

    proto = pb.DESCRIPTOR

    def __init__(
        self,
        files: ReportFiles,
        reports: Reports,
        writing: Writing,
        lifecycle: Lifecycle,
        presenter: Presenter,
    ) -> None:
        self._reports = reports
        self._writing = writing
        self._lifecycle = lifecycle
        self._present = presenter.memory
        self._file = files

    async def apply_notes(self, call: Call, request: pb.ApplyNotesRequest) -> pb.ApplyNotesResponse:
        diff = await prepare(request.ByteSize(), lambda: _diff(call, request))

        def apply(tx: Transaction) -> pb.ApplyNotesResponse:
            added, removed, unmatched = rules.apply(tx, diff, self._writing, self._lifecycle)
            pairs = zip(added, diff.additions, strict=True)
            memories = [self._present(row, tx.now, draft.redactions) for row, draft in pairs]
            return pb.ApplyNotesResponse(added=memories, removed_ids=removed, unmatched=unmatched)

        reply = await call.write(apply)
        # So that the file is current when the call returns. The write stands if this fails: the
        # hook will meet the same fault, and `status` shows it.
        with contextlib.suppress(OSError):
            await self._file.refresh(request.namespace)
        return reply

    async def list_notes(self, call: Call, request: pb.ListNotesRequest) -> pb.ListNotesResponse:
        return await call.page(
            pb.ListNotesResponse,
            rules.START,
            lambda view, *after: (
                ((row.section, row.document), self._present(row, view.now))
                for row in rules.notes(view, rules.section_named(request.section), after)
            ),
        )

    async def render_notes(
        self, call: Call, request: pb.RenderNotesRequest
    ) -> pb.RenderNotesResponse:
        text = await call.read(lambda view: markdown.render(rules.notes(view)))
        path = self._reports.path(request.namespace, file.NAME)
        return pb.RenderNotesResponse(markdown=text, path=str(path))


def _diff(call: Call, request: pb.ApplyNotesRequest) -> rules.Diff:
    def draft(number: int) -> Draft:
        note, redactions = request.additions[number], call.redactions(f"additions[{number}]")
        section = rules.section_named(note.section) or rules.USUAL_SECTIONS[0]
        return Draft.of(note.text.strip(), section=section, redactions=redactions)

    additions = each(range(len(request.additions)), draft)
    removals = [(rules.section_named(n.section), n.text.strip()) for n in request.removals]
    return rules.Diff(additions, removals, rules.section_named(request.replace_section))
