"""The SQL of spooled writes that were refused, and set aside for a person to see."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from hypnod.v1 import spool_pb2 as pb
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.engine.store import erasures, tallies
from hypnod_daemon.engine.store.transaction import Transaction, View

_MOST = 1000


def add(tx: Transaction, file: str, at: int, reason: str, line: str) -> None:
    tx.emit("spool.refused", "")
    reason = reason.encode(errors="backslashreplace").decode()  # It may quote a lone surrogate.
    tx.insert("refused_writes", file=file, at=at, reason=reason, line=line)
    tallies.drop_surplus(tx, "refused_writes", _MOST, first="seq")


def last_reason(view: View, file: str) -> str:
    sql = "SELECT reason FROM refused_writes WHERE file = :file ORDER BY seq DESC LIMIT 1"
    return view.value(sql, file=file) or ""


def latest_first(view: View, before: int) -> Iterator[tuple[tuple[int], pb.RefusedWrite]]:
    for seq, at, reason, line in view.scan(
        "SELECT seq, at, reason, line FROM refused_writes "
        "WHERE namespace = :namespace AND seq < :before ORDER BY seq DESC",
        before=before,
    ):
        yield (seq,), pb.RefusedWrite(at=stamp(at), reason=reason, line=line)


def clear(tx: Transaction) -> int:
    erasures.note(tx, ERASER.name, "")
    return tx.execute("DELETE FROM refused_writes WHERE namespace = :namespace")


ERASER = erasures.Eraser(
    "refused writes", "SELECT namespace, '' AS id FROM refused_writes", lambda tx, _: clear(tx)
)


def problems(view: View) -> list[str]:
    """A sentence for each namespace that has refused writes."""
    return [
        f"{count:,} spooled write(s) in the namespace {name!r} were refused and set aside. See "
        "`hypnoctl spool refused`."
        for name, count in view.rows(
            "SELECT namespace, count(*) FROM refused_writes GROUP BY 1 LIMIT 10"
        )
    ]


def erase(tx: Transaction, texts: Iterable[str]) -> None:
    """Delete the refused writes that contain any of these texts."""
    for text in texts if tallies.count(tx, "refused_writes") else ():
        tx.execute(
            "DELETE FROM refused_writes WHERE namespace = :namespace AND instr(line, :text)",
            text=json.dumps(text, ensure_ascii=False),
        )
