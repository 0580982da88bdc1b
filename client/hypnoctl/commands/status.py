"""status and wait."""

from __future__ import annotations

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import click

from hypnoctl import output
from hypnoctl.cli import Command, client
from hypnoctl.versions import version_problems
from hypnod import Status


@click.command(cls=Command)
def status() -> None:
    """Show what is stored, and anything that is wrong."""
    now = client().status()
    now = replace(now, degraded=[*version_problems(now.version), *now.degraded])
    waiting = f", {now.backlog:,} texts waiting" if now.backlog else ", no backlog"
    tokens = f"{now.llm_tokens_today:,} of {now.llm_daily_tokens:,} tokens today"
    output.details(
        now,
        {
            "health": "\n".join(f"DEGRADED: {problem}" for problem in now.degraded) or "ok",
            "suggestion": "\n".join(now.suggestions),
            "namespace": f"{now.namespace} ({now.active_days:,} active days)",
            "memories": f"{now.total:,} ({now.cherished:,} cherished, {now.hidden:,} hidden)",
            "  by state": _counts(now.states),
            "  by kind": _counts(now.kinds),
            "data": f"{now.data:,}",
            "also": _counts(now.records).replace("_", " "),
            "sleep": _sleep(now),
            "proposals": f"{now.proposals:,} to review with `hypnoctl review`"
            if now.proposals
            else "",
            "model": f"{now.model} ({now.model_state}{waiting})",
            "llm": f"{now.llm_model} ({tokens})" if now.llm_model else "",
            "storage": f"{output.size(now.file_bytes)} in {now.home}, "
            f"{output.size(now.index_bytes)} of indexes in RAM",
            "daemon": f"{now.version}, pid {now.pid}, up since {output.shown(now.started_at)}, "
            f"revision {now.revision:,}",
        },
    )


def _sleep(now: Status) -> str:
    last = f"last at {output.shown(now.last_sleep_at)}" if now.last_sleep_at else "never slept"
    if now.asleep:
        return f"asleep now; {last}"
    if now.next_sleep_at:
        return f"{last}; next at {output.shown(max(now.next_sleep_at, now.now))} if it stays idle"
    return f"{last}; " + ("next after new activity" if now.sleep_scheduled else "not scheduled")


def _counts(counts: dict[str, int]) -> str:
    ordered = sorted(counts.items(), key=lambda count: -count[1])
    return ", ".join(f"{number:,} {name}" for name, number in ordered if number)


@click.command(cls=Command)
def wait() -> None:
    """Wait until everything written so far can be recalled by meaning."""
    from hypnoctl import progress

    h = client()
    total = h.status().backlog
    with progress.bar("Embedding") as show:
        pool = click.get_current_context().with_resource(ThreadPoolExecutor(1))
        done = pool.submit(h.admin.wait_indexed)
        try:
            while total and sys.stderr.isatty() and not done.done():
                show(max(1 - h.status().backlog / total, 0))
                time.sleep(0.5)
            done.result()
        finally:
            h.close()  # After Ctrl-C, this is what ends the thread.
    output.result({"indexed": True}, "Everything is indexed.")
