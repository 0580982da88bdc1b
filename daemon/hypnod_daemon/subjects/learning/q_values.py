"""Tables of Q-values: how they learn, choose and replay."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from hypnod.v1 import learning_pb2 as pb
from hypnod_daemon.engine.store import erasures, tallies
from hypnod_daemon.engine.store.table import Table
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.learning.keys import Keyed
from hypnod_daemon.subjects.learning.settings import LearningSettings, Sampling

# A stored TD error goes stale with each update. So replay draws this many times its batch at
# random, and picks among those by their errors as they are now.
_DRAWN_FOR_EACH = 8
_LEAST_PRIORITY = 1e-6

_BEST = "(SELECT max(value) FROM q_values WHERE q_table = :table AND state_key = {})"
_TD_ERRORS = f"""
    SELECT q.seq, e.reward, e.next_key,
        abs(e.reward + :gamma * coalesce({_BEST.format("e.next_key")}, 0) - q.value)
    FROM json_each(:numbers) n
    CROSS JOIN experiences e ON e.q_table = :table AND e.number = n.value
    CROSS JOIN q_values q
        ON q.q_table = :table AND q.state_key = e.state_key AND q.action_key = e.action_key
"""


class QTable(NamedTuple):
    """A named table of Q-values, with its counts of experiences and episodes."""

    seq: int
    namespace: str
    name: str
    experiences: int
    episodes: int


Q_TABLES = Table("q_tables", QTable, "table", key="name")


def listed(
    view: View, table: QTable, state: Keyed | None, after: int
) -> Iterator[tuple[tuple[int], pb.QValue]]:
    # Without a state, the plus has SQLite read in the order of seq rather than sort every page.
    where = "q_table = :table AND state_key = :state" if state else "+q_table = :table"
    for seq, its_state, action, value, visits in view.scan(
        f"SELECT seq, state, action, value, visits FROM q_values WHERE {where} AND seq > :after "
        "ORDER BY seq",
        table=table.seq,
        state=state and state.key,
        after=after,
    ):
        yield (
            (seq,),
            pb.QValue(state_json=its_state, action_json=action, value=value, visits=visits),
        )


def delete(tx: Transaction, name: str) -> bool:
    """Erase a table with its experiences, and return whether there was one."""
    if not (table := Q_TABLES.get(tx, name)):
        return False
    erasures.note(tx, ERASER.name, name)
    tx.emit("learning.table_deleted", table.name)
    for owned in ("experiences", "q_values"):
        tx.execute(f"DELETE FROM {owned} WHERE q_table = :table", table=table.seq)
    tx.delete("q_tables", table.seq)
    return True


ERASER = erasures.Eraser("q-table", "SELECT namespace, name AS id FROM q_tables", delete)


class QLearning:
    """Updates Q-values, chooses actions by them, and replays experience."""

    def __init__(self, settings: LearningSettings, random: Random) -> None:
        self._settings = settings
        self._random = random

    def count_step(self, tx: Transaction, name: str, *, done: bool) -> QTable:
        """The table, made if need be, with one more experience to its name."""
        table = Q_TABLES.get(tx, name)
        if table is None:
            seq = tx.insert("q_tables", name=name, experiences=0, episodes=0)
            tallies.require_within(tx, "q_tables", self._settings.max_tables, "learning.max_tables")
            table = QTable(seq, tx.namespace, name, 0, 0)
        table = table._replace(experiences=table.experiences + 1, episodes=table.episodes + done)
        tx.update("q_tables", table.seq, experiences=table.experiences, episodes=table.episodes)
        return table

    def learn(
        self,
        tx: Transaction,
        table: QTable,
        state: Keyed,
        action: Keyed,
        reward: float,
        next_key: bytes | None,
    ) -> tuple[float, int]:
        """Return the new value, and how many experiences it has learned from."""
        keys = {"q_table": table.seq, "state_key": state.key, "action_key": action.key}
        target = self._target(tx, table, reward, next_key)
        seq = tx.value(
            "SELECT seq FROM q_values "
            "WHERE q_table = :q_table AND state_key = :state_key AND action_key = :action_key",
            **keys,
        )
        if seq is None:
            seq = tx.insert(
                "q_values", value=0.0, visits=0, state=state.json, action=action.json, **keys
            )
            tallies.require_within(
                tx, "q_values", self._settings.max_q_values, "learning.max_q_values"
            )
        return self._move(tx, seq, target, visits=1)

    def _target(self, view: View, table: QTable, reward: float, next_key: bytes | None) -> float:
        best = view.value(f"SELECT {_BEST.format(':state')}", table=table.seq, state=next_key)
        return reward + self._settings.gamma * float(best or 0)

    def _move(self, tx: Transaction, seq: int, target: float, *, visits: int) -> tuple[float, int]:
        value, count = tx.row(
            "UPDATE q_values SET value = value + :alpha * (:target - value), "
            "visits = visits + :visits WHERE seq = :seq RETURNING value, visits",
            alpha=self._settings.alpha,
            target=target,
            visits=visits,
            seq=seq,
        )
        return value, count

    def choose(
        self, view: View, name: str, state: Keyed, actions: Sequence[Keyed], *, explore: bool
    ) -> int:
        """An action that was never tried counts as zero."""
        table = Q_TABLES.get(view, name)
        if explore and self._random.random() < self._settings.epsilon_after(
            table.episodes if table else 0
        ):
            return self._random.randrange(len(actions))
        sql = "SELECT action_key, value FROM q_values WHERE q_table = :table AND state_key = :state"
        known = dict(view.rows(sql, table=table and table.seq, state=state.key))
        values = [known.get(action.key, 0.0) for action in actions]
        highest = max(values)
        best = [position for position, value in enumerate(values) if value == highest]
        return self._random.choice(best) if explore else best[0]

    def replay_after_episode(self, tx: Transaction, table: QTable) -> int:
        """Replay carries value back along episodes, so single steps have no use for it."""
        settings = self._settings
        if table.experiences - table.episodes < settings.replay_batch:
            return 0
        return self.replay(tx, table, settings.replay_batches, settings.replay_sampling)

    def replay(self, tx: Transaction, table: QTable, batches: int, sampling: Sampling) -> int:
        settings, replayed = self._settings, 0
        oldest = tx.value(
            "SELECT min(number) FROM experiences WHERE q_table = :table", table=table.seq
        )
        if oldest is None:
            return 0
        window = range(
            max(oldest, table.experiences - settings.replay_window + 1), table.experiences + 1
        )
        size = settings.replay_batch
        for _ in range(batches):
            numbers = self._random.choices(
                window, k=size * (1 if sampling == "uniform" else _DRAWN_FOR_EACH)
            )
            drawn = tx.rows(_TD_ERRORS, table=table.seq, numbers=str(numbers), gamma=settings.gamma)
            if drawn and sampling == "td_error":
                drawn = self._random.choices(
                    drawn, [row[3] + _LEAST_PRIORITY for row in drawn], k=size
                )
            for seq, reward, next_key, _ in drawn:
                self._move(tx, seq, self._target(tx, table, reward, next_key), visits=0)
            replayed += len(drawn)
        return replayed
