"""hypnod's own export: how it is framed, and how it is read. docs/export.md has the format."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from hypnoctl.importers.rows import BadRow
from hypnoctl.importers.target import Counts, Item, Target, encode
from hypnoctl.importers.text_files import TextFile, Unreadable, decode_line
from hypnod import __version__

VERSION = 1
MARK = "hypnod_export"

_RECORD = re.compile(r'\{"record": ?"(\w+)"')
_GENERATED_ID = re.compile(r"\b[0-9a-f]{24}\b")
# The records that are known by a generated id, and those whose ids must stay.
_UNIQUE = ("memory", "proposal", "entity", "experience", "plan", "workflow")
_USERS = ("datum", "session", "imported")
_SAMPLES = 50
# What users wrote, in which anything that looks like an id must stay as it is.
_WORDS = ("text", "content", "key", "name", "aliases", "error", "signature", "state", "action")


def header(namespaces: list[str]) -> bytes:
    return encode({MARK: VERSION, "hypnod": __version__, "namespaces": len(namespaces)}) + b"\n"


def start_of(namespace: str) -> bytes:
    return encode({"namespace": namespace}) + b"\n"


def footer(records: int) -> bytes:
    return encode({"end": records}) + b"\n"


def read(file: TextFile, target: Target) -> Iterator[Item]:
    namespace, has_ended, is_single = target.namespace, False, True
    rename: Callable[[Any], Any] | None = None
    records = 0
    with closing(Counts()) as users_ids:
        for number, line in enumerate(file.lines(), 1):
            place = f"line {number}"
            # Most lines go to the daemon unparsed, since it has to parse them anyway.
            if (found := _RECORD.match(line)) and not rename and line.isascii():
                records += 1
                yield Item(found[1], place, [line.rstrip().encode()], namespace=namespace)
                continue
            if not line.strip():
                continue
            fields = decode_line(line)
            records += not isinstance(fields, dict) or "record" in fields
            if not isinstance(fields, dict):
                reason = str(fields) if isinstance(fields, BadRow) else "It is not a JSON object."
                yield Item("unreadable", place, [], reason, is_bad=True)
            elif "record" in fields:
                yield from _record(rename(fields) if rename else fields, place, namespace)
            elif MARK in fields:
                if fields[MARK] != VERSION:
                    raise Unreadable(f"Its format is version {fields[MARK]}. Upgrade hypnod.")
                has_ended, is_single = False, fields.get("namespaces", 1) in (0, 1)
            elif isinstance(source := fields.get("namespace"), str):
                namespace = target.namespace if target.is_chosen and is_single else source
                rename = _renaming(file, target, users_ids) if namespace != source else None
            elif "end" in fields:
                if fields["end"] != records:
                    raise Unreadable(
                        f"It had {fields['end']} records when it was written, and now {records}. "
                        "Those were imported."
                    )
                has_ended, records = True, 0
            else:
                yield Item("unreadable", place, [], "It has no field `record`.", is_bad=True)
    if not has_ended:
        raise Unreadable("It is cut short: its last line is missing. What it has was imported.")


def _record(fields: dict[str, Any], place: str, namespace: str) -> Iterator[Item]:
    table = str(fields["record"])[:50]
    try:
        item = Item(table, place, [encode(fields)], namespace=namespace)
    except BadRow as error:
        item = Item(table, place, [], str(error), is_bad=True)
    yield item


def _renaming(file: TextFile, target: Target, users_ids: Counts) -> Callable[[Any], Any] | None:
    """Return what renames generated ids, if a copy would otherwise clash with its original."""
    samples: list[dict[str, Any]] = []
    for line in file.lines():
        sort = found[1] if (found := _RECORD.match(line)) else ""
        is_sample = sort in _UNIQUE and len(samples) < _SAMPLES and len(line) < 100_000
        if (is_sample or sort in _USERS) and isinstance(fields := decode_line(line), dict):
            if is_sample:
                samples.append(fields)
            else:
                users_ids.add(str(fields.get("id") or fields.get("source")))

    def other(found: re.Match[str]) -> str:
        return found[0] if users_ids.of(found[0]) else found[0][:11] + target.id(found[0])[:13]

    def rename(value: Any) -> Any:
        if isinstance(value, dict):
            is_proposal = value.get("record") == "proposal"
            return {
                name: its if name in _WORDS and not is_proposal else rename(its)
                for name, its in value.items()
            }
        if isinstance(value, list):
            return [rename(each) for each in value]
        return _GENERATED_ID.sub(other, value) if isinstance(value, str) else value

    holders = target.holders_of(list(map(encode, samples)))
    if target.namespace in holders:
        return None
    was_renamed = target.namespace in target.holders_of([encode(rename(each)) for each in samples])
    return rename if holders or was_renamed else None
