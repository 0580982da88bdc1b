"""Takes what was done between a command's failure and its passing for the fix."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from hypnod._contract.json_text import to_json
from hypnod._contract.text import one_line
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.coding.shell import Command, commands_in
from hypnod_daemon.subjects.lessons import Failure, Recording, Report, lesson_rows

_OPEN_IN_A_SESSION = 20
# After more than this, what mended it can no longer be told from the rest of the work.
_MOST_DONE = 20
_LINE_CHARACTERS, _SNIPPET_CHARACTERS = 400, 120
_MOST_NAMED, _SEARCHED_CHARACTERS = 100, 100_000
_FILE = re.compile(r"(?<![\w.-])[\w.-]{1,100}\.[a-z]{1,4}\b")
_IS_A_TEST = re.compile(r"(?i)test|spec")
_PROSE_FILE = re.compile(r"(?i)\.(?:md|mdx|rst|adoc)$|^(?:readme|changelog|license)\b")
_HOLDS_SECRETS = re.compile(
    r"(?i)(?:^|/)\.env|\.(?:pem|key|netrc|pgpass|npmrc|pypirc)$|credential|secret"
)
_OF_SESSION = "FROM open_failures WHERE namespace = :namespace AND session = :session"


class _Open(NamedTuple):
    """A command that has failed, and not passed since."""

    seq: int
    command: str
    lesson: str
    # JSON: a line for each thing that was done since.
    done: str
    shell: str
    named: str

    @property
    def parts(self) -> list[Command]:
        return commands_in(self.shell, "")


def files_named_in(error: str) -> list[str]:
    """The names, without folders, of the files that an error mentions."""
    found = dict.fromkeys(_FILE.findall(error[-_SEARCHED_CHARACTERS:]))
    return list(found)[-_MOST_NAMED:]


class Attempts:
    """What one session's agent tries, within one transaction."""

    def __init__(self, tx: Transaction, recording: Recording, session: str) -> None:
        self._tx = tx
        self._recording = recording
        self._session = session

    def failed(
        self,
        key: str,
        failure: Failure,
        commands: Sequence[Command] = (),
        named: Sequence[str] = (),
    ) -> None:
        """Record a failure. If it failed so before, what was tried since was in vain."""
        tx, known = self._tx, lesson_rows.by_digest(self._tx, failure.digest)
        tried: list[str] = []
        for earlier in (each for each in self._open() if each.command == key):
            if known and earlier.lesson == known.id:
                tx.delete("open_failures", earlier.seq)
                tried = json.loads(earlier.done)
            elif json.loads(earlier.done):
                # The error has changed. Whether that is progress, nobody can tell, and what is
                # done from now on is for the new one.
                tx.delete("open_failures", earlier.seq)
        report = Report(failure, succeeded=False, fix="; ".join(tried))
        tx.insert(
            "open_failures",
            session=self._session,
            command=key,
            lesson=self._recording.record(tx, report).id,
            at=tx.now,
            done="[]",
            shell=" && ".join(each.text for each in commands),
            named=to_json(named),
        )
        tx.execute(
            f"DELETE {_OF_SESSION} AND seq NOT IN (SELECT seq {_OF_SESSION} ORDER BY seq DESC "
            "LIMIT :n)",
            session=self._session,
            n=_OPEN_IN_A_SESSION,
        )

    def succeeded(self, key: str, description: str) -> None:
        """Note something other than a shell command, which its caller has described."""
        for failure in self._open():
            if failure.command == key:
                self._resolve(failure, json.loads(failure.done))
            elif description:
                self._add(failure, description)

    def ran(self, commands: Sequence[Command], *, has_ended: bool) -> None:
        """Note a command line that passed, or that goes on in the background."""
        for command in commands:
            is_a_pass = has_ended and not command.is_background
            mended = [each for each in self._open() if each.command == command.key and is_a_pass]
            for failure in mended:
                self._pass(failure, command)
            if command.may_mend and not mended:
                line = f"Ran `{command.text}`" if is_a_pass else f"Started `{command.text}`"
                for failure in self._open():
                    is_its_own = any(each.text == command.text for each in failure.parts)
                    if failure.command != command.key and not is_its_own:
                        self._add(failure, line)

    def edited(self, file: str, before: str, after: str) -> None:
        name, line = file.rpartition("/")[2], _describe_edit(file, before, after)
        for failure in self._open():
            if not _PROSE_FILE.search(name) or name in json.loads(failure.named):
                self._add(failure, line)

    def _pass(self, failure: _Open, passed: Command) -> None:
        failed, done = failure.parts[-1], json.loads(failure.done)
        if passed.evades(failed):
            return
        is_same_work = passed.targets == failed.targets
        is_set_otherwise = passed.setting != failed.setting
        if is_same_work and (is_set_otherwise or (passed.options != failed.options and not done)):
            self._resolve(failure, [*done, f"Run it as `{passed.text}`"])
        elif is_same_work:
            self._resolve(failure, done)
        elif _covers(passed, failed, json.loads(failure.named)) and (done or is_set_otherwise):
            how = [f"Run it as `{passed.text}`"] if is_set_otherwise else []
            self._resolve(failure, done + how)

    def _resolve(self, failure: _Open, done: list[str]) -> None:
        self._tx.delete("open_failures", failure.seq)
        if done and (lesson := lesson_rows.LESSONS.get(self._tx, failure.lesson)):
            met = Failure(lesson.error, lesson.signature, lesson.digest, lesson.error_type)
            fix = "; ".join(one_line(each, _LINE_CHARACTERS) for each in done)
            self._recording.record(self._tx, Report(met, succeeded=True, fix=fix))

    def _add(self, failure: _Open, description: str) -> None:
        line, lines = one_line(description, _LINE_CHARACTERS), json.loads(failure.done)
        if line in lines:
            return
        if len(lines) < _MOST_DONE:
            self._tx.update("open_failures", failure.seq, done=to_json([*lines, line]))
        else:
            self._tx.delete("open_failures", failure.seq)

    def _open(self) -> list[_Open]:
        sql = f"SELECT {', '.join(_Open._fields)} {_OF_SESSION} ORDER BY seq"
        return [_Open(*row) for row in self._tx.rows(sql, session=self._session)]


def _covers(passed: Command, failed: Command, named: list[str]) -> bool:
    """Whether a run with other arguments went through what had failed."""
    if passed.may_mend:  # Installing another package says nothing of the one that failed.
        return False
    given = [each.strip("'\"").partition("::")[0].rstrip("/") for each in passed.targets]
    around = tuple(each + joint for each in given for joint in ("/", "::"))
    if failed.targets and all(f"{each}/".startswith(around) for each in failed.targets):
        return True
    tests = [each for each in named if _IS_A_TEST.search(each)]
    names = {each.rpartition("/")[2] for each in given}
    is_a_folder = not any(_FILE.fullmatch(each) for each in names)
    return not given or bool(names & {*named}) or not (tests or failed.targets or is_a_folder)


def _describe_edit(file: str, before: str, after: str) -> str:
    old, new = (_only_in(these, those) for these, those in ((before, after), (after, before)))
    if _HOLDS_SECRETS.search(file) or not (old or new):
        return f"Edited {file}" if before or after else f"Wrote {file}"
    if old and new:
        return f"Edited {file}: `{old}` to `{new}`"
    return f"Edited {file}: added `{new}`" if new else f"Edited {file}: removed `{old}`"


def _only_in(these: str, those: str) -> str:
    others = set(those.splitlines())
    return one_line(" ".join(s for s in these.splitlines() if s not in others), _SNIPPET_CHARACTERS)


def prune(tx: Transaction, before: int) -> int:
    return tx.execute(
        "DELETE FROM open_failures WHERE seq IN "
        "(SELECT seq FROM open_failures WHERE at < :before LIMIT 200)",
        before=before,
    )
