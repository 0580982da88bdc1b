"""The events that clients published, as records. The daemon's own only echo other records."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.redaction import Redactor
from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import Position, Record, Statements
from hypnod_daemon.engine.store import event_log
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.events.own_types import OWN_TYPES

_FIELDS = {
    "type": f.ID,
    "at": f.TIME.required,
    **dict.fromkeys(("subject", "agent", "parent"), f.NAME),
    "payload": f.PAYLOAD,
}
_IS_PUBLISHED = "namespace = :namespace AND " + " AND ".join(
    f"type || '.' NOT GLOB '{own}.*'" for own in OWN_TYPES
)


def _source_of(row: Record) -> str:
    return hashlib.sha256(json.dumps([row[name] for name in _FIELDS]).encode()).hexdigest()[:32]


def _publish(tx: Transaction, row: Record) -> None:
    revision = tx.emit(row["type"], row["subject"], parent=row["parent"], payload=row["payload"])
    tx.update("events", revision, agent=row["agent"], at=row["at"])


class _Events(Statements):
    """Exports and imports the events that clients published."""

    def export(self, view: View, after: Position) -> Iterator[tuple[Position, Record]]:
        sql = f"SELECT revision, {', '.join(_FIELDS)} FROM events WHERE revision > :after AND "
        for revision, *values in view.scan(f"{sql}{_IS_PUBLISHED} ORDER BY revision", after=after):
            yield revision, f.dump_all(_FIELDS, values)

    def prepare(self, record: Any, redactor: Redactor) -> Record:
        row = f.load_all(_FIELDS, record, redactor)
        if event_log.matches(row["type"], OWN_TYPES):
            raise InvalidArgument("Its type is one of the daemon's own.", "RESERVED_TYPE")
        return row | {"source": _source_of(row)}


EVENT = _Events(name="event", fields=_FIELDS, tables=("events",), apply=_publish, is_kept=False)
