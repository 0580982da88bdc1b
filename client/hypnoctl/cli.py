"""What all commands share: the common options, the client, and how they fail."""

from __future__ import annotations

import io
import sys
from typing import Any

import click

import hypnod
from hypnoctl.ids import Id
from hypnoctl.terminal import safe
from hypnod._contract.paths import Paths
from hypnod._runtime.project import Project


def _keep(context: click.Context, option: click.Parameter, value: Any) -> None:
    """Store a common option in `meta`, which groups share, so that it may stand at any level."""
    if value not in (None, False):
        context.meta[f"hypnod.{option.name}"] = value


def _common_options() -> list[click.Option]:
    shared: dict[str, Any] = {"expose_value": False, "callback": _keep}
    return [
        click.Option(["-n", "--namespace"], help="The namespace to act in.", **shared),
        click.Option(["--json"], is_flag=True, help="Print JSON for programs.", **shared),
        click.Option(
            ["--home"], type=click.Path(file_okay=False), help="The daemon's folder.", **shared
        ),
    ]


class Command(click.Command):
    """A command that takes the common options, and reports any failure in words, with exit 1."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.params += _common_options()

    def invoke(self, context: click.Context) -> Any:
        # Not while parsing, since the options that choose the namespace may come after an id.
        for parameter in self.params:
            name, kind = parameter.name or "", parameter.type
            if isinstance(kind, Id) and (given := context.params[name]) not in (None, ()):
                h = client()
                context.params[name] = (
                    tuple(dict.fromkeys(kind.complete(h, each) for each in given))
                    if isinstance(given, tuple)
                    else kind.complete(h, given)
                )
        return super().invoke(context)

    def main(self, *arguments: Any, **keywords: Any) -> Any:
        keywords["standalone_mode"] = False  # Click's own handling would exit 2 on a usage error.
        try:
            return super().main(*arguments, **keywords)
        except click.exceptions.NoArgsIsHelpError as error:
            click.echo(error.format_message())
            return 0
        except click.ClickException as error:
            error.show(report := io.StringIO())
            click.echo(safe(report.getvalue()), err=True, nl=False)
        except (hypnod.Error, OSError) as error:
            click.echo(f"Error: {safe(str(error))}", err=True)
        except click.Abort:
            click.echo("Stopped.", err=True)
        sys.exit(1)


class Group(Command, click.Group):
    """A group whose commands and subgroups all take the common options."""

    command_class = Command
    group_class = type


def option(name: str) -> Any:
    """Return the value of the common option `namespace`, `json` or `home`, or None."""
    return click.get_current_context().meta.get(f"hypnod.{name}")


def paths() -> Paths:
    return Paths.resolve(option("home"))


def client(timeout: float = 30) -> hypnod.Client:
    """Return a client for the chosen namespace and home, which is closed when the command ends."""
    project = Project.of_person(option("namespace"))
    opened = hypnod.Client(project=project, home=option("home"), timeout=timeout)
    return click.get_current_context().with_resource(opened)


def confirm(question: str, *, yes: bool) -> None:
    """Ask a person, and require --yes of a script."""
    if not yes and not sys.stdin.isatty():
        raise click.ClickException(f"{question} Pass --yes to confirm.")
    confirm_on_terminal(question, yes=yes)


def confirm_on_terminal(question: str, *, yes: bool) -> None:
    """Ask a person, and let a script go on."""
    if not yes and sys.stdin.isatty():
        click.confirm(safe(question), abort=True, err=True)
