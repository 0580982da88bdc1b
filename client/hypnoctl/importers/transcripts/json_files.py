"""Reads JSON a value at a time, and picks fields out of it whatever shape it turns out to have."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from hypnoctl.importers.rows import BadRow
from hypnoctl.importers.target import Item
from hypnoctl.importers.text_files import Unreadable, decode_line
from hypnoctl.importers.transcripts.transcript import Reading
from hypnod._contract import limits

Fields = dict[str, Any]

_CHUNK, _LARGEST = limits.MIB, 256 * limits.MIB
_TOO_LARGE = "It has a line or a conversation over the limit of 256 MiB."
_BETWEEN = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)
# A value that was cut off fails within this many characters of the cut, unless it is a string.
_TOKEN = 16


def opened(path: Path, encoding: str | None) -> TextIO:
    """Programs write these files in UTF-8, so a torn character is no sign of another encoding."""
    with path.open("rb") as file:
        is_wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return path.open(encoding=encoding or ("utf-16" if is_wide else "utf-8"), errors="replace")


def lines(reading: Reading) -> Iterator[Fields]:
    """Yield the objects of a JSON Lines file, and report the lines that are something else."""
    size = reading.path.stat().st_size or 1
    with opened(reading.path, reading.encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(_LARGEST), ""), 1):
            if len(line) == _LARGEST:
                raise Unreadable(_TOO_LARGE)
            if not line.strip("\ufeff \t\n"):
                continue
            if isinstance(value := decode_line(line), dict):
                yield value
            elif not line.endswith("\n"):  # The agent may be writing it just now.
                reading.report(Item("lines", f"line {number}", [], "the last line is unfinished"))
            else:
                reason = str(value) if isinstance(value, BadRow) else "It is not a JSON object."
                reading.bad("lines", f"line {number}", reason)
            if number % 1000 == 0:
                reading.progress(file.buffer.tell() / size)


def items(reading: Reading) -> Iterator[Any]:
    """Yield the items of a JSON array, or else the file's values, holding one at a time."""
    size = reading.path.stat().st_size or 1
    with opened(reading.path, reading.encoding) as file:
        text = file.read(_CHUNK).lstrip("\ufeff \t\n")
        is_array = text.startswith("[")
        position, count = int(is_array), 0
        while True:
            position = _BETWEEN.match(text, position).end()  # type: ignore[union-attr]
            if is_array and text.startswith("]", position):
                return
            try:
                value, position = _DECODER.raw_decode(text, position)
            except json.JSONDecodeError as error:
                if error.pos < len(text) - _TOKEN and not error.msg.startswith("Unterminated"):
                    raise Unreadable(f"Item {count + 1} is not valid JSON: {error.msg}.") from None
                if len(text := text[position:]) > _LARGEST:
                    raise Unreadable(_TOO_LARGE) from None
                if more := file.read(max(_CHUNK, len(text))):
                    text, position = text + more, 0
                    continue
                if text or is_array:
                    raise Unreadable(f"It is cut short in item {count + 1}.") from None
                return
            except (ValueError, RecursionError):
                raise Unreadable("It is nested too deeply, or has too long a number.") from None
            count += 1
            reading.progress(file.buffer.tell() / size)
            yield value


def get(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def string(value: Any, *path: str) -> str:
    return found if isinstance(found := get(value, *path), str) else ""


def array(value: Any, *path: str) -> list[Any]:
    return found if isinstance(found := get(value, *path), list) else []


def text_of(content: Any) -> str:
    """Return a message's words: its content if that is a string, or else its blocks of text."""
    blocks = content if isinstance(content, list) else [content]
    texts = (
        block if isinstance(block, str) else string(block, "text")
        for block in blocks
        if get(block, "type") in (None, "text", "input_text", "output_text")
        and not get(block, "thought")
    )
    return "\n".join(filter(None, texts))
