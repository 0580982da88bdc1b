"""Reads JSON that may have comments and trailing commas, and rewrites only what changes in it."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[]}}])")
_TOKEN = re.compile(r"[^\s,:]")
_parse_at = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    """An entry of an object or an array, and where it stands in the text."""

    key: Any
    value: Any
    start: int
    value_start: int
    end: int


def loads(text: str) -> Any:
    return json.loads(_plain(text) if _without(_COMMENT, text).strip() else "{}")


def rewritten(text: str, value: Any) -> str:
    """Return `text` with the least change that makes it say `value`."""
    if not _plain(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    plain = _plain(text)
    text = _update(text, len(plain) - len(plain.lstrip()), value)
    if loads(text) != value:
        raise ValueError("a key stands twice in one object")
    return text


def _without(pattern: re.Pattern[str], text: str) -> str:
    """Blank out what matches outside strings, so that all else keeps its position."""
    return pattern.sub(lambda found: found[1] or re.sub(r".", " ", found[0]), text)


def _plain(text: str) -> str:
    return _without(_TRAILING_COMMA, _without(_COMMENT, text))


def _members(text: str, start: int) -> tuple[list[_Member], int]:
    """Return the members of the object or array at `start`, and where its closing bracket is."""

    def skip(position: int) -> int:
        return next(_TOKEN.finditer(plain, position)).start()

    plain, members = _plain(text), list[_Member]()
    at = skip(start + 1)
    while plain[at] not in "]}":
        key, value_start = len(members), at
        if plain[start] == "{":
            key, key_end = _parse_at(plain, at)
            value_start = skip(key_end)
        value, end = _parse_at(plain, value_start)
        members.append(_Member(key, value, at, value_start, end))
        at = skip(end)
    return members, at


def _update(text: str, start: int, new: Any) -> str:
    old, end = _parse_at(_plain(text), start)
    if type(old) is not type(new) or not isinstance(new, dict | list):
        return text[:start] + _shown(new, text, _indent_at(text, start)) + text[end:]
    members, _ = _members(text, start)
    if isinstance(new, dict):
        wanted, gone = new, [n for n, each in enumerate(members) if each.key not in new]
    else:
        wanted, surplus = dict(enumerate(new)), max(len(old) - len(new), 0)
        gone = sorted(sorted(range(len(old)), key=lambda n: old[n] in new)[:surplus])
    for index in reversed(gone):
        text = _delete(text, start, index)
    members, _ = _members(text, start)
    for each in reversed(members):  # From the end, so that earlier positions stay true.
        if each.value != wanted[each.key]:
            text = _update(text, each.value_start, wanted[each.key])
    present = {each.key for each in members}
    for key, value in wanted.items():
        if key not in present:
            text = _append(text, start, key, value)
    return text


def _delete(text: str, start: int, index: int) -> str:
    members, close = _members(text, start)
    member, bare = members[index], _without(_COMMENT, text)
    following = members[index + 1].start if index + 1 < len(members) else close
    comma = bare.find(",", member.end, following)
    if comma < 0 and index:
        comma = bare.find(",", members[index - 1].end, member.start)
    before, after = text[: member.start], text[member.end :]
    if comma >= member.end:
        after = text[member.end : comma] + text[comma + 1 :]
    elif comma >= 0:
        before = text[:comma] + text[comma + 1 : member.start]
    if len(before.rstrip()) == start + 1 and after.lstrip()[0] in "]}":
        return before.rstrip() + after.lstrip()
    # The line's end must stay if it closes a comment that would otherwise swallow what follows.
    is_needed = "//" in before.rstrip().rpartition("\n")[2] and after.partition("\n")[0].strip()
    return (before if is_needed else before.rstrip()) + after


def _append(text: str, start: int, key: str | int, value: Any) -> str:
    members, close = _members(text, start)
    outer = _indent_at(text, start)
    indent = outer + _step(text)
    label = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
    entry = f"\n{indent}{label}{_shown(value, text, indent)}"
    before = text[:close].rstrip()
    after = text[len(before) :]
    if not members:
        return before + entry + (after if close > len(before) else f"\n{outer}{after}")
    last = members[-1].end
    if "," in _without(_COMMENT, text)[last:close]:
        return f"{before}{entry},{after}"
    return f"{before[:last]},{before[last:]}{entry}{after}"


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str) -> str:
    found = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return found[0] if found else "  "


def _shown(value: Any, text: str, indent: str) -> str:
    return json.dumps(value, indent=_step(text), ensure_ascii=False).replace("\n", f"\n{indent}")
