"""Picks from a tool's output the lines that tell what went wrong.

Which lines are picked depends only on their surroundings, so a failure is the same one alone and in
the middle of a long log.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from hypnod_daemon.subjects.lessons import lines
from hypnod_daemon.subjects.lessons.lines import ARROW, FRAME, HARMLESS, LABEL, SUMMARY

# From each end of the output.
_MOST_FINDINGS = 100
_MOST_DETAILS, _DETAIL_REACH = 5, 12
_MOST_UNMARKED = 6

_STATUS = re.compile(r"(?i)(?:exit (?:status|code):?|\] error) (\d+)")
_BARE_ASSERTION = re.compile(r"AssertionError(?:: \w+ is not \w+)?$|^E +assert ")
_DIFFERENCE = re.compile(r"\s*[-+] ?[^\s-]")
_SAYS_NOTHING = re.compile(
    r"\s*(?:location:|= (?:note|help)|[-*] \S*/\S*$|\W*$|\+ +(?:where|and) )"
)


def excerpt_of(output: str) -> list[str]:
    log = _Log(output)
    marked = [n for n in range(len(log.lines)) if log.tells_of_trouble(n)]
    summaries = [n for n in marked if SUMMARY.search(log[n])]
    findings = sorted(set(marked) - set(summaries))
    # A test runner that marks its findings also prints source, variables and logs around them.
    findings = [n for n in findings if log[n].startswith("E  ")] or findings
    findings = list({log[n]: n for n in findings}.values())
    chosen = {
        each
        for n in findings[:_MOST_FINDINGS] + findings[-_MOST_FINDINGS:]
        for each in (n, *log.details(n))
    }
    if not (chosen := chosen or set(log.unusual())):
        last_resort = [log[n] for n in summaries] or [line for line in log.lines if line.strip()]
        return [line.strip() for line in last_resort[-_MOST_UNMARKED:]]
    # Status 1 says no more than that it failed, and every wrapper adds it.
    statuses = (found[1] for n in summaries if (found := _STATUS.search(log[n])))
    endings = [f"exit status {status}" for status in dict.fromkeys(statuses) if status != "1"]
    return [log[n].strip() for n in sorted(chosen)] + endings[:3]


class _Log:
    """A tool's output as lines, with the means to pick those that matter."""

    def __init__(self, output: str) -> None:
        self.lines = lines.split(output)

    def __getitem__(self, n: int) -> str:
        return self.lines[n] if 0 <= n < len(self.lines) else ""

    def tells_of_trouble(self, n: int) -> bool:
        line = self.lines[n]
        if not line or not (lines.sounds_bad(line) or self._heads_a_trace(n)):
            return False
        return not (HARMLESS.search(line) or self._is_scaffolding(n))

    def _heads_a_trace(self, n: int) -> bool:
        """An exception may have any name, so it is known by standing next to its frames."""
        if not self[n][0].isalnum():
            return False
        if self[n - 1].startswith("  ") and any('  File "' in self[n - k] for k in (1, 2, 3)):
            return True
        after = self[n + 1]
        return (
            after[:1].isspace()
            and bool(FRAME.match(after) or ARROW.match(after))
            and self[n][-1] != ":"
        )

    def _is_scaffolding(self, n: int) -> bool:
        return lines.is_scaffolding(self[n - 1], self[n], self[n + 1])

    def details(self, n: int) -> Iterator[int]:
        """The lines that complete a finding: those that it announces, or indented under it."""
        head = self[n]
        if _BARE_ASSERTION.search(head):
            asserted = (k for k in (n - 1, n - 2) if re.match(r">? +(?:self\.)?assert", self[k]))
            yield from list(asserted)[:1]
        found = 0
        for k in range(n + 1, min(n + 1 + _DETAIL_REACH, len(self.lines))):
            line = self[k]
            if FRAME.match(line) or line.startswith("help:") or found == _MOST_DETAILS:
                return
            is_announced = head.endswith(":") and not found
            if LABEL.match(line) or ("Assertion" in head and _DIFFERENCE.match(line)):
                yield k
            elif not line and not head.endswith((":", "|-")):
                return
            elif line and not self._is_scaffolding(k):
                if not (is_announced or _indent(line) > _indent(head) or self._is_a_field(k, n)):
                    return
                if not (_SAYS_NOTHING.match(line) or HARMLESS.search(line) or SUMMARY.search(line)):
                    found += 1
                    yield k

    def _is_a_field(self, k: int, head: int) -> bool:
        """A lone name with its complaint indented under it, as validators list them."""
        is_alone = " " not in self[k].strip() and _indent(self[k]) == _indent(self[head])
        return is_alone and _indent(self[k + 1]) > _indent(self[k]) and not FRAME.match(self[k + 1])

    def unusual(self) -> list[int]:
        """For output without a word of trouble: its last lines that are not routine."""
        shapes = [" ".join(filter(str.isalpha, line.split())) for line in self.lines]
        counts = Counter(shapes)
        rare = (n for n in reversed(range(len(shapes))) if counts[shapes[n]] < 3)
        found: list[int] = []
        for n in rare:
            line = self[n]
            is_noise = HARMLESS.search(line) or SUMMARY.search(line) or self._is_scaffolding(n)
            if re.search(r"\w", line) and not is_noise:
                found.append(n)
                if len(found) == _MOST_UNMARKED:
                    break
        return found


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
