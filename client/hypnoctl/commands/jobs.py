"""The `jobs` group."""

from __future__ import annotations

import click

from hypnoctl import output
from hypnoctl.cli import Group, client


@click.group(cls=Group)
def jobs() -> None:
    """See and steer the daemon's scheduled jobs and its hooks."""


@jobs.command("list")
def list_jobs() -> None:
    """List the jobs."""
    output.table(
        client().jobs.list(),
        [
            "name",
            ("every", lambda job: "paused" if job.paused else job.every or "when due"),
            ("last run", lambda job: job.last_run_at or "never"),
            "runs",
            "failures",
            "error",
        ],
        empty="No jobs.",
    )


@jobs.command()
@click.argument("name")
def run(name: str) -> None:
    """Run a job now."""
    job = client(timeout=3600).jobs.run(name)
    if job.error:
        raise click.ClickException(f"{name} failed: {job.error}")
    output.result(job, f"Ran {name}.")


@jobs.command()
@click.argument("name")
def pause(name: str) -> None:
    """Stop running a job, until it is resumed."""
    output.result(client().jobs.pause(name), f"Paused {name}.")


@jobs.command()
@click.argument("name")
def resume(name: str) -> None:
    """Run a paused job on its schedule again."""
    output.result(client().jobs.resume(name), f"Resumed {name}.")


@jobs.command()
def hooks() -> None:
    """List the hooks that follow the event log."""
    output.table(
        client().jobs.hooks(),
        [
            "name",
            ("state", lambda hook: "enabled" if hook.enabled else "disabled"),
            ("at revision", "cursor"),
            "error",
        ],
        empty="No hooks.",
    )


@jobs.command("enable-hook")
@click.argument("name")
def enable_hook(name: str) -> None:
    """Let a disabled hook catch up."""
    hook = client(timeout=3600).jobs.enable_hook(name)
    if hook.error:
        raise click.ClickException(f"{name} failed again: {hook.error}")
    output.result(hook, f"{name} has caught up.")
