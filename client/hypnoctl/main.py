"""The `hypnoctl` command."""

from __future__ import annotations

from importlib import import_module
from keyword import iskeyword

import click

import hypnod
from hypnoctl.cli import Group

# Every command, under its heading in `--help`. Only the everyday ones are described there.
EVERYDAY = {
    "remember": "Store a text.",
    "recall": "Find memories by meaning, keywords and identifiers.",
    "context": "Print what bears on a query, ready for a prompt.",
    "forget": "Hide a memory.",
    "status": "Show what is stored, and anything that is wrong.",
}
GROUPS = {
    "Setup": "init setup service mcp hook why ui serve dashboard",
    "Memory": "memories cherish uncherish notes lessons graph identity data",
    "Sleep": "consolidate wake sleep facts profile review proposals jobs",
    "Sessions": "sessions observations permanent branches workflows style",
    "Learning": "learning patterns planner agents hints insights evolution analytics",
    "Transfer": "export import backup sync",
    "Daemon": "doctor namespaces wait watch events metrics spool",
}
_NAMES = [*EVERYDAY, *" ".join(GROUPS.values()).split()]

# Any other command is in the module of its own name.
_MODULE_OF = {
    **dict.fromkeys(("remember", "forget", "cherish", "uncherish"), "memories"),
    **dict.fromkeys(("consolidate", "wake"), "sleep"),
    **dict.fromkeys(("export", "import"), "transfer"),
    **dict.fromkeys(("backup", "doctor", "metrics"), "care"),
    **dict.fromkeys(("hook", "why"), "coding"),
    **dict.fromkeys(("ui", "serve", "dashboard"), "web"),
    "context": "recall",
    "insights": "evolution",
    "profile": "facts",
    "review": "proposals",
    "wait": "status",
    "watch": "events",
}


class _Main(Group):
    """The top level, which imports only the command that is run, for a quicker start."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        for name in _NAMES:
            self.get_command(ctx, name)
        return super().list_commands(ctx)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _NAMES:
            module = import_module(f"hypnoctl.commands.{_MODULE_OF.get(cmd_name, cmd_name)}")
            self.add_command(getattr(module, f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name))
        else:
            self.list_commands(ctx)  # So that the error can suggest one.
        return super().get_command(ctx, cmd_name)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.width = max(formatter.width, 80)  # Click would leave two columns unused.
        self.format_usage(ctx, formatter)
        formatter.write_text(self.help or "")
        with formatter.section("Everyday"):
            formatter.write_dl(list(EVERYDAY.items()))
        formatter.write_paragraph()
        formatter.write_dl([(f"{title}:", names) for title, names in GROUPS.items()])
        click.Command.format_options(self, ctx, formatter)


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(hypnod.__version__)
def main() -> None:
    """Use and inspect the hypnod daemon. `hypnoctl COMMAND --help` says more."""
