"""Does to facts, in the same transaction, what was done to the memories that they came from."""

from __future__ import annotations

from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.store import erasures
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.facts import rows
from hypnod_daemon.subjects.facts.extraction import (
    Statement,
    is_a_source,
    is_lasting,
    statements_in,
)
from hypnod_daemon.subjects.facts.intake import Intake, Told
from hypnod_daemon.subjects.facts.ledger import Ledger
from hypnod_daemon.subjects.facts.rows import SourceRow
from hypnod_daemon.subjects.facts.sleep import STEP
from hypnod_daemon.subjects.facts.topics import Topic
from hypnod_daemon.subjects.memory import MemoryRow, memories

_PRUNED_AT_ONCE = 50


class Following:
    """Keeps facts true to their sources."""

    def __init__(self, ledger: Ledger, intake: Intake) -> None:
        self._ledger = ledger
        self._intake = intake

    def follow(self, tx: Transaction) -> None:
        """Take in that memories were hidden, brought back, revised, repeated or pruned."""
        cited = {each.memory for each in rows.citing(tx, tx.changes.altered_ids)}
        self.check(tx, cited)
        for id in sorted(tx.changes.revived_ids - cited):
            # Sleep passed it by while it was hidden.
            if (row := memories.by_id(tx, id)) and row.document <= journal.mark(tx, STEP):
                self._read(tx, row)

    def check(self, tx: Transaction, ids: set[str]) -> None:
        """Bring what came from these memories in line with what they are now."""
        for id in sorted(ids):
            row = memories.by_id(tx, id)
            is_revised = row is not None and self._drop_outdated(tx, row)
            self._validate(tx, id, row)
            if row and is_revised:
                self._read(tx, row)
            elif row:
                self._repeat(tx, row)

    def erase(self, tx: Transaction, memory: str) -> bool:
        """Delete what came from a memory, and return whether there was any."""
        sources = rows.citing(tx, [memory])
        for fact in rows.among(tx, {each.fact for each in sources}):
            erasures.blank_receipts(tx, fact.id)
        self._ledger.drop_mentions(tx, sources)
        return bool(sources)

    def prune(self, tx: Transaction) -> int:
        """Delete some of what came from memories that were pruned, and cannot be put back."""
        orphans = tx.rows(
            "SELECT DISTINCT namespace, memory FROM fact_sources s WHERE NOT is_valid "
            f"AND NOT {memories.exists_sql('s.memory')} "
            f"AND memory NOT IN (SELECT id FROM ({journal.undoable('prune')})) LIMIT :limit",
            limit=_PRUNED_AT_ONCE,
        )
        for namespace, memory in orphans:
            self.erase(Transaction(tx.connection, namespace, tx.now, tx.agent), memory)
        return len(orphans)

    def _read(self, tx: Transaction, row: MemoryRow) -> None:
        for statement in statements_in(row, memories.before(tx, row)) if is_a_source(row) else ():
            self._intake.take(tx, Told(statement, [row], rows.RULES))

    def _drop_outdated(self, tx: Transaction, row: MemoryRow) -> bool:
        """Delete what came from a memory's former text, and return whether it had one."""
        checksum = rows.checksum_of(row.text)
        outdated = [each for each in rows.citing(tx, [row.id]) if each.checksum != checksum]
        facts = rows.among(tx, {each.fact for each in outdated})
        # These stay, unseen, so that the same words in the new text do not bring them back.
        set_right = {each.seq for each in facts if each.corrected or each.rejected}
        self._ledger.drop_mentions(tx, (each for each in outdated if each.fact not in set_right))
        return bool(outdated)

    def _validate(self, tx: Transaction, memory: str, row: MemoryRow | None) -> None:
        changed = tx.column(
            "UPDATE fact_sources SET is_valid = NOT is_valid WHERE memory = :memory "
            "AND +namespace = :namespace AND is_valid != (checksum IS :checksum) RETURNING fact",
            memory=memory,
            checksum=rows.checksum_of(row.text) if row and is_lasting(row) else None,
        )
        for seq in sorted(set(changed)):
            self._ledger.change(tx, rows.among(tx, [seq])[0], "updated")

    def _repeat(self, tx: Transaction, row: MemoryRow) -> None:
        """A note that is stored again says its facts again."""
        said: dict[int, SourceRow] = {
            each.signature: each for each in rows.citing(tx, [row.id]) if each.is_valid
        }
        for source in said.values():
            fact = rows.among(tx, [source.fact])[0]
            if source.at < row.said_at and not source.is_prompt and fact.origin != rows.ADDED:
                statement = Statement(source.text, Topic(fact.topic))
                self._intake.take(tx, Told(statement, [row], fact.origin))
