"""Turns rows into the messages that clients see."""

from __future__ import annotations

from collections.abc import Container

from hypnod.v1 import memory_pb2 as pb
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.rows import MemoryRow


class Presenter:
    """Turns a memory's row into a message, with its relevance and state as of now."""

    def __init__(self, decay: Decay, asleep: Container[str]) -> None:
        self._decay = decay
        self._asleep = asleep

    def memory(self, row: MemoryRow, now: int, redactions: int = 0) -> pb.Memory:
        return pb.Memory(
            id=row.id,
            namespace=row.namespace,
            kind=row.kind,
            at=stamp(row.at),
            parent=row.parent,
            agent=row.agent,
            state=self._decay.state(row, now, asleep=row.namespace in self._asleep),
            relevance=self._decay.relevance(row),
            resolution=self._decay.resolution(row),
            cherished=bool(row.cherished),
            version=row.version,
            hidden=row.hidden_at(now),
            expires_at=stamp(row.expires_at),
            uses=row.uses,
            redactions=redactions,
            text=row.text,
            key=row.key,
            author=row.author,
            session=row.session,
            section=row.section,
            tags=rows.tags_of(row.tags),
            metadata_json=row.metadata,
        )


def version(row: MemoryRow) -> pb.MemoryVersion:
    return pb.MemoryVersion(
        text=row.text,
        at=stamp(row.at),
        until=stamp(row.until),
        recorded_at=stamp(row.recorded_at),
        version=row.revision,
        agent=row.agent,
        author=row.author,
        tags=rows.tags_of(row.tags),
        metadata_json=row.metadata,
    )
