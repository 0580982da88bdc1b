"""The `service` group."""

from __future__ import annotations

import shlex
import subprocess
import sys
from collections.abc import Sequence

import click

from hypnoctl import output
from hypnoctl.cli import Group, places
from hypnoctl.managers import MANAGERS, Manager, daemon_command

manager_option = click.option(
    "--manager",
    type=click.Choice(list(MANAGERS)),
    default="launchd" if sys.platform == "darwin" else "systemd",
    callback=lambda _context, _option, name: MANAGERS[name](),
    help="By default this system's.",
)


@click.group(cls=Group)
def service() -> None:
    """Run the daemon under systemd or launchd, from login on."""


@service.command()
@manager_option
@click.option("--start/--no-start", default=True, help="Whether to also enable and start it.")
def install(manager: Manager, start: bool) -> None:
    """Write the unit for this installation and home, and start it."""
    places().socket_address()  # Refuses a home whose socket could not be bound.
    was_installed = manager.file.exists()
    manager.write(daemon_command(places()))
    if start:
        _run(manager.start(again=was_installed), f"Wrote {manager.file}, but could not start it")
    done = "Installed and started" if start else "Wrote"
    output.result({"file": str(manager.file), "started": start}, f"{done} {manager.file}")


@service.command()
@manager_option
def uninstall(manager: Manager) -> None:
    """Stop the daemon and remove its unit. The memories stay."""
    existed = manager.file.exists()
    if existed:
        try:
            _run(manager.stop(), "Could not stop the service")
        except click.ClickException as error:
            output.warn(error.message)  # It may never have been started.
        manager.file.unlink()
    output.result(
        {"file": str(manager.file), "existed": existed},
        f"Removed {manager.file}" if existed else f"There was no {manager.file}",
    )


@service.command()
@manager_option
def restart(manager: Manager) -> None:
    """Restart the daemon, as after an upgrade or a change of settings."""
    _run(manager.restart(), "Could not restart the service")
    output.result({"restarted": True}, "Restarted.")


def _run(commands: Sequence[Sequence[str]], failure: str) -> None:
    for command in commands:
        try:
            subprocess.run(command, check=True, capture_output=True, text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            cause = str(getattr(error, "stderr", None) or error).strip()
            raise click.ClickException(
                f"{failure}: `{shlex.join(command)}` said: {cause}\n"
                "Where there is no service manager, run `hypnod` itself."
            ) from None


COMMANDS = [service]
