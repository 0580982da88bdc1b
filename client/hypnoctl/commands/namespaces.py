"""The `namespaces` group."""

from __future__ import annotations

import click

from hypnoctl import arguments, output
from hypnoctl.cli import Group, client, confirm


@click.group(cls=Group)
def namespaces() -> None:
    """List and erase namespaces."""


@namespaces.command("list")
def list_namespaces() -> None:
    """List the namespaces that have been written to."""
    names = list(client().namespaces.list())
    output.result(names, "\n".join(names) or "No namespaces.")


@namespaces.command()
@click.argument("name")
@arguments.yes
def erase(name: str, yes: bool) -> None:
    """Take everything in the namespace NAME off the disk, for good."""
    h = client(timeout=3600)
    if name not in h.namespaces.list():
        raise click.ClickException(f"There is no namespace {name!r}.")
    is_shared = any(each.whole and each.name == name for each in h.sync.status().namespaces)
    where = ", on every machine that shares it" if is_shared else ""
    confirm(f"Erase everything in {name!r} for good{where}?", yes=yes)
    output.erased(h.namespaces.erase(name), f"the namespace {name!r}")
