"""How a method becomes a tool: its schema, its annotations and the check of its arguments."""

from __future__ import annotations

import contextlib
import inspect
import json
import math
from collections.abc import Callable, Mapping
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

F = TypeVar("F", bound=Callable[..., str])
Json = dict[str, Any]

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_EXPECTED = {
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list of strings",
}


class Refusal(Exception):
    """A call that cannot be carried out. The model is shown the message."""


def _annotating(**hints: bool) -> Callable[[F], F]:
    def annotate(method: F) -> F:
        vars(method)["hints"] = hints | {"openWorldHint": False}
        return method

    return annotate


def reads(method: F) -> F:
    """Declare a tool that changes nothing."""
    return _annotating(readOnlyHint=True)(method)


def adds(method: F) -> F:
    """Declare a tool that writes, and loses nothing that was stored."""
    return _annotating(readOnlyHint=False, destructiveHint=False)(method)


def alters(method: F) -> F:
    """Declare a tool that overwrites or hides what was stored."""
    return _annotating(readOnlyHint=False, destructiveHint=True)(method)


class Tool:
    """A method marked with `reads`, `adds` or `alters`. Its docstring is what the model reads."""

    def __init__(self, method: Callable[..., str]) -> None:
        self.name = method.__name__
        self._method = method
        _, *parameters = inspect.signature(method, eval_str=True).parameters.values()
        self._schemas = {each.name: _schema(each.annotation) for each in parameters}
        self._required = [each.name for each in parameters if each.default is each.empty]
        for each in parameters:
            if each.default and each.default is not each.empty:
                self._schemas[each.name]["default"] = each.default

    def described(self) -> Json:
        """Return the tool's entry in `tools/list`."""
        schema = {"type": "object", "properties": self._schemas}
        return {
            "name": self.name,
            "description": " ".join((self._method.__doc__ or "").split()),
            "inputSchema": schema | ({"required": self._required} if self._required else {}),
            "annotations": vars(self._method)["hints"],
        }

    def checked(self, arguments: Mapping[str, Any]) -> Json:
        """Return the arguments as the method takes them. Null counts as left out."""
        given = {name: value for name, value in arguments.items() if value is not None}
        if unknown := [repr(name) for name in given if name not in self._schemas]:
            raise Refusal(
                f"{self.name} has no argument {' or '.join(unknown)}. "
                f"It takes {', '.join(self._schemas) or 'none'}."
            )
        if missing := [repr(name) for name in self._required if name not in given]:
            raise Refusal(f"{self.name} needs the argument {' and '.join(missing)}.")
        return {name: _value(name, value, self._schemas[name]) for name, value in given.items()}


def _schema(hint: Any) -> Json:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (UnionType, Union):  # `X | None`. Some models' APIs refuse a union of types.
        return _schema(parts[0])
    if origin is Literal:
        return {"type": "string", "enum": list(parts)}
    if origin is tuple:
        return {"type": "array", "items": _schema(parts[0])}
    return {"type": _TYPES[hint]}


def _value(name: str, value: Any, schema: Json) -> Any:
    wanted = schema["type"]
    if isinstance(value, str) and wanted != "string":
        # Models often quote a number, or a whole list.
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value.lower() if wanted == "boolean" else value)
    if "enum" in schema and value not in schema["enum"]:
        raise Refusal(f"{name} must be one of {', '.join(schema['enum'])}.")
    match wanted, value:
        case ("string", str()) | ("boolean", bool()):
            return value
        case "boolean", 0 | 1:
            return bool(value)
        case "array", list() if all(isinstance(each, str) for each in value):
            return tuple(value)
        case "integer" | "number", int() if not isinstance(value, bool):
            return value
        case "integer", float() if value.is_integer():
            return int(value)
        case "number", float() if math.isfinite(value):
            return value
    raise Refusal(f"{name} must be {_EXPECTED[wanted]}.")
