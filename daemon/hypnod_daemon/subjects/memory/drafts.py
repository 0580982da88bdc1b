"""A memory that is ready to be written: checked, redacted and analysed."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.json_text import to_json
from hypnod._contract.kinds import Kind
from hypnod.v1 import memory_pb2 as pb
from hypnod_daemon.engine.rpc.messages import optional, time_of
from hypnod_daemon.engine.search.documents import SuppliedVector
from hypnod_daemon.engine.search.model import Model
from hypnod_daemon.subjects.memory.analysis import Analysis
from hypnod_daemon.subjects.memory.indexing import analyse
from hypnod_daemon.subjects.memory.kinds import require_kind
from hypnod_daemon.subjects.memory.rows import MemoryRow, tags_of
from hypnod_daemon.subjects.memory.sameness import plain_form


@dataclass(frozen=True)
class Draft:
    """A memory's text and attributes, checked and analysed before the transaction."""

    text: str
    analysis: Analysis
    redactions: int = 0
    kind: str = Kind.NOTE.value
    key: str = ""
    tags: str = ""
    metadata: str = ""
    author: str = ""
    session: str = ""
    section: str = ""
    parent: str = ""
    at: int | None = None
    ttl: int | None = None
    supplied: SuppliedVector | None = None
    if_version: int | None = None
    force: bool = False

    @classmethod
    def of(cls, text: str, **fields: Any) -> Draft:
        """Check and analyse a text that has been redacted already."""
        if not text.strip():
            raise InvalidArgument("The text is empty.", "MISSING_FIELD")
        return cls(text, analyse(fields.get("author", ""), text), **fields)

    @classmethod
    def from_request(
        cls, new: pb.NewMemory | pb.RememberRequest, redactions: int, model: Model
    ) -> Draft:
        if new.HasField("if_version") and not new.key:
            raise InvalidArgument("if_version needs a key to compare with.", "MISSING_FIELD")
        supplied = None
        if new.vector:
            space, vector = model.admit(new.vector)
            supplied = SuppliedVector.of(space.id, vector)
        tags = list(dict.fromkeys(new.tags))
        return cls.of(
            new.text,
            redactions=redactions,
            kind=require_kind(new.kind or Kind.NOTE.value),
            key=new.key,
            tags=to_json(tags) if tags else "",
            metadata=new.metadata_json,
            author=new.author,
            session=new.session,
            parent=new.parent,
            at=time_of(new, "at"),
            ttl=time_of(new, "ttl"),
            supplied=supplied,
            if_version=optional(new, "if_version"),
            force=new.force,
        )


def circumstances(memory: Draft | MemoryRow) -> tuple[object, ...]:
    """What a repeat must share with a memory besides its text. Tags may be in any order."""
    tags = sorted(tags_of(memory.tags))
    return memory.author, memory.session, memory.section, tags, memory.metadata


def fingerprint(namespace: str, memory: Draft | MemoryRow) -> bytes:
    """Equal for repeats, and for the near repeats that sleep merges."""
    identity = to_json([namespace, plain_form(memory.text), *circumstances(memory)])
    return hashlib.sha256(identity.encode()).digest()[:16]
