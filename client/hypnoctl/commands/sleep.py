"""consolidate, wake, and the `sleep` group."""

from __future__ import annotations

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Command, Group, client, option
from hypnod import SleepReport
from hypnod._api.sleep import SleepChange


def _counts(report: SleepReport) -> str:
    none = "nothing to do" if report.outcome == "completed" else "no changes"
    return ", ".join(f"{n:,} {action}" for action, n in report.counts.items()) or none


def _print_report(report: SleepReport) -> None:
    title = "Dry run" if report.dry_run else f"Cycle {report.id}"
    output.result(
        report, f"{title} {report.outcome}: {_counts(report)}. {report.error or ''}".strip()
    )
    if option("json") or not report.changes:
        return
    columns: list[output.Column[SleepChange]] = ["action", ("id", "subject"), ("because", "reason")]
    if any(change.text for change in report.changes):
        columns.insert(2, "text")
    output.table(report.changes, columns, empty="")
    if not report.dry_run and not report.undone_at:
        click.echo(f"To reverse it: hypnoctl sleep undo {report.id}")


@click.command(cls=Command)
@click.option("--dry-run", is_flag=True, help="Report what it would do, and change nothing.")
def consolidate(dry_run: bool) -> None:
    """Run a sleep cycle now: fade, merge, strengthen, learn facts, propose and prune."""
    h = client()
    with output.console(stderr=True).status("Sleeping. `hypnoctl wake` stops it."):
        report = h.consolidate(dry_run)
    if not report.changes and h.namespace not in h.namespaces.list():
        output.warn(f"There is no namespace {h.namespace!r}.")
    _print_report(report)


@click.command(cls=Command)
def wake() -> None:
    """Stop a sleep cycle. What it did so far stands."""
    was_asleep = client().wake()
    output.result({"was_asleep": was_asleep}, "Woken." if was_asleep else "It was not asleep.")


@click.group(cls=Group)
def sleep() -> None:
    """Read and undo past sleep cycles."""


@sleep.command("list")
@arguments.limit
def list_cycles(limit: int) -> None:
    """List cycles, latest first."""
    output.table(
        output.first(client().admin.sleep_reports(), limit),
        [
            "id",
            ("when", "started_at"),
            ("by", "trigger"),
            ("outcome", lambda report: "undone" if report.undone_at else report.outcome),
            ("changes", _counts),
        ],
        empty="No cycles.",
    )


@sleep.command()
@click.argument("id", type=ids.SLEEP_CYCLE)
def get(id: str) -> None:
    """Show what a cycle did, and why."""
    _print_report(client().admin.sleep_report(id))


@sleep.command()
@click.argument("id", type=ids.SLEEP_CYCLE)
def undo(id: str) -> None:
    """Reverse a cycle, sparing what has been edited since."""
    report = client().admin.undo_sleep(id)
    output.result(report, f"Reversed {report.reversed:,} changes and spared {report.spared:,}.")
