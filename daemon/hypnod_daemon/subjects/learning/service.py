"""LearningService."""

from __future__ import annotations

from typing import Any, get_args

from hypnod._contract.errors import NotFound
from hypnod._contract.limits import require_within
from hypnod.v1 import learning_pb2 as pb
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import optional, prepare
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.rpc.validation import require, require_among
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.learning import experiences, q_values
from hypnod_daemon.subjects.learning.experiences import Step
from hypnod_daemon.subjects.learning.keys import Keyed
from hypnod_daemon.subjects.learning.q_values import QLearning
from hypnod_daemon.subjects.learning.recording import Recording
from hypnod_daemon.subjects.learning.settings import LearningSettings, Sampling

# A replay is one transaction, and other writes wait behind it.
_MOST_BATCHES = 32


class LearningService(Service):
    proto = pb.DESCRIPTOR

    def __init__(
        self,
        engine: Engine,
        q_learning: QLearning,
        recording: Recording,
        settings: LearningSettings,
    ) -> None:
        self._engine = engine
        self._q_learning = q_learning
        self._recording = recording
        self._settings = settings

    async def record_experience(
        self, request: pb.RecordExperienceRequest
    ) -> pb.RecordExperienceResponse:
        table, redactor = _table_of(request), self._engine.intake.redactor()
        step = await prepare(request.ByteSize(), lambda: Step.of(request, redactor))
        return await self._engine.receipts.write(
            request, lambda tx: self._recording.record(tx, table, step)
        )

    async def choose(self, request: pb.ChooseRequest) -> pb.ChooseResponse:
        require(request, "actions_json")
        redactor, explore = self._engine.intake.redactor(), optional(request, "explore", True)

        def choose(view: View) -> pb.ChooseResponse:
            state = Keyed.of("state", request.state_json, redactor)
            actions = [Keyed.of("An action", each, redactor) for each in request.actions_json]
            index = self._q_learning.choose(
                view, _table_of(request), state, actions, explore=explore
            )
            return pb.ChooseResponse(index=index)

        return await self._engine.store.read(request.namespace, choose)

    async def replay_experiences(
        self, request: pb.ReplayExperiencesRequest
    ) -> pb.ReplayExperiencesResponse:
        require_within("batches", request.batches, _MOST_BATCHES, "batches")
        require_among("sampling", request.sampling, get_args(Sampling))
        name = _table_of(request)
        sampling: Any = request.sampling or self._settings.replay_sampling

        def replay(tx: Transaction) -> pb.ReplayExperiencesResponse:
            if not (table := q_values.table_named(tx, name)):
                raise NotFound(f"The table {name!r} has no experience to replay.", "NO_TABLE")
            tx.emit("learning.replayed", name)
            return pb.ReplayExperiencesResponse(
                replayed=self._q_learning.replay(tx, table, request.batches or 1, sampling)
            )

        return await self._engine.receipts.write(request, replay)

    async def list_experiences(
        self, request: pb.ListExperiencesRequest
    ) -> pb.ListExperiencesResponse:
        def list_page(view: View) -> pb.ListExperiencesResponse:
            (last,) = paging.resume(request, (0,))
            found, token = paging.page(request, experiences.listed(view, request, last))
            return pb.ListExperiencesResponse(experiences=found, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)

    async def list_q_values(self, request: pb.ListQValuesRequest) -> pb.ListQValuesResponse:
        def list_page(view: View) -> pb.ListQValuesResponse:
            given, redactor = request.state_json, self._engine.intake.redactor()
            state = Keyed.of("state", given, redactor) if given else None
            (after,) = paging.resume(request, (0,))
            table = q_values.table_named(view, _table_of(request))
            values, token = paging.page(
                request, q_values.listed(view, table, state, after) if table else ()
            )
            return pb.ListQValuesResponse(values=values, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)

    async def list_tables(self, request: pb.ListTablesRequest) -> pb.ListTablesResponse:
        def present(table: q_values.Table) -> pb.Table:
            epsilon = self._settings.epsilon_after(table.episodes)
            return pb.Table(
                name=table.name,
                experiences=table.experiences,
                episodes=table.episodes,
                epsilon=epsilon,
            )

        def list_page(view: View) -> pb.ListTablesResponse:
            (last,) = paging.resume(request, ("",))
            entries = (((each.name,), present(each)) for each in q_values.tables_after(view, last))
            tables, token = paging.page(request, entries)
            return pb.ListTablesResponse(tables=tables, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)

    async def delete_table(self, request: pb.DeleteTableRequest) -> pb.DeleteTableResponse:
        require(request, "table")

        def delete(tx: Transaction) -> pb.DeleteTableResponse:
            return pb.DeleteTableResponse(existed=q_values.delete(tx, request.table))

        return await self._engine.erasing.write(request, delete)


def _table_of(request: Any) -> str:
    return str(request.table or request.agent or "default")
