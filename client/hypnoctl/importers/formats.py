"""Finds the files under a path, and tells the format of each from its contents."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hypnoctl.importers import aidd, aqe, general, kgents, markdown, native, prisma, qq
from hypnoctl.importers.database import COMPANIONS, MAGIC, Database
from hypnoctl.importers.rows import TEXT_FIELDS, SourceRow, fold
from hypnoctl.importers.target import Item, Target
from hypnoctl.importers.text_files import SAMPLE_ROWS, Rows, TextFile, Unreadable

KNOWN = (
    "hypnod's own export; a transcript of Claude Code, Codex, Gemini CLI or OpenCode; ChatGPT's "
    "and Claude's conversations.json; "
    "agentic-qe; QQ; kgents; Prisma reflection tables; aidd; the MCP memory "
    "server's memory.jsonl; Markdown notes; and JSONL, JSON or CSV with a field named "
    "text, content "
    "or memory, such as mem0's"
)

_NOT_ENTERED = {".git", "node_modules", ".venv", "__pycache__"}
_DATABASES = (
    ("aidd", aidd.recognises, aidd.read),
    ("prisma", prisma.recognises, prisma.read),
    ("kgents", kgents.recognises, kgents.read),
    ("agentic-qe", aqe.recognises, aqe.read),
)


class Source(NamedTuple):
    format: str
    read: Callable[[Target], Iterator[Item]]
    # The share of it that is done, given how many rows have been read.
    progress: Callable[[int], float]
    encoding: str | None = None


def files_under(path: Path) -> list[Path]:
    """List the files to import, Markdown last: QQ's other copy of its notes has times and ids."""
    if not path.is_dir():
        return [path]
    found = []
    for folder, folders, names in os.walk(path, onerror=_raise):
        folders[:] = set(folders) - _NOT_ENTERED
        found += [Path(folder, name) for name in names if not name.endswith(COMPANIONS)]
    files = filter(Path.is_file, found)
    return sorted(files, key=lambda file: (file.suffix.lower() in markdown.SUFFIXES, file))


def _raise(error: OSError) -> None:
    raise error


def identify(path: Path, stack: ExitStack, encoding: str | None = None) -> Source | None:
    with path.open("rb") as opened:
        is_database = opened.read(len(MAGIC)) == MAGIC
    if is_database:
        return _database(Database(path, stack, encoding))
    return _text(TextFile(path, encoding))


def _database(database: Database) -> Source | None:
    if database.has("memory_versions") and database.has("migrations"):
        raise Unreadable("It is hypnod's own database. Use `hypnod restore`, or export from it.")
    rows = sum(database.tables.values()) or 1
    for name, recognises, read in _DATABASES:
        if recognises(database):
            return Source(name, partial(read, database), lambda done: done / rows)
    return None


def _text(file: TextFile) -> Source | None:
    size, start = file.path.stat().st_size or 1, file.start()
    source = partial(Source, progress=lambda _: file.progress / size, encoding=file.encoding)
    if re.match("([^\0]\0){4}|(\0[^\0]){4}", start):
        raise Unreadable("It looks like UTF-16 without a byte-order mark. Pass --encoding.")
    if "\0" in start and re.search("[\1-\x08\x0e-\x1a]", start):
        return None  # Not text.
    if re.match(rf'(```.*)?\s*\{{.*"{native.MARK}"', start):
        return source("hypnod", partial(native.read, file))
    is_markdown = markdown.recognises(file)
    is_named_so = file.path.suffix.lower() in markdown.SUFFIXES
    rows = None if is_named_so else file.reader(may_be_prose=is_markdown)
    if rows and (found := _by_fields(file.path, rows)):
        return source(*found)
    return source("markdown", partial(markdown.read, file)) if is_markdown else None


def _by_fields(
    path: Path, rows: Callable[[], Rows]
) -> tuple[str, Callable[[Target], Iterator[Item]]] | None:
    sample = [fields for _, fields in islice(rows(), SAMPLE_ROWS) if isinstance(fields, dict)]
    shapes = [set(map(fold, fields)) for fields in sample]

    def has(*names: str) -> bool:
        return any(shape >= set(map(fold, names)) for shape in shapes)

    if has("note_id", "content"):
        return "qq-mongodb", lambda target: qq.read_notes(rows(), target)
    if any(SourceRow(each).text("_type").lower() in ("node", "relationship") for each in sample):
        return "qq-neo4j", partial(qq.read_graph, rows)
    if has("id", "content", "causal_parent") or has("id", "_deleted"):
        return "kgents", partial(kgents.read_log, path, rows)
    if has("type", "name", "entityType") or has("type", "relationType"):
        return "mcp-memory", partial(general.read_mcp, rows)
    roles = {SourceRow(each).text("role").lower() for each in sample}
    if has("role", "content") and not has("id") and roles & {"user", "assistant"}:
        return "qq-history", lambda target: qq.read_history(path, rows(), target)
    if any(map(has, TEXT_FIELDS)):
        return "texts", partial(general.read_texts, path, rows)
    for kind, title in aidd.TITLES.items():
        fields = (title, "id", "fix") if kind == "mistake" else (title, "id")
        if has(*fields) or (not sample and path.stem == f"{kind}s"):
            return "aidd", partial(_aidd_json, kind, rows)
    # It has no rows, or only bad ones, and then that is the thing to say.
    return None if sample else ("texts", partial(general.read_texts, path, rows))


def _aidd_json(kind: str, rows: Callable[[], Rows], target: Target) -> Iterator[Item]:
    return aidd.read_json(kind, rows(), target)
