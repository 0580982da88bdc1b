"""The `hypnoctl` command."""

from __future__ import annotations

import importlib
import pkgutil

import click

import hypnod
from hypnoctl import commands
from hypnoctl.cli import Group

# Any other command is in the module of its own name.
_MODULE_OF = {
    **dict.fromkeys(("remember", "forget", "cherish", "uncherish"), "memories"),
    **dict.fromkeys(("consolidate", "wake"), "sleep"),
    **dict.fromkeys(("export", "import"), "transfer"),
    **dict.fromkeys(("backup", "doctor", "metrics"), "care"),
    **dict.fromkeys(("hook", "why"), "coding"),
    "context": "recall",
    "insights": "evolution",
    "review": "proposals",
    "wait": "status",
    "watch": "events",
}


class _Main(Group):
    """Imports only the command that is run, for a quicker start."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        for module in pkgutil.iter_modules(commands.__path__):
            self._load(module.name)
        return super().list_commands(ctx)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _MODULE_OF.get(cmd_name, cmd_name)
        if any(each.name == module for each in pkgutil.iter_modules(commands.__path__)):
            self._load(module)
        if cmd_name not in self.commands:
            self.list_commands(ctx)  # So that the error can suggest one.
        return super().get_command(ctx, cmd_name)

    def _load(self, module: str) -> None:
        for command in importlib.import_module(f"{commands.__name__}.{module}").COMMANDS:
            self.add_command(command)


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(hypnod.__version__)
def main() -> None:
    """Use and inspect the hypnod daemon."""
