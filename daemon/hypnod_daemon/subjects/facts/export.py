"""Facts as records."""

from __future__ import annotations

from hypnod._contract.errors import InvalidArgument
from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import Children, TableRecords
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.facts import keys, rows
from hypnod_daemon.subjects.facts.following import Following
from hypnod_daemon.subjects.facts.ledger import Ledger
from hypnod_daemon.subjects.facts.topics import Topic
from hypnod_daemon.subjects.memory import memories


def _are_triples(value: object) -> bool:
    return type(value) is list and all(
        type(each) is list and len(each) == 5 and all(type(part) is str for part in each)
        for each in value
    )


_SOURCE = {
    "mention": f.COUNT,
    "memory": f.ID,
    "is_prompt": f.FLAG,
    "checksum": f.COUNT,
    "is_valid": f.FLAG,
    "at": f.TIME,
    "text": f.TEXT.required,
    "triples": f.structure(_are_triples, "a list of relations, each five texts", ""),
    "signature": f.COUNT,
}


def _is_elsewhere(tx: Transaction, memory: str) -> bool:
    exists = tx.value(f"SELECT {memories.exists_sql(':id')}", id=memory)
    return bool(exists) and memories.by_id(tx, memory) is None


def records(ledger: Ledger, following: Following) -> TableRecords:
    """A fact with its sources. What follows from those is worked out again on import."""

    def finish(tx: Transaction, seq: int) -> None:
        sources = rows.sources_of(tx, seq)
        if not sources:
            raise InvalidArgument("A fact needs a source.", "MISSING_FIELD")
        if any(_is_elsewhere(tx, each.memory) for each in sources):
            raise InvalidArgument("Its source is a memory of another namespace.", "BAD_VALUE")
        fact = rows.among(tx, [seq])[0]
        if rows.leads_to(tx, fact.successor, fact.id):  # Or none of them would stand.
            fact = rows.update(tx, fact, successor="", reason="", outdated="")
        keys.index(tx, fact)
        ledger.change(tx, fact, "imported")
        # Its memories may have been forgotten or revised here, or left out of the file.
        following.check(tx, {each.memory for each in sources})

    return TableRecords(
        name="fact",
        table="facts",
        key=("id",),
        fields={
            "id": f.ID,
            "speaker": f.NAME,
            "by_assistant": f.FLAG,
            "topic": f.choice([each.value for each in Topic]),
            "origin": f.choice((rows.RULES, rows.LLM, rows.ADDED)),
            "text": f.TEXT.required,
            **dict.fromkeys(("corrected", "rejected"), f.FLAG),
            **dict.fromkeys(("successor", "reason"), f.NAME),
            "outdated": f.TEXT,
        },
        children={"sources": Children("fact_sources", "fact", _SOURCE)},
        derive=lambda _: {"at": 0, "said_at": 0, "mentions": 0, "is_live": 0, "replaced_by": ""},
        finish=finish,
    )
