"""Puts the proposals subject together."""

from __future__ import annotations

from hypnod.v1.admin_pb2 import GetStatusResponse
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.sleep.steps import SleepStep
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.proposals import export, rows
from hypnod_daemon.subjects.proposals.queue import ProposalSettings, Queue
from hypnod_daemon.subjects.proposals.service import ProposalService


class Proposals:
    """The review queue. The subjects above contribute its kinds, and file findings in `queue`."""

    def __init__(self, engine: Engine) -> None:
        settings = engine.config.section("proposals", ProposalSettings())
        self.queue = queue = Queue(settings, engine.contributed.proposal_kinds)
        kept = engine.sleeper.undo_period
        self.contribution = Contribution(
            schemas=[Schema.beside("proposals", __file__)],
            identified={"proposal": "SELECT namespace, id, summary FROM proposals"},
            records=[export.proposals(queue)],
            services=[ProposalService(queue)],
            status=[self._report],
            sleep_steps=[SleepStep("withdraw", queue.withdraw_stale, queue.undo)],
            pruners=[lambda tx: rows.prune(tx, trusted_now(tx) - kept, settings.max_closed)],
            memory_traces=[rows.erase_citing],
        )

    def _report(self, view: View, status: GetStatusResponse) -> None:
        status.proposals = self.queue.pending(view)
