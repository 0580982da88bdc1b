"""Reads data. What has expired is invisible to all of it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hypnod.v1 import data_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.memory import memories

SCRATCH, SPOOLED, DURABLE, SHARED = TIERS = ("scratch", "spooled", "durable", "shared")

_LIVE = "namespace = :namespace AND (expires_at IS NULL OR expires_at > :now)"
_SELECT = (
    "SELECT id, version, created_at, expires_at, parent, agent, memory_id, metadata, content "
    "FROM data"
)
_IN_PREFIX = "id >= :prefix AND id < :prefix || CAST(x'ff' AS TEXT)"  # No UTF-8 has that byte.
# With fewer matches than this, sorting them is quicker than walking the namespace by age.
_FEW = 5000


def get(view: View, id: str) -> pb.Datum | None:
    row = view.row(f"{_SELECT} WHERE {_LIVE} AND id = :id", id=id)
    return _datum(view, row) if row else None


def exists(view: View, id: str) -> bool:
    return bool(view.value(f"SELECT 1 FROM data WHERE {_LIVE} AND id = :id", id=id))


def count(view: View, prefix: str, after: int | None) -> int:
    sql = f"SELECT count(*) FROM data WHERE {_LIVE} AND {_IN_PREFIX} AND created_at > :after"
    return int(view.value(sql, prefix=prefix, after=-FOREVER if after is None else after))


def newest_first(view: View, prefix: str, after: int | None, before: int) -> Iterator[pb.Datum]:
    """The data whose version is below `before`."""
    in_prefix = f"SELECT version FROM data WHERE namespace = :namespace AND {_IN_PREFIX}"
    if view.value(f"SELECT count(*) FROM ({in_prefix} LIMIT {_FEW})", prefix=prefix) < _FEW:
        source = f"NOT INDEXED WHERE version IN ({in_prefix})"
    else:
        source = f"INDEXED BY data_by_age WHERE {_IN_PREFIX}"
    rows = view.scan(
        f"{_SELECT} {source} AND {_LIVE} AND created_at > :after AND version < :before "
        "ORDER BY version DESC",
        prefix=prefix,
        after=-FOREVER if after is None else after,
        before=before,
    )
    return (_datum(view, row) for row in rows)


def ancestry(view: View, id: str) -> list[str]:
    """Ids from the oldest ancestor to the item, through data and memories alike."""
    chain: dict[str, None] = {}
    while id and id not in chain:
        parent = view.value(f"SELECT parent FROM data WHERE {_LIVE} AND id = :id", id=id)
        if parent is None:
            memory = memories.by_id(view, id)
            if memory is None or memory.hidden_at(view.now) not in ("", "merged"):
                break
            parent = memory.parent
        chain[id] = None
        id = parent
    return list(reversed(chain))


def link(view: View, id: str) -> pb.Datum:
    """A link of a causal chain as a datum, given an id from `ancestry`. It may be a memory."""
    if datum := get(view, id):
        return datum
    memory = memories.require(view, id)
    return _datum(
        view,
        (
            *(id, memory.version, memory.at, memory.expires_at, memory.parent, memory.agent),
            *(id, memory.metadata, memory.text.encode()),
        ),
    )


def _datum(view: View, row: Any) -> pb.Datum:
    id, version, created_at, expires_at, parent, agent, memory_id, metadata, content = row
    return pb.Datum(
        id=id,
        namespace=view.namespace,
        content=content,
        version=version,
        created_at=stamp(created_at),
        expires_at=stamp(expires_at),
        parent=parent,
        agent=agent,
        memory_id=memory_id,
        metadata_json=metadata,
        tier=DURABLE,
    )
