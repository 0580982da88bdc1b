from __future__ import annotations

from hypnod.v1.admin_pb2 import GetStatusResponse
from hypnod_daemon.engine.sleep.steps import Phase, Step
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.proposals import export, rows
from hypnod_daemon.subjects.proposals.queue import ProposalSettings, Queue
from hypnod_daemon.subjects.proposals.service import ProposalService


class Proposals(Subject):
    """The subjects above add their kinds to `queue`, and file findings in it."""

    schema = Schema.beside(__file__)

    def __init__(self, engine: Engine) -> None:
        settings = engine.config.section("proposals", ProposalSettings())
        self.queue = queue = Queue(settings)
        engine.records.add(export.proposals(queue))
        self.services = [ProposalService(engine, queue)]
        engine.sleeper.add(Step("withdraw", Phase.TIDY, queue.withdraw_stale, queue.undo))
        engine.housekeeping.add_repeated(
            lambda tx: rows.prune(
                tx, trusted_now(tx) - engine.sleeper.undo_period, settings.max_closed
            )
        )

    def report(self, view: View, status: GetStatusResponse) -> None:
        status.proposals = self.queue.pending(view)
