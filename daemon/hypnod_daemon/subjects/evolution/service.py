"""EvolutionService."""

from __future__ import annotations

import hashlib

from hypnod._contract.errors import InvalidArgument, ResourceExhausted
from hypnod._contract.json_text import to_json
from hypnod.v1 import evolution_pb2 as pb
from hypnod_daemon.engine.jobs.report_files import ReportFiles
from hypnod_daemon.engine.reports import Reports
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import optional
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.evolution import insights, kinds
from hypnod_daemon.subjects.evolution.evolver import Evolver
from hypnod_daemon.subjects.evolution.rules import Rules
from hypnod_daemon.subjects.proposals import Finding, Queue, proposal_rows


class EvolutionService(Service):
    """Answers the calls that run evolution, list rules and write reports."""

    proto = pb.DESCRIPTOR

    def __init__(
        self, reports: Reports, evolver: Evolver, rules: Rules, queue: Queue, files: ReportFiles
    ) -> None:
        self._reports = reports
        self._evolver = evolver
        self._rules = rules
        self._queue = queue
        self._files = files

    async def evolve(self, call: Call, request: pb.EvolveRequest) -> pb.EvolveResponse:
        count, found = await call.read(self._evolver.detect)
        return await call.write(
            lambda tx: pb.EvolveResponse(sessions=count, **self._evolver.propose(tx, found)),
        )

    async def list_rules(self, call: Call, request: pb.ListRulesRequest) -> pb.ListRulesResponse:
        return await call.page(
            pb.ListRulesResponse,
            ("", "", ""),
            lambda view, *last: (
                ((rule.kind, rule.model, rule.topic), rule) for rule in self._rules.in_force(view)
            ),
        )

    async def propose_draft(
        self, call: Call, request: pb.ProposeDraftRequest
    ) -> pb.ProposeDraftResponse:
        require_among("category", request.category, kinds.FOLDERS)
        if (confidence := optional(request, "confidence", 0.5)) > 1:
            raise InvalidArgument("confidence must be from 0 to 1.", "BAD_VALUE")
        title = " ".join(request.title.split())
        plan = {"draft": kinds.draft(request.category, title, request.text)}
        signature = f"{kinds.DRAFT} {hashlib.sha256(to_json(plan).encode()).hexdigest()[:24]}"

        def propose(tx: Transaction) -> pb.ProposeDraftResponse:
            if not proposal_rows.is_known(tx, signature) and self._queue.is_full(tx):
                raise ResourceExhausted(
                    "The queue of proposals is full. Decide on some with `hypnoctl review`.",
                    "NAMESPACE_FULL",
                )
            list(self._queue.file(tx, Finding(kinds.DRAFT, signature, confidence, title, [], plan)))
            row = proposal_rows.latest_for(tx, signature)
            assert row
            return pb.ProposeDraftResponse(id=row.id)

        return await call.write(propose)

    async def write_reports(
        self, call: Call, request: pb.WriteReportsRequest
    ) -> pb.WriteReportsResponse:
        texts = await self._files.refresh(request.namespace)
        paths = [
            str(self._reports.path(request.namespace, name)) for name, text in texts.items() if text
        ]
        return pb.WriteReportsResponse(insights=texts[insights.NAME], paths=paths)
