"""watch, and the `events` group."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import Any

import click

from hypnoctl import arguments, output
from hypnoctl.cli import Command, Group, client
from hypnod import Event

after = click.option("--after", type=click.IntRange(min=0), help="Start after this revision.")
types = click.option("--type", "types", multiple=True, help='Such as "memory" or "data.put".')


def _print_each(events: Iterable[Event]) -> None:
    for event in events:
        payload = "" if event.payload is None else output.shown({"payload": event.payload})
        parts = [
            f"{event.at.astimezone():%Y-%m-%d %H:%M:%S}",
            event.type,
            event.subject,
            event.agent,
            payload,
        ]
        output.result(event, f"{event.revision:>7}  {'  '.join(filter(None, parts))}")


@click.command(cls=Command)
@after
@types
def watch(**options: Any) -> None:
    """Print events as they happen, one to a line, until Ctrl-C."""
    with contextlib.suppress(KeyboardInterrupt):
        _print_each(client().events.watch(**options))


@click.group(cls=Group)
def events() -> None:
    """Replay and publish events."""


@events.command()
@after
@types
def replay(**options: Any) -> None:
    """Print past events, one to a line, oldest first."""
    _print_each(client().events.replay(**options))


@events.command()
@click.argument("type")
@click.argument("payload", type=arguments.JSON, required=False)
@click.option("--subject", help="The id of what it is about.")
def publish(type: str, payload: Any, subject: str | None) -> None:
    """Publish an event of your own, with a JSON PAYLOAD."""
    event = client().events.publish(type, payload, subject=subject)
    output.result(event, f"Published at revision {event.revision}")
