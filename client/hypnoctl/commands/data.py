"""The `data` group."""

from __future__ import annotations

import sys
from datetime import datetime
from typing import Any

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Group, client, confirm_on_terminal, option
from hypnod import Datum
from hypnod._contract import limits

_SIZE: output.Column[Datum] = ("size", lambda datum: output.size(len(datum.content)))
_COLUMNS = ("id", ("when", "created_at"), "version", _SIZE, "agent")

prefix = click.option("--prefix", help="Only ids that start with this.")
after = click.option("--after", type=arguments.WHEN, help="Only what was put after this time.")


@click.group(cls=Group)
def data() -> None:
    """Put, get, list and delete bytes under an id."""


@data.command()
@click.argument("content", default="-")
@click.option("--id", help="By default one is generated.")
@click.option("--parent", help="The id of what led to it.")
@click.option("--metadata", type=arguments.JSON, help="A JSON object.")
@click.option("--ttl", type=arguments.DURATION, help="Let it expire after this long: 15m, 7d.")
@click.option("--content-addressed", is_flag=True, help="Take its SHA-256 as the id.")
@click.option("--remember", is_flag=True, help="Also make the text recallable.")
@click.option(
    "--tier", type=click.Choice(["scratch", "durable", "shared"]), help="By default durable."
)
@arguments.if_version
def put(content: str, **options: Any) -> None:
    """Store CONTENT, or the exact bytes of standard input."""
    given = arguments.piped(limits.DATUM_BYTES) if content == "-" else content
    datum = client().data.put(given, **options)
    output.result(datum, f"Put {datum.id} at version {datum.version}")


@data.command()
@click.argument("id", type=ids.DATUM)
def get(id: str) -> None:
    """Print a datum: its exact bytes, unless this is a terminal."""
    h = client()
    datum = output.found(h.data.get(id), f"datum {id!r} in {h.namespace!r}")
    if option("json") or sys.stdout.isatty():
        output.result(datum, datum.content.decode(errors="backslashreplace"))
    else:
        sys.stdout.buffer.write(datum.content)


@data.command()
@click.argument("id", type=ids.DATUM)
@arguments.if_version
@arguments.yes
def delete(id: str, if_version: int | None, yes: bool) -> None:
    """Delete a datum. Its children stay."""
    confirm_on_terminal(f"Delete the datum {id!r} for good?", yes=yes)
    output.deleted(client().data.delete(id, if_version=if_version), f"datum {id!r}")


@data.command("list")
@prefix
@after
@arguments.limit
def list_data(prefix: str | None, after: datetime | None, limit: int) -> None:
    """List data, newest first."""
    output.table(output.first(client().data.list(prefix, after), limit), _COLUMNS, empty="No data.")


@data.command()
@prefix
@after
def count(prefix: str | None, after: datetime | None) -> None:
    """Count data."""
    total = client().data.count(prefix, after)
    output.result({"count": total}, str(total))


@data.command()
@click.argument("id", type=ids.DATUM_OR_MEMORY)
def chain(id: str) -> None:
    """Show what led to a datum or memory, oldest first."""
    links = output.found(list(client().data.causal_chain(id)) or None, f"datum or memory {id!r}")
    output.table(links, _COLUMNS, empty="")
