"""The `permanent` group."""

from __future__ import annotations

from typing import Any

import click

from hypnoctl import output
from hypnoctl.cli import Group, client

session = click.option("--session")


@click.group(cls=Group)
def permanent() -> None:
    """Keep decisions, mistakes and conventions, which never fade."""


@permanent.command()
@click.argument("decision")
@click.option("--reasoning")
@click.option("--alternative", "alternatives", multiple=True, help="May be repeated.")
@session
def decision(**details: Any) -> None:
    """Record a decision."""
    memory = client().sessions.record_decision(**details)
    output.result(memory, memory.id)


@permanent.command()
@click.argument("error")
@click.option("--cause")
@click.option("--fix")
@click.option("--prevention")
@session
def mistake(**details: Any) -> None:
    """Record a mistake, or that it happened again."""
    memory = client().sessions.record_mistake(**details)
    output.result(memory, memory.id)


@permanent.command()
@click.argument("convention")
@click.option("--example")
@click.option("--rationale")
@session
def convention(**details: Any) -> None:
    """Record a convention."""
    memory = client().sessions.record_convention(**details)
    output.result(memory, memory.id)


@permanent.command()
@click.argument("folder", type=click.Path(file_okay=False))
def export(folder: str) -> None:
    """Write decisions.json, mistakes.json and conventions.json into FOLDER."""
    files = [str(file) for file in client().sessions.export_permanent(folder)]
    output.result(files, "\n".join(files))
