"""LearningService."""

from __future__ import annotations

from typing import Any, get_args

from hypnod._contract.errors import NotFound
from hypnod._contract.limits import require_within
from hypnod.v1 import learning_pb2 as pb
from hypnod_daemon.engine.rpc.calls import Call, Entries, Service
from hypnod_daemon.engine.rpc.messages import optional, prepare
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.learning import experiences, q_values
from hypnod_daemon.subjects.learning.experiences import Transition
from hypnod_daemon.subjects.learning.keys import Keyed
from hypnod_daemon.subjects.learning.q_values import QLearning
from hypnod_daemon.subjects.learning.recording import Recording
from hypnod_daemon.subjects.learning.settings import LearningSettings, Sampling

# A replay is one transaction, and other writes wait behind it.
_MOST_BATCHES = 32


class LearningService(Service):
    """Answers the calls that record experience and choose actions."""

    proto = pb.DESCRIPTOR

    def __init__(
        self,
        q_learning: QLearning,
        recording: Recording,
        settings: LearningSettings,
    ) -> None:
        self._q_learning = q_learning
        self._recording = recording
        self._settings = settings

    async def record_experience(
        self, call: Call, request: pb.RecordExperienceRequest
    ) -> pb.RecordExperienceResponse:
        table = _table_of(request)
        step = await prepare(request.ByteSize(), lambda: Transition.of(request))
        return await call.write(lambda tx: self._recording.record(tx, table, step))

    async def choose(self, call: Call, request: pb.ChooseRequest) -> pb.ChooseResponse:
        explore = optional(request, "explore", True)

        def choose(view: View) -> pb.ChooseResponse:
            state = Keyed.of(request.state_json)
            actions = [Keyed.of(each) for each in request.actions_json]
            index = self._q_learning.choose(
                view, _table_of(request), state, actions, explore=explore
            )
            return pb.ChooseResponse(index=index)

        return await call.read(choose)

    async def replay_experiences(
        self, call: Call, request: pb.ReplayExperiencesRequest
    ) -> pb.ReplayExperiencesResponse:
        require_within("batches", request.batches, _MOST_BATCHES, "batches")
        require_among("sampling", request.sampling, get_args(Sampling))
        name = _table_of(request)
        sampling: Any = request.sampling or self._settings.replay_sampling

        def replay(tx: Transaction) -> pb.ReplayExperiencesResponse:
            if not (table := q_values.Q_TABLES.get(tx, name)):
                raise NotFound(f"The table {name!r} has no experience to replay.", "NO_TABLE")
            tx.emit("learning.replayed", name)
            return pb.ReplayExperiencesResponse(
                replayed=self._q_learning.replay(tx, table, request.batches or 1, sampling)
            )

        return await call.write(replay)

    async def list_experiences(
        self, call: Call, request: pb.ListExperiencesRequest
    ) -> pb.ListExperiencesResponse:
        return await call.page(
            pb.ListExperiencesResponse,
            (0,),
            lambda view, last: experiences.listed(view, request, last),
        )

    async def list_q_values(
        self, call: Call, request: pb.ListQValuesRequest
    ) -> pb.ListQValuesResponse:
        def entries(view: View, after: int) -> Entries:
            state = Keyed.of(request.state_json) if request.state_json else None
            table = q_values.Q_TABLES.get(view, _table_of(request))
            return q_values.listed(view, table, state, after) if table else ()

        return await call.page(pb.ListQValuesResponse, (0,), entries)

    async def list_tables(self, call: Call, request: pb.ListTablesRequest) -> pb.ListTablesResponse:
        def present(table: q_values.QTable) -> pb.Table:
            epsilon = self._settings.epsilon_after(table.episodes)
            return pb.Table(
                name=table.name,
                experiences=table.experiences,
                episodes=table.episodes,
                epsilon=epsilon,
            )

        return await call.page(
            pb.ListTablesResponse,
            ("",),
            lambda view, last: (
                ((each.name,), present(each)) for each in q_values.Q_TABLES.after(view, last)
            ),
        )

    async def delete_table(
        self, call: Call, request: pb.DeleteTableRequest
    ) -> pb.DeleteTableResponse:
        def delete(tx: Transaction) -> pb.DeleteTableResponse:
            return pb.DeleteTableResponse(existed=q_values.delete(tx, request.table))

        return await call.erase(delete)


def _table_of(request: Any) -> str:
    return str(request.table or request.agent or "default")
