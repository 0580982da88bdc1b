"""The sorts of line that tools print. It names no tool, only habits that many share.

Each expression is run on lines of bounded length, so the time is linear in the output.
"""

from __future__ import annotations

import re

_LONGEST = 600

_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\(B)"
)
# A long run of punctuation says no more than a short one, and makes expressions backtrack.
_RULED = re.compile(r"(?<!\W)(\W{20})\W*(?=\W{4})")
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?(?: ?[AP]M| ?UTC|Z| ?[+-]\d\d:?\d\d)?"
TIME = (
    rf"(?:\d{{4}}[-/]\d\d[-/]\d\d(?:[T _]{_CLOCK})?|{_CLOCK}"
    rf"|(?:[A-Z][a-z]{{2}},? +){{1,2}}\d\d? (?:[A-Z][a-z]{{2}} \d{{4}} )?{_CLOCK}(?: \d{{4}})?)"
)
# What a logger, a CI runner or a container puts before each line.
_PREFIX = re.compile(
    rf"(?:\[?{TIME}\]?:? ?|#\d+ \d+\.\d+ |\[ *\d+(?:\.\d+|/\d+|%)?\] |[\w.-]{{1,40}}[-_]\d+ +\| )+"
)

_TROUBLE = re.compile(
    r"(?<![\w/.=-])(?:errors?|err!|fatal|critical|severe|panic(?:ked)?|exception|fail(?:s|ed|ure)?"
    r"|cannot|can'?t|could ?n[o']t|unable|denied|refus(?:ed|ing)|rejected|forbidden|unauthori[sz]ed"
    r"|not (?:found|permitted|allowed|supported|defined|recognized|installed|empty|an? |ok\b)"
    r"|no (?:such|space|module|matching|rule|route)|does ?n[o']t (?:exist|match)"
    r"|already (?:exists|in)"
    r"|undefined|unresolved|unknown|unrecogni[sz]ed|unexpected|unbound|unterminated|unsupported"
    r"|invalid|illegal|missing|conflict|timed out|killed|abort(?:ed|ing)?|segmentation fault"
    r"|core dumped|out of (?:memory|range|bounds)|assertion|died|too many|multiple definition"
    r"|exit(?:ed with)? (?:status|code))(?:(?<= )|(?![\w/-]|\.\w| ?=))",
    re.IGNORECASE,
)
_NAMED_ERROR = re.compile(r"[\w)](?:Error|Exception|Interrupt|Exit|Fault)\b(?![./]\w)")
_DIAGNOSTIC = re.compile(
    # A place in a source file, then a message; a code; a program that says no; a comparison.
    r"\s{0,8}(?:\S+: )?\S+\.[a-zA-Z]\w{0,5}(?::\d+(?::\d+)?:|\(\d+,\d+\):|: line \d+:) +\S"
    r"|.*\bat \S+ line \d+[.,]|E(?: {2,}|: )|[A-Z]{1,4}\d{3,4}:? "
    r"|[a-z./][\w./+-]*: .*\b(?i:no|not|never|must|bad|expected|requires?d?|wrong)\b"
    r"|\s*(?i:expected|received|actual|left|right|got|want)(?: \w+)?: +\S"
)
HARMLESS = re.compile(
    r"^\W{0,4}(?:\S*[^\s:] +){0,2}?\W{0,2}(?:INFO|DEBUG|TRACE|NOTICE|WARN|WARNING|npm warn)\b"
    r"|^(?:\S+:? )?\W{0,4}(?i:warning|note|help|hint|info|debug)(?:\[[\w-]+\])?:|\d\W+\w+Warning: "
    r"|level\W{1,3}(?:info|debug|warn)|\bPASS(?:ED)?\b|^\W*(?:ok\b|[✓✔√])|\.\.\. ?(?:ok|skipped)\b"
    r"|^\W*(?:Compiling|Downloading|Downloaded|Collecting|Checking|Building|Running|Using cached)\b"
    r"(?!.*(?:failed|: ))"
    r"|^-- |^\+ |^# Subtest|^=== RUN|\b(?:0|no) (?:errors?|fail\w+)\b(?!.*[1-9]\d* (?:err|fail))"
)
FRAME = re.compile(
    r"""\s+(?:at |File "|from \S+:\d|\d+: \S|#\d+ |\.\.\. \d+ more|called at |while executing"""
    r"|invoked from|\((?:procedure|file) |\S+:(?:\d+:)? in |[\w.<> ]+ \(\S+:\d+:\d+\)$)|\s*#\d+ +0x"
    r"|\S+:\d+: in \S+$|\S+:\d+:? ?$|\S+:\d+: \w+$"
)
# The place of the line above it.
ARROW = re.compile(r"\s*(?:-->|╭─|┌─)")
_QUOTED_SOURCE = re.compile(r"\s*(?:>? ?\d+ +[|│+-]|[|│]|LINE \d+:)|> {2,}")
_POINTER = re.compile(r"(?:E )?[\s.]*[~^]+\s*$")
# A pointer with words of its own.
LABEL = re.compile(r"\s*\|[\s-]*\^+ \w")
# Said in the same way whatever the cause, or only of which test it befell.
SUMMARY = re.compile(
    r"(?i:^\W*(?:(?:error|fatal|npm err\w*)\W+)*(?:"
    r"(?:[a-z]+\W+){0,2}(?:\d+ \w+\W+)*\d+ (?:errors?|fail\w+|problems?|passed|tests? )"
    r"|(?:the )?(?:build|job|compilation|command|tests?|test result|process|step|task)\W+"
    r"(?:fail\w+|terminated|completed)(?:\W+(?:with|in|exit|code|status|errors?|\d[\w.]*|passed"
    r"|failed|ignored|measured|filtered|out|finished))*\W*$"
    r"|(?:errors?|fail(?:ed|ures?|ing tests)?|aborting)[^\w|]*(?:\d+\W*)?$|could not compile"
    r"|failed \(\w+=|for more information|a complete log|some errors have|traceback \(most"
    r"|during handling of|the above exception|\S*make\S*: \*\*\* \[.*\] error \d+"
    r"|exit (?:status|code) \d+$|collect2: |configuring incomplete|test failed, to rerun)"
    r"|(?:abort\w+|exiting)\b.* due to )"
    r"|^\W*(?:FAIL(?:ED)?\b:?\s+\S+(?: \(.*\)| \[.*\]|\s+[\d.]+s)?$|not ok\b|ERROR: \w+ \(\S+\)$)"
    r"|\.\.\. (?:FAIL|FAILED|ERROR)$|^\s*[✖✕✗×●] (?!.*[Ee]rror)"
    r"|: +\d+ (?:Aborted|Killed|Segmentation|Bus error|Floating point|Illegal|Terminated)"
)


def split(output: str) -> list[str]:
    """A tool's output as lines, stripped of colours, timestamps and the like."""
    return [_bare(line) for line in _ESCAPES.sub("", output).split("\n")]


def _bare(line: str) -> str:
    line = line.rstrip().rpartition("\r")[2]  # A progress bar draws over itself.
    line = _RULED.sub(r"\1", line)
    if len(line) > _LONGEST:
        trouble = _NAMED_ERROR.search(line) or _TROUBLE.search(line)
        start = trouble.start() if trouble and trouble.start() > _LONGEST // 2 else 0
        line = line[line.rfind(" ", max(start - 80, 0), start) + 1 or start :][:_LONGEST]
    return line[prefix.end() :] if (prefix := _PREFIX.match(line)) else line


def sounds_bad(line: str) -> bool:
    return bool(_TROUBLE.search(line) or _NAMED_ERROR.search(line) or _DIAGNOSTIC.match(line))


def is_scaffolding(before: str, line: str, after: str) -> bool:
    """A frame, or source that is quoted to show the place."""
    if FRAME.match(line) or ARROW.match(line) or _QUOTED_SOURCE.match(line):
        return True
    is_under_a_frame = (
        line.startswith(("    ", '"')) and FRAME.match(before) and " at " not in before
    )
    return bool(is_under_a_frame or _POINTER.match(line) or _POINTER.match(after))
