"""backup, doctor and metrics."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from hypnoctl import output
from hypnoctl.cli import Command, client
from hypnoctl.setup import checks as agents
from hypnoctl.versions import version_problems
from hypnod._api.admin import Check

# Both read the whole file.
_PATIENCE_SECONDS = 6 * 3600


@click.command(cls=Command)
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write a verified copy of the whole database to FILE, while clients go on."""
    with output.console(stderr=True).status("Copying and verifying"):
        path = client(_PATIENCE_SECONDS).admin.backup(file)
    output.result({"path": str(path)}, f"Backed up to {path}")


@click.command(cls=Command)
@click.option("--repair", is_flag=True, help="Rebuild what can be derived again.")
def doctor(repair: bool) -> None:
    """Check the file, the indexes, the model, the disk, jobs and agents. Exit 1 on a problem."""
    with output.console(stderr=True).status("Checking"):
        h = client(_PATIENCE_SECONDS)
        checks = h.admin.doctor(repair=repair)
        checks += [
            Check("version", "problem", each) for each in version_problems(h.status().version)
        ]
        checks += agents.check()
    output.table(checks, [("check", "name"), "status", "detail"], empty="")
    if any(check.status == "problem" for check in checks):
        sys.exit(1)


@click.command(cls=Command)
def metrics() -> None:
    """Print calls, latencies, the queue, the backlog, sizes and jobs, as Prometheus reads them."""
    text = client().admin.metrics()
    output.result({"text": text}, text.rstrip("\n"))
