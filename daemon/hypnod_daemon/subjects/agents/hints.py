"""The SQL of hints."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from hypnod.v1 import hints_pb2 as pb
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.store.transaction import Transaction, View


@dataclass(frozen=True)
class HintSettings:
    """The settings under [hints]."""

    ttl_minutes: float = 60
    max_hints: int = 10_000


def post(tx: Transaction, key: str, value: str, ttl: int, settings: HintSettings) -> pb.Hint:
    id = new_id(tx.now)
    tx.emit("hint.posted", id)
    if tallies.count(tx, "hints") >= settings.max_hints:
        tx.execute("DELETE FROM hints WHERE namespace = :namespace AND expires_at <= :now")
    seq = tx.insert(
        "hints", id=id, key=key, value=value, agent=tx.agent, at=tx.now, expires_at=tx.now + ttl
    )
    tallies.require_within(tx, "hints", settings.max_hints, "hints.max_hints")
    return _hint(tx.row("SELECT * FROM hints WHERE seq = :seq", seq=seq))[1]


def newest_first(view: View, prefix: str, before: int) -> Iterator[tuple[tuple[int], pb.Hint]]:
    found = view.scan(
        "SELECT * FROM hints WHERE namespace = :namespace AND seq < :before AND expires_at > :now "
        "AND substr(key, 1, length(:prefix)) = :prefix ORDER BY seq DESC",
        prefix=prefix,
        before=before,
    )
    return map(_hint, found)


def prune(tx: Transaction) -> int:
    return tx.execute(
        "DELETE FROM hints WHERE seq IN (SELECT seq FROM hints WHERE expires_at <= :end LIMIT 100)",
        end=trusted_now(tx),
    )


def _hint(row: tuple[int, str, str, str, str, str, int, int]) -> tuple[tuple[int], pb.Hint]:
    seq, namespace, id, key, value, agent, at, expires_at = row
    return (seq,), pb.Hint(
        id=id,
        namespace=namespace,
        key=key,
        value_json=value,
        agent=agent,
        at=stamp(at),
        expires_at=stamp(expires_at),
    )
