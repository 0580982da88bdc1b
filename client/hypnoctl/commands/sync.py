"""The `sync` group."""

from __future__ import annotations

import sys

import click

from hypnoctl import output, progress
from hypnoctl.cli import Group, client, option
from hypnod._api.sync import SyncStatus

_DIFFERENCES_SHOWN = 50


@click.group(cls=Group)
def sync() -> None:
    """Inspect the namespaces that are shared through Postgres."""


@sync.command()
def status() -> None:
    """Show what is waiting in each direction, for how long, and why."""
    now = client().sync.status()
    if option("json"):
        output.print_json(now)
        return
    output.table(
        now.namespaces,
        [
            ("namespace", lambda each: each.name if each.whole else f"{each.name} (single items)"),
            ("shared", lambda each: f"{each.shared:,}"),
            ("to send", lambda each: f"{each.unsent:,}"),
            ("to take", lambda each: f"{each.behind:,}"),
            ("refused", lambda each: f"{each.refused:,}"),
            ("lag", lambda each: str(each.lag)),
            ("in step", lambda each: "yes" if each.in_step else "no"),
        ],
        empty="Nothing is shared.",
    )
    if now.problem:
        output.result(None, f"Held up. {now.problem}")
    elif now.server:
        how = f", by polling. {now.why_polling}" if now.why_polling else ""
        output.result(None, f"Through {now.server}{how}")


@sync.command()
def wait() -> None:
    """Wait until nothing is on its way, as a CI job should before it ends. Exit 1 in an outage."""
    h, most = client(), 1
    with progress.bar("Sharing") as show:
        while not (now := h.sync.status()).in_step:
            if now.problem:
                raise click.ClickException(now.problem)
            most = max(most, _waiting(now))
            show(1 - _waiting(now) / most)
    said = "All is in step." if now.namespaces else "Nothing is shared."
    if refused := sum(each.refused for each in now.namespaces):
        said = f"All is in step but {refused:,} refused item(s). See `hypnoctl sync verify`."
    output.result(now, said)


def _waiting(status: SyncStatus) -> int:
    return sum(each.unsent + each.behind for each in status.namespaces)


@sync.command()
@click.option("--repair", is_flag=True, help="Take Postgres' word, and send what it lacks.")
def verify(repair: bool) -> None:
    """Compare the contents here and in Postgres: of -n, or of all. Exit 1 if they differ."""
    h = client(timeout=120)
    names = (
        [option("namespace")]
        if option("namespace")
        else [each.name for each in h.sync.status().namespaces]
    )
    with output.console(stderr=True).status("Comparing"):
        results = [h.scoped(name).sync.verify(repair=repair) for name in names or [h.namespace]]
        left = results
        if repair:
            h.sync.wait()
            left = [h.scoped(each.namespace).sync.verify() for each in results]
    lines = []
    for each, after in zip(results, left, strict=True):
        repaired = len(set(each.differences) - set(after.differences))
        lines.append(
            f"{each.namespace}: {each.agreed:,} agree, {each.pending:,} are on their way, "
            + (f"{repaired:,} were repaired, " if repair else "")
            + f"{len(after.differences):,} differ."
        )
        shown = (after.differences or each.differences)[:_DIFFERENCES_SHOWN]
        lines += [f"  {its.record} {its.id}: {its.problem}" for its in shown]
    output.result(results, "\n".join(lines))
    if any(each.differences for each in left):
        sys.exit(1)
