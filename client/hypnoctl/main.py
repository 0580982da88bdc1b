"""The `hypnoctl` command."""

from __future__ import annotations

import click

import hypnod
from hypnoctl.cli import Group
from hypnoctl.commands import (
    agents,
    analytics,
    branches,
    data,
    events,
    evolution,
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
    observations,
    patterns,
    permanent,
    planner,
    proposals,
    recall,
    service,
    sessions,
    sleep,
    status,
    style,
    workflows,
)


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(hypnod.__version__)
def main() -> None:
    """Use and inspect the hypnod daemon."""


for module in (
    agents,
    analytics,
    branches,
    data,
    events,
    evolution,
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
    observations,
    patterns,
    permanent,
    planner,
    proposals,
    recall,
    service,
    sessions,
    sleep,
    status,
    style,
    workflows,
):
    for command in module.COMMANDS:
        main.add_command(command)
