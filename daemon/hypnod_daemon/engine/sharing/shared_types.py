"""What a subject writes to have its rows shared."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Any, ClassVar

from hypnod_daemon.engine.store.transaction import Transaction, View

# An item as all machines see it. It is JSON, and has an `id`.
State = dict[str, Any]


class SharedType:
    """How one type of record is identified, read, merged and written for sharing."""

    name: ClassVar[str]
    # The first part of the types of its events.
    events: ClassVar[str]
    table: ClassVar[str]
    # The last part of the event that deletes one for everybody, and of the one that does so here.
    deleted: ClassVar[str]
    pruned: ClassVar[str]
    # Whether a deletion also beats an edit that arrives after it.
    deletion_is_final: ClassVar[bool] = True

    def identity(self, view: View, id: str) -> str | None:
        """What makes two machines' rows the same item. None if the row is gone."""
        raise NotImplementedError

    def find(self, view: View, theirs: State) -> str | None:
        """The id of the row here that is the same item."""
        raise NotImplementedError

    def read(self, view: View, id: str) -> State | None:
        raise NotImplementedError

    def outline(self, state: State) -> Any:
        """What `merge` needs to know of an earlier state. It must hold no user's text."""
        return digest(to_body(state))

    def merge(self, ours: State, theirs: State, base: Any) -> State:
        """Combine our state of a record with another machine's. Ours reaches Postgres later.

        `base` is the outline that both last agreed on, if there is one.
        """
        return theirs if self.outline(ours) == base else ours

    def write(self, tx: Transaction, id: str | None, state: State) -> None:
        """Make the row with this id, or a new one, so. It emits the event `synced`."""
        raise NotImplementedError

    def overwrite(self, tx: Transaction, id: str | None, state: State) -> None:
        """Like `write`, for a row that was altered by hand."""
        self.write(tx, id, state)

    def delete(self, tx: Transaction, id: str) -> None:
        raise NotImplementedError

    def detach(self, tx: Transaction, id: str) -> None:
        """Make a row stand alone, before the items around it are deleted."""

    def expiry(self, state: State) -> int | None:
        """When every machine will have dropped it by itself."""
        return None

    def announce(self, tx: Transaction, id: str) -> None:
        """React to a record's arrival in Postgres."""

    def key_of(self, identity: str) -> str:
        return digest(f"{self.name} {identity}")[:32]


SharedTypes = Mapping[str, SharedType]


def to_body(state: State) -> str:
    return json.dumps(state, sort_keys=True, separators=(",", ":"))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
