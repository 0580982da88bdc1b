"""What stays the same when the same fault happens again.

Signatures are stored. A change to these rules, or to which lines are picked, needs a migration
that signs each lesson's `error` again.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass

from hypnod._contract.errors import InvalidArgument
from hypnod_daemon.subjects.lessons.excerpt import excerpt_of
from hypnod_daemon.subjects.lessons.lines import TIME

_KEPT_CHARACTERS = 2000

_SEGMENT = r"""[^\s/\\'"`‘’“”:;,()<>\[\]{}|]"""
_FILE = rf"(?:[A-Za-z]:|node:|file:)?(?:{_SEGMENT}|[/\\])*\.[A-Za-z]\w{{0,5}}"
_UNITS = (
    r"[nuµm]?s|m|h|secs?|(?:milli|micro|nano)?seconds?|min(?:ute)?s?|hours?|[kKMGT]i?[Bb]|bytes?"
)
# Digits are part of the fault after one of these, however many there are.
_CODE = re.compile(
    r"(?i)(?:code|status|errno|error|exit|signal|returned|sqlstate|version|line)\W{1,3}-?$|[=<>]=$"
)
_SOURCE_FILES = "py|[cm]?[jt]sx?|c|cc|cpp|rs|go|java|kt|cs|rb|pl|php|lua|tcl|awk|sh|swift|o"
_IS_A_FOLDER = re.compile(
    r"(?i)(?:\b(?:in|at|from|under|inside|of"
    r"|(?<!create )(?<!remove )directory|folder|path|location|cwd:?) |\()\W?$"
)


def _path(found: re.Match[str]) -> str:
    """What a signature keeps of a path: its last part, unless that is itself a folder."""
    *folders, name = re.split(r"[/\\]", found[0].rstrip("."))
    has_extension = re.search(r"\.[A-Za-z]\w*$", name)
    is_rooted = bool(folders) and re.fullmatch(r"\.{0,2}|~|\w+:", folders[0])
    if not is_rooted and (not has_extension or name.endswith((".h", ".hpp"))):
        return found[0]  # A name such as @babel/core, origin/main or openssl/ssl.h.
    if folders and name.startswith(("index.", "__init__.", "mod.")):
        return f"{folders[-1]}/{name}"  # Such a file is known by its folder.
    before = found.string[max(found.start() - 20, 0) : found.start()]
    return re.sub(r"\d{3,}", "#", name) if has_extension or not _IS_A_FOLDER.search(before) else ""


def _address(found: re.Match[str]) -> str:
    """A URL without its query and ids."""
    return re.sub(r"(?<=/)\d+\b", "#", found[0].partition("?")[0])


def _long_number(found: re.Match[str]) -> str:
    before = found.string[max(found.start() - 14, 0) : found.start()]
    is_port = (
        before.lower().endswith((":", "port ", "port: ", "port=")) and int(found[0][:9]) < 32768
    )
    return found[0] if is_port or _CODE.search(before) else "#"


_PLACE = r"(?::\d+)+|\(\d+(?:,\d+)?\)|:\[\d+,\d+\]|'?,? (?:on )?line \d+"
_PATH = rf"{_SEGMENT}*(?:[/\\]+{_SEGMENT}+)+/?"
_POSITIONS = "lines?|col(?:umn)?|char(?:acter)?|pos(?:ition)?|offset|row|byte|index|len(?:gth)?"
_COUNTED = "error|warning|time|file|test|item|attempt|retr(?:y|ie)|row"

# In order. Each removes one thing that varies.
_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    ('[‘’“”`"]', "'"),
    (TIME, "#"),
    # Where it happened, at the start of a line: in a source file, a script or a process.
    (r"^(?:E|>|\|[ -]*\^+) +", ""),
    (rf"^(?:\S+: )?{_FILE}(?::\d+)*:\(\.\S+\): ", ""),
    (rf"^(?:{_SEGMENT}+: (?=\S+:\d))?{_FILE}(?::\d+)+(?::in '[^']*')?(?::| -)? ", ""),
    (r"^.*: (?=Assertion ')", ""),
    (r"^(?:\S+: ){1,2}(?:line )?\d+: +(?:\d+ ([A-Z]\w+(?: [a-z]+)*).*)?", r"\1"),
    (r"^(\w+)\[\d+\]:", r"\1:"),
    (r"(?i)\b(thread|goroutine|process) (?:'[^']*'(?: \(\d+\))?|\d+)", r"\1"),
    # Where it happened, anywhere else.
    (rf"(?<![^\s'(\[])(?:{_FILE}|\(eval \d+\)|-e)(?:{_PLACE})", ""),
    (r",? \(?(?:needed|required|referenced|imported|called) (?:by|from) \S+", ""),
    # Temporary names, then folders and files.
    (r"\b(?:tmp[\w.-]?(?=\w*[\d_A-Z]|[a-z]{8}\b)\w{6,12}|cc\w{6}(?=\.\w))\b", "#"),
    (r"\b(?:https?|wss?|ftp)://[^\s'<>)]+", _address),
    (rf"(?<![\w.@/\\-])(?<!:(?=//))(?:file://|[A-Za-z]:)?{_PATH}", _path),
    (rf"(\b(?:from|in|by|at|of) '?|\()[\w.-]+\.(?:{_SOURCE_FILES})\b(?![.-]\w)", r"\1#"),
    # Ids, hashes and addresses. A Windows status code only looks like one.
    (r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "#"),
    (r"\b0x(?![8C]0[0-9A-F]{6}\b)[0-9a-fA-F]+\b|(?<=@)[0-9a-f]{6,8}\b", "#"),
    (r"(?<![A-Za-z0-9])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}\b|\b[0-9A-F]{12,}\b", "#"),
    (r"\b\d{1,3}(?:\.\d{1,3}){3}\b", "#"),
    # Positions, durations, sizes and counts.
    (rf"(?i)\b({_POSITIONS}|size|[pt]id|fd|attempt|retry)(\W{{1,3}}| is )\d+(?:[-/]\d+)?", r"\1 #"),
    (rf"(?<![\w.])(?:\d+(?:\.\d+)? ?(?:{_UNITS}))+\b", "#"),
    (r"(?<![\w.])\d+(?:\.\d{3,}(?:e-?\d+)?(?![\w.])|(?:\.\d+)?%)", "#"),
    (rf"(?i)\b\d+ (?:previous |more )?(?:{_COUNTED})s?\b", "#"),
    (r"^\d+:\d+ |^\d+[.)] |(?<=^not ok )\d+", ""),
    (r"(?<![\w.-])\d{4,}(?!\w|\.\d)", _long_number),
]
_COMPILED = [(re.compile(pattern), replacement) for pattern, replacement in _RULES]

_ERROR_TYPE = re.compile(
    r"\b[A-Z]\w*(?:Error|Exception)\b|(?<=\[)E\d{3,4}(?=\])|\b(?:TS|CS)\d{4}\b|\bE(?!RR)[A-Z]{4,}\b"
)


@dataclass(frozen=True)
class Failure:
    """An error's excerpt, with the signature by which its repeats are recognized."""

    # The lines that tell of it, as they were.
    error: str
    signature: str
    digest: bytes
    # Such as KeyError or ENOENT; '' if the output names none.
    error_type: str

    @classmethod
    def of(cls, output: str) -> Failure:
        if not (excerpt := excerpt_of(output)):
            raise InvalidArgument("error is empty. Give the tool's output.", "MISSING_FIELD")
        lines = list(dict.fromkeys(_steady(line) or line for line in excerpt))
        # Sorted, since parallel jobs report in any order.
        digest = hashlib.sha256("\n".join(sorted(lines)).encode()).digest()[:16]
        error, signature = ("\n".join(each)[:_KEPT_CHARACTERS] for each in (excerpt, lines))
        named = _ERROR_TYPE.search(error)
        return cls(error, signature, digest, named[0][:100] if named else "")


def _steady(line: str) -> str:
    for pattern, replacement in _COMPILED:
        line = pattern.sub(replacement, line)
    return " ".join(line.split()).lstrip(":- ")
