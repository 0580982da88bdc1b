"""A LangGraph store. An item is a datum, and its text a memory that follows it."""

from __future__ import annotations

import asyncio
import hashlib
import json
import math
import operator
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from typing import Any, NamedTuple

from hypnod._api import readable
from hypnod._api.client import AsyncClient, Client, blocking
from hypnod._api.data import Datum
from hypnod._contract import limits
from hypnod._contract.errors import Conflict, InvalidArgument
from hypnod._contract.extras import needing
from hypnod._contract.redaction import Redactor, redacts_secrets

with needing("HypnodStore", "langgraph"):
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        MatchCondition,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
        TTLConfig,
        get_text_at_path,
    )

# A put is acknowledged before it has its vector, and a search that follows should still find it.
_EMBEDDING_SECONDS = 2
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


class _Stored(NamedTuple):
    """A datum's content, as a JSON object."""

    namespace: Sequence[str]
    key: str
    value: dict[str, Any]
    created_at: str
    updated_at: str
    ttl: float | None
    # The paths in the value whose text is recallable.
    paths: Sequence[str]

    @classmethod
    def of(cls, datum: Datum) -> _Stored:
        return cls(**datum.json())

    def described(self) -> dict[str, Any]:
        times = {name: datetime.fromisoformat(getattr(self, name)) for name in self._fields[3:5]}
        return {"namespace": tuple(self.namespace), "key": self.key, "value": self.value, **times}

    def to_put(self, text: str | None = None) -> dict[str, Any]:
        """Without a text, its memory stays as it is."""
        id = _id(self.namespace, self.key)
        return {
            "content": json.dumps(self._asdict()),
            "id": id,
            "text": text,
            "metadata": {"langgraph": id, **_scope(self.namespace)},
            "ttl": None if self.ttl is None else timedelta(minutes=self.ttl),
        }


class HypnodStore(BaseStore):
    """Pass it as `store` when you compile a graph.

    Args:
        client: By default one is made from `options`, which are those of `hypnod.Client`.
        fields: The paths in a value whose text is searched. By default all its strings.
        ttl: LangGraph's `default_ttl`, in minutes, and `refresh_on_read`.
    """

    supports_ttl = True

    def __init__(
        self,
        client: Client | AsyncClient | None = None,
        *,
        fields: Sequence[str] = ("$",),
        ttl: TTLConfig | None = None,
        **options: Any,
    ) -> None:
        self.client = blocking(client, options)
        self.ttl_config = ttl
        self._fields = list(fields)
        self._secrets = redacts_secrets(self.client.paths)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run LangGraph's operations. As in its own stores, reads see none of these writes."""
        ops = list(ops)
        results = [self._read(op) for op in ops]
        puts = {_id(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
        kept = [id for id, op in puts.items() if op.value is not None]
        earlier = self.client.data.get_many(kept)
        self.client.data.put_many(
            self._to_put(puts[id], datum) for id, datum in zip(kept, earlier, strict=True)
        )
        self.client.data.delete_many(id for id, op in puts.items() if op.value is None)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _to_put(self, op: PutOp, earlier: Datum | None) -> dict[str, Any]:
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        created_at = _Stored.of(earlier).created_at if earlier else now
        index = self._fields if op.index is None else op.index or []
        try:
            given = json.loads(json.dumps(dict(op.value or {})))
            value = _redacted(given, index, self._secrets)
        except (TypeError, ValueError, RecursionError) as error:
            raise InvalidArgument(f"The value is not JSON: {error}.", "BAD_VALUE") from None
        stored = _Stored(op.namespace, op.key, value, created_at, now, op.ttl, index)
        return stored.to_put(_searched_text(value, index, self._secrets))

    def _read(self, op: Op) -> Result:
        match op:
            case GetOp():
                datum = self.client.data.get(_id(op.namespace, op.key))
                return Item(**self._used(datum, op)) if datum else None
            case SearchOp():
                _check(op.filter)
                found = (each for each in self._candidates(op) if _passes(each[0], op.filter))
                page = list(islice(found, op.offset, op.offset + op.limit))
                return [SearchItem(**self._used(datum, op), score=score) for datum, score in page]
            case ListNamespacesOp():
                return self._namespaces(op)
            case PutOp():
                return None
        raise InvalidArgument(f"{type(op).__name__} is no operation of a store.", "BAD_VALUE")

    def _used(self, datum: Datum, op: GetOp | SearchOp) -> dict[str, Any]:
        stored = _Stored.of(datum)
        if op.refresh_ttl and stored.ttl is not None:
            with suppress(Conflict):  # It has just been written, which did the same.
                self.client.data.put(**stored.to_put(), if_version=datum.version)
        return stored.described()

    def _candidates(self, op: SearchOp) -> Iterator[tuple[Datum, float | None]]:
        """Those that the query finds, best first, and then the rest in the order first written."""
        scores: dict[str, float] = {}
        if op.query and op.query.strip():
            wanted = limits.BATCH_ITEMS if op.filter else max(op.offset + op.limit, 1)
            scores = self._scores(op.query, op.namespace_prefix, min(wanted, limits.BATCH_ITEMS))
            yield from (
                (each, scores[each.id]) for each in self.client.data.get_many(scores) if each
            )
        listed = self.client.data.list(prefix=_prefix(op.namespace_prefix))
        by_namespace: dict[str, list[Datum]] = {}
        for datum in sorted(listed, key=lambda datum: _Stored.of(datum).created_at):
            by_namespace.setdefault(datum.id.rpartition("/")[0], []).append(datum)
        for data in by_namespace.values():
            yield from ((datum, None) for datum in data if datum.id not in scores)

    def _scores(self, query: str, prefix: Sequence[str], limit: int) -> dict[str, float]:
        query, gives_up = query[: limits.QUERY_BYTES // 4], time.monotonic() + _EMBEDDING_SECONDS
        while True:
            hits = self.client.recall(query, limit, where=_scope(prefix), also=[], touch=False)
            if not hits.pending or time.monotonic() > gives_up:
                return {hit.memory.metadata["langgraph"]: hit.score for hit in hits}
            time.sleep(0.02)

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        every = {tuple(_Stored.of(each).namespace) for each in self.client.data.list(_prefix(()))}
        found = {
            labels[: op.max_depth]
            for labels in every
            if all(_matches(labels, condition) for condition in op.match_conditions or ())
        }
        return sorted(found)[op.offset : op.offset + op.limit]


def _part(label: str) -> str:
    """Short and plain, so that any label fits in an id and none is redacted in metadata."""
    if re.fullmatch(r"[\w-]{1,19}", label, re.ASCII):
        return label
    return f"~{hashlib.sha256(label.encode(errors='surrogatepass')).hexdigest()[:24]}"


def _prefix(labels: Sequence[str]) -> str:
    return "langgraph/" + "".join(f"{_part(label)}/" for label in labels)


def _id(labels: Sequence[str], key: str) -> str:
    return _prefix(labels) + _part(key)


def _scope(labels: Sequence[str]) -> dict[str, str]:
    return {"store": "langgraph"} | {f"label_{n}": _part(label) for n, label in enumerate(labels)}


def _redacted(value: Any, paths: Sequence[str], secrets: bool) -> Any:
    """The value, redacted where the paths make it searchable and as given elsewhere."""
    if not paths:
        return value
    everywhere = readable.redacted(value, secrets=secrets)
    if "$" in paths or everywhere == value:
        return everywhere
    # LangGraph says what text a path leads to, but not where that lies, so the leaves are numbered.
    numbers = count()
    numbered = readable.with_leaves(value, lambda _: f"@leaf{next(numbers)}@")
    found = "".join(text for path in paths for text in get_text_at_path(numbered, path))
    searched = set(map(int, re.findall(r"@leaf(\d+)@", found)))
    after = enumerate(leaf for _, leaf in readable.leaves(everywhere))

    def choose(given: Any) -> Any:
        number, leaf = next(after)
        return leaf if number in searched else given

    return readable.with_leaves(value, choose)


def _searched_text(value: Any, paths: Sequence[str], secrets: bool) -> str:
    """Without what has no words, or was kept although it looks like a secret, as an id may."""
    redactor, names = Redactor(secrets=secrets), (name for name, _ in readable.leaves(value))

    def shown(leaf: Any) -> Any:
        name = next(names)
        if not isinstance(leaf, str):
            return leaf
        is_id = readable.is_id(name, leaf)
        return (
            ""
            if readable.is_binary(name, leaf) or (is_id and redactor.text(leaf) != leaf)
            else leaf
        )

    words = readable.with_leaves(value, shown)
    strings = [leaf for _, leaf in readable.leaves(words) if isinstance(leaf, str)]
    found = (strings if path == "$" else get_text_at_path(words, path) for path in paths)
    return "\n".join(text for its in found for text in its if text).strip()[
        : limits.TEXT_BYTES // 4
    ]


def _matches(labels: tuple[str, ...], condition: MatchCondition) -> bool:
    path = condition.path
    part = labels if condition.match_type == "prefix" else labels[len(labels) - len(path) :]
    pairs = zip(path, part, strict=False)
    return len(labels) >= len(path) and all(wanted in ("*", label) for wanted, label in pairs)


def _passes(datum: Datum, conditions: Mapping[str, Any] | None) -> bool:
    value = _Stored.of(datum).value if conditions else {}
    return all(_agrees(value.get(name), wanted) for name, wanted in (conditions or {}).items())


def _agrees(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, list | tuple):
        return (
            isinstance(value, list)
            and len(value) == len(wanted)
            and all(map(_agrees, value, wanted))
        )
    if not isinstance(wanted, dict):
        return bool(value == wanted)
    if any(name.startswith("$") for name in wanted):
        return all(_holds(value, name, operand) for name, operand in wanted.items())
    return isinstance(value, dict) and all(_agrees(value.get(k), its) for k, its in wanted.items())


def _holds(value: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    number, bound = _number(value), _number(operand)
    if number is not None and bound is not None:
        return _OPERATORS[name](number, bound)
    # As LangGraph's SQL stores do, which puts ISO dates in order.
    return isinstance(value, str) and isinstance(operand, str) and _OPERATORS[name](value, operand)


def _number(value: Any) -> float | None:
    """As for `InMemoryStore`, a string of digits is one. Words such as "nan" are not."""
    if isinstance(value, int | float):
        return value
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


def _check(wanted: Any) -> None:
    """Refuse a filter that cannot match, whether or not there is an item to try it on."""
    if isinstance(wanted, list | tuple):
        for each in wanted:
            _check(each)
    elif isinstance(wanted, dict) and not any(name.startswith("$") for name in wanted):
        _check(list(wanted.values()))
    elif isinstance(wanted, dict):
        for name, operand in wanted.items():
            if name not in ("$eq", "$ne", *_OPERATORS):
                raise ValueError(f"A filter has no operator {name}.")
            if name in _OPERATORS and not isinstance(operand, str) and _number(operand) is None:
                raise ValueError(
                    f"{name} takes a number or a string, not {type(operand).__name__}. "
                    "Give a date as its isoformat()."
                )
