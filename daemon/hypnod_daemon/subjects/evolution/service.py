"""EvolutionService."""

from __future__ import annotations

import hashlib

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument, ResourceExhausted
from hypnod.v1 import evolution_pb2 as pb
from hypnod_daemon.engine.jobs.report_files import ReportFiles
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import optional, prepare, to_json
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.rpc.validation import require, require_among
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.evolution import insights, kinds
from hypnod_daemon.subjects.evolution.evolver import Evolver
from hypnod_daemon.subjects.evolution.rules import Rules
from hypnod_daemon.subjects.proposals import rows as proposals
from hypnod_daemon.subjects.proposals.queue import Finding, Queue

_DRAFT_BYTES = 64 * limits.KIB


class EvolutionService(Service):
    proto = pb.DESCRIPTOR

    def __init__(
        self, engine: Engine, evolver: Evolver, rules: Rules, queue: Queue, files: ReportFiles
    ) -> None:
        self._engine = engine
        self._evolver = evolver
        self._rules = rules
        self._queue = queue
        self._files = files

    async def evolve(self, request: pb.EvolveRequest) -> pb.EvolveResponse:
        count, found = await self._engine.store.read(request.namespace, self._evolver.detect)
        return await self._engine.receipts.write(
            request,
            lambda tx: pb.EvolveResponse(sessions=count, **self._evolver.propose(tx, found)),
        )

    async def list_rules(self, request: pb.ListRulesRequest) -> pb.ListRulesResponse:
        def list_page(view: View) -> pb.ListRulesResponse:
            last = paging.resume(request, ("", "", ""))
            entries = (
                ((rule.kind, rule.model, rule.topic), rule) for rule in self._rules.in_force(view)
            )
            found, token = paging.page(request, (each for each in entries if each[0] > last))
            return pb.ListRulesResponse(rules=found, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)

    async def propose_draft(self, request: pb.ProposeDraftRequest) -> pb.ProposeDraftResponse:
        require(request, "category", "title", "text")
        require_among("category", request.category, kinds.FOLDERS)
        limits.require_within("title", len(request.title.encode()), limits.NAME_BYTES)
        limits.require_within("text", len(request.text.encode()), _DRAFT_BYTES)
        if (confidence := optional(request, "confidence", 0.5)) > 1:
            raise InvalidArgument("confidence must be from 0 to 1.", "BAD_VALUE")
        redactor = self._engine.intake.redactor()
        title = " ".join(redactor.text(request.title).split())
        text = await prepare(len(request.text), lambda: redactor.text(request.text))
        plan = {"draft": kinds.draft(request.category, title, text)}
        signature = f"{kinds.DRAFT} {hashlib.sha256(to_json(plan).encode()).hexdigest()[:24]}"

        def propose(tx: Transaction) -> pb.ProposeDraftResponse:
            if not proposals.is_known(tx, signature) and self._queue.is_full(tx):
                raise ResourceExhausted(
                    "The queue of proposals is full. Decide on some with `hypnoctl review`.",
                    "NAMESPACE_FULL",
                )
            list(self._queue.file(tx, Finding(kinds.DRAFT, signature, confidence, title, [], plan)))
            row = proposals.latest_for(tx, signature)
            assert row
            return pb.ProposeDraftResponse(id=row.id)

        return await self._engine.receipts.write(request, propose)

    async def write_reports(self, request: pb.WriteReportsRequest) -> pb.WriteReportsResponse:
        texts = await self._files.refresh(request.namespace)
        paths = [
            str(self._engine.reports.path(request.namespace, name))
            for name, text in texts.items()
            if text
        ]
        return pb.WriteReportsResponse(insights=texts[insights.NAME], paths=paths)
