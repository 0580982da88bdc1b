"""Notes in Markdown: QQ's notes.md and core.md, an AGENTS.md, or any other."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from hypnoctl.importers import qq, times
from hypnoctl.importers.rows import SourceRow
from hypnoctl.importers.target import Item, Record, Target
from hypnoctl.importers.text_files import TextFile, Unreadable
from hypnod._contract.redaction import REDACTED, Redactor

SUFFIXES = (".md", ".markdown", ".mdc")

# Put after a document, to see whether a private block runs to its end.
_END = "(end of the document)"
_UPDATED = re.compile(r"[*_]*last\supdated[*_]*:[*_]*\s*(.*?)[*_ ]*", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n|[ \t-].*\n){1,100}?---\n")
_MARKER = re.compile(r"\s*(?:[-+*]|\d+[.)])(?:\s+|$)")
_PASTED_SPACE = re.compile(r"^( *(?:#+|[-+*]|\d+[.)]))\xa0", re.MULTILINE)
_HEADING_OR_ITEM = re.compile(r"^(#{1,6}|[-+*]|\d+[.)]) +\S", re.MULTILINE)


def recognises(file: TextFile) -> bool:
    """Tell whether a file is Markdown. Other suffixes are not tried: scripts have # lines too."""
    suffix = file.path.suffix.lower()
    return suffix in SUFFIXES or (
        suffix in ("", ".txt") and bool(_HEADING_OR_ITEM.search(file.start()))
    )


def read(file: TextFile, target: Target) -> Iterator[Item]:
    document = file.whole()
    # Before it is split, since a private block may span any number of notes.
    public = _public(f"{document}\n\n{_END}")
    is_closed, public = public.endswith(_END), public.removesuffix(_END)
    notes = [each for each in _notes(public) if each[2].replace(REDACTED, "").strip()]
    # A note's id goes by how it is written, so that it does not depend on what is redacted.
    written = defaultdict(list)
    for _, section, text in _notes(document) if REDACTED in public else ():
        written[_public(section), _public(text)].append((section, text))
    updated = None
    for each in notes[:2]:
        if found := _UPDATED.fullmatch(each[2]):
            with suppress(ValueError):  # Then it stays a note like any other.
                updated = times.microseconds(found[1], local=True, order=target.date_order)
                notes.remove(each)
    name = file.path.name.lower()
    is_qq = name != "core.md" and (name == "notes.md" or updated is not None)
    known = target.notes.get(qq.MONGO, {})
    seen: Counter[str] = Counter()

    def note(row: SourceRow) -> Iterator[Record]:
        """A note has no id but its text. Written twice, it is two notes."""
        text = row.required("text")
        shown = row.peek("section"), text
        section, as_written = written[shown].pop() if written.get(shown) else shown
        id = known.get(as_written) or qq.id_of(as_written)
        id = id if is_qq else f"{section}/{id}"
        seen[id] += 1
        if is_qq:
            target.notes.setdefault(qq.MARKDOWN, {})[text] = id
        yield {
            "record": "memory",
            "id": qq.note_id(target, id, seen[id]) if is_qq else target.id(name, id, seen[id]),
            "text": text,
            "section": row.text("section"),
            "at": updated or _modified(file.path),
            "cherished": name == "core.md",
            "mergeable": True,
        }

    # The newest stand first, and hypnod lists first what it got last.
    rows = (
        (f"line {line}", {"section": section, "text": text})
        for line, section, text in reversed(notes)
    )
    yield from target.convert("notes", rows, note)
    if not is_closed:
        raise Unreadable("A <private> tag is never closed, so all that follows it was left out.")


def _public(text: str) -> str:
    """Redact the private parts only. The daemon redacts secrets, as it is configured to."""
    return Redactor(secrets=False).text(text)


def _modified(path: Path) -> int:
    return path.stat().st_mtime_ns // 1000


def _notes(document: str) -> Iterator[tuple[int, str, str]]:
    """Each item or paragraph, with its line and section. An item keeps what is nested in it."""
    document = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), document)
    document = _PASTED_SPACE.sub(r"\1 ", document)
    lines, section = document.split("\n"), "Notes"
    document = document.replace(f"{REDACTED}:", f"{REDACTED} :")  # Or it would define a link.
    for block in SyntaxTreeNode(MarkdownIt().disable("inline").parse(document)).children:
        if block.type == "heading":
            title = " ".join(_without_comments(block.children[0].content).split())
            section = title[:120] or section
            continue
        for node in block.children if block.type.endswith("_list") else [block]:
            start, end = node.map or (0, 0)
            first, *rest = lines[start:end]
            marker = _MARKER.match(first) if node.type == "list_item" else None
            width = marker.end() if marker else 0
            rest = [line[min(width, len(line) - len(line.lstrip())) :] for line in rest]
            text = "\n".join((first[width:], *rest))
            text = text if node.type == "fence" else _without_comments(text)
            text = "\n".join(line.rstrip() for line in text.split("\n")).strip()
            if text and node.type != "hr":
                yield start + 1, section, text


def _without_comments(text: str) -> str:
    """Remove HTML comments, except those that are quoted as code."""
    return re.sub(
        r"(`[^`\n]*`)|<!--(?:(?!<!--).)*?-->", lambda found: found[1] or "", text, flags=re.DOTALL
    )
