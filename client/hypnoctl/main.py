"""The `hypnoctl` command."""

from __future__ import annotations

import click

import hypnod
from hypnoctl.cli import Group
from hypnoctl.commands import (
    agents,
    data,
    events,
    graph,
    hints,
    identity,
    init,
    jobs,
    learning,
    lessons,
    memories,
    namespaces,
    notes,
    patterns,
    planner,
    proposals,
    recall,
    service,
    sleep,
    status,
)


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(hypnod.__version__)
def main() -> None:
    """Use and inspect the hypnod daemon."""


for module in (
    agents,
    data,
    events,
    graph,
    hints,
    identity,
    init,
    jobs,
    learning,
    lessons,
    memories,
    namespaces,
    notes,
    patterns,
    planner,
    proposals,
    recall,
    service,
    sleep,
    status,
):
    for command in module.COMMANDS:
        main.add_command(command)
