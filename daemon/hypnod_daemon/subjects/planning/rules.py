"""What conditions and effects mean. The search process imports this, so it stays light."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypeGuard

CEILING = 100

ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}
CONDITIONS = ("eq", "ne", *ORDERINGS, "contains", "exists", "in")
RISES, FALLS = ("increase", "increment"), ("decrease", "decrement")
EFFECTS = ("set", *RISES, *FALLS, "add", "remove")

Path = tuple[str, ...]


class Clause(NamedTuple):
    """One condition or one effect. A path that leads nowhere has the value None."""

    path: Path
    operator: str
    operand: Any


def clauses(what: str, given: dict[str, Any], operators: tuple[str, ...]) -> list[Clause]:
    """Read `{"a.b": {"gte": 1}}`. A bare value takes the first operator. Raises ValueError."""
    found = []
    for path, written in given.items():
        if not all(path.split(".")) or path.count(".") >= 16:
            raise ValueError(f"{what} has {path!r}, which is not a dotted path of up to 16 names")
        if written == {}:
            raise ValueError(f"{what} has no operator for {path!r}")
        for name, operand in (
            written.items() if isinstance(written, dict) else [(operators[0], written)]
        ):
            if name not in operators:
                raise ValueError(
                    f"{what} has {name!r} for {path!r}; use one of {' '.join(operators)}"
                )
            if wanted := _unmet(name, operand):
                raise ValueError(f"{what} has {name} on {path!r}, which takes {wanted}")
            found.append(Clause(tuple(path.split(".")), name, operand))
    return found


def _unmet(name: str, operand: Any) -> str | None:
    if name in ORDERINGS and not is_number(operand):
        return "a number"
    if name in RISES + FALLS and not (is_number(operand) and 0 <= operand <= 1e15):
        return "a number from 0 to 10^15"
    if name == "exists" and not isinstance(operand, bool):
        return "true or false"
    return "a list" if name == "in" and not isinstance(operand, list) else None


def nested(state: dict[str, Any]) -> Any:
    """A state may be written with dotted keys too."""
    whole: Any = {}
    for key, value in sorted(state.items()):
        whole = _with(whole, tuple(key.split(".", 16)), value)
    return whole


def is_number(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def at(value: Any, path: Path) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def holds(state: Any, condition: Clause) -> bool:
    path, name, operand = condition
    value = at(state, path)
    if name in ORDERINGS:
        return is_number(value) and ORDERINGS[name](value, operand)
    if name == "contains":
        if isinstance(value, str):
            return isinstance(operand, str) and operand in value
        return isinstance(value, list) and _among(operand, value)
    if name == "exists":
        return (value is not None) is operand
    return _among(value, operand) if name == "in" else _among(value, [operand]) == (name == "eq")


def applied(state: Any, effect: Clause) -> Any:
    """A new state. A bound stops a value that moves towards it, and pulls none back."""
    path, name, operand = effect
    value = at(state, path)
    number = value if is_number(value) else 0
    items = value if isinstance(value, list) else []
    if name == "increase":
        value = max(number, min(number + operand, CEILING))
    elif name == "increment":
        value = number + operand
    elif name in FALLS:
        value = min(number, max(number - operand, 0))
    elif name == "add":
        value = items if _among(operand, items) else [*items, operand]
    elif name == "remove":
        value = [item for item in items if not _among(item, [operand])]
    else:
        value = operand
    if name in RISES + FALLS:
        value = round(value, 9)  # Or ten times 0.1 would fall short of 1.
    return _with(state, path, value)


def _with(whole: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    parts = whole if isinstance(whole, dict) else {}
    return {**parts, path[0]: _with(parts.get(path[0]), path[1:], value)}


def _among(value: Any, items: list[Any]) -> bool:
    """Whether a value is in a list, comparing as JSON does, where true is not 1."""
    return any(
        item == value and isinstance(item, bool) == isinstance(value, bool) for item in items
    )
