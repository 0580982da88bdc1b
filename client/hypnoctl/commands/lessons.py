"""The `lessons` group."""

from __future__ import annotations

import sys
import textwrap
from typing import Any

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Group, client, confirm_on_terminal
from hypnoctl.terminal import one_line
from hypnod._api.lessons import Fix, Lesson, Suggestion
from hypnod._contract import limits
from hypnod._contract.decoding import decode

error = click.argument("error", nargs=-1)
error_type = click.option("--type", "error_type", help="Such as ImportError.")
context = click.option("--context", type=arguments.JSON, help='Such as {"branch": "main"}.')


def _output_of(words: tuple[str, ...]) -> str:
    if words and words != ("-",):
        return " ".join(words)
    if sys.stdin.isatty():
        raise click.UsageError("Give the error, or pipe it in: make 2>&1 | hypnoctl lessons …")
    # A tool's output is not a file that its reader could save again, so a stray byte is let by.
    text = decode(arguments.piped(limits.OUTPUT_BYTES), lenient=True)
    if not text.strip():
        raise click.ClickException("The input is empty. Errors go to stderr: pipe with 2>&1.")
    return text


def _record_of(fix: Fix | Suggestion) -> str:
    tries = fix.successes + fix.failures
    return f"worked {fix.successes} of {tries}" if fix.successes else f"failed {tries} of {tries}"


def _seen(lesson: Lesson) -> str:
    times = {0: "never as a failure", 1: "once"}.get(
        lesson.frequency, f"{lesson.frequency:,} times"
    )
    return f"seen {times}, last on {output.shown(lesson.last_seen)}"


def _indented(text: str) -> str:
    return textwrap.indent(text, "  ")


def _fix_lines(found: list[Suggestion]) -> list[str]:
    return [
        _indented(f"{'Avoid' if each.avoid else 'Try'}: {each.fix}  ({_record_of(each)})")
        for each in found
    ]


@click.group(cls=Group)
def lessons() -> None:
    """Record failures and their fixes, and ask for one."""


@lessons.command()
@error
def suggest(error: tuple[str, ...]) -> None:
    """Show what has fixed ERROR, or the output that is piped in, before."""
    h, text = client(), _output_of(error)
    found = h.lessons.suggest(text)
    lines = []
    if lesson := h.lessons.get(error=text):
        lines += [f"Known failure, {_seen(lesson)}:", _indented(lesson.error), ""]
    lines += _fix_lines([each for each in found if each.exact])
    close = [each for each in found if not each.exact and not each.avoid]
    if not any(each.exact and not each.avoid for each in found):
        lines.append("No fix is known for this failure.")
        for other in dict.fromkeys(each.error for each in close):
            lines += ["", f"A similar one: {one_line(other, 200)}"]
            lines += _fix_lines([each for each in close if each.error == other])
        lines += ["", 'Once you have one, pipe the output to: hypnoctl lessons fixed --by "…"']
    output.result(found, "\n".join(lines))


@lessons.command()
@error
@click.option("--tried", "attempted_fix", help="What was tried and did not help.")
@error_type
@context
def failed(error: tuple[str, ...], **details: Any) -> None:
    """Record a sighting of ERROR, or of the output that is piped in."""
    lesson = client().lessons.record_failure(_output_of(error), **details)
    output.result(lesson, f"Recorded {lesson.id}, {_seen(lesson)}:\n{_indented(lesson.error)}")


@lessons.command()
@error
@click.option("--by", "fix", required=True, help="What made it work.")
@error_type
@context
def fixed(error: tuple[str, ...], **details: Any) -> None:
    """Record the fix for ERROR, or for the output that is piped in."""
    lesson = client().lessons.record_success(_output_of(error), **details)
    output.result(lesson, f"Recorded the fix for {lesson.id}:\n{_indented(lesson.error)}")


@lessons.command()
def reflect() -> None:
    """Show what keeps failing, and what has worked."""
    found = client().lessons.reflect()
    high = " That is high." if found.high_failure_rate else ""
    lines = [
        f"{found.failures:,} failures and {found.successes:,} successes: "
        f"a failure rate of {found.failure_rate:.0%}.{high}"
    ]
    for each in found.recurring:
        lines += [
            "",
            f"{each.frequency:,} times: {one_line(each.lesson.error)}",
            _indented(each.advice),
        ]
    if found.omitted:
        lines += ["", f"{found.omitted:,} more recur. See `hypnoctl lessons list`."]
    for record in found.error_types:
        if record.worked or record.avoid:
            lines += ["", record.error_type or "Other errors"]
            lines += [f"  Worked: {one_line(fix)}" for fix in record.worked]
            lines += [f"  Avoid: {one_line(fix)}" for fix in record.avoid]
    output.result(found, "\n".join(lines))


@lessons.command("list")
@error_type
@arguments.limit
def list_lessons(error_type: str | None, limit: int) -> None:
    """List lessons, most frequent first."""
    output.table(
        output.first(client().lessons.list(error_type=error_type), limit),
        [
            "id",
            ("seen", "frequency"),
            output.brief("error", 120),
            ("fix", lambda lesson: [one_line(f.text, 80) for f in lesson.fixes[:1] if f.successes]),
        ],
        empty="No lessons.",
    )


@lessons.command()
@click.argument("id", type=ids.LESSON)
def get(id: str) -> None:
    """Show a lesson and every fix that was tried."""
    lesson = output.found(client().lessons.get(id), f"lesson {id!r}")
    fixes = "\n".join(f"{fix.text}  ({_record_of(fix)})" for fix in lesson.fixes)
    output.details(lesson, output.fields_of(lesson) | {"fixes": fixes})


@lessons.command()
@click.argument("id", type=ids.LESSON)
@click.option("--fix", help="Delete only this fix.")
@arguments.yes
def delete(id: str, fix: str | None, yes: bool) -> None:
    """Take a lesson, or one of its fixes, off the disk."""
    confirm_on_terminal(f"Delete {'this fix of ' if fix else ''}the lesson {id} for good?", yes=yes)
    what = f"such fix in the lesson {id!r}" if fix else f"lesson {id!r}"
    output.deleted(client().lessons.delete(id, fix=fix), what)
