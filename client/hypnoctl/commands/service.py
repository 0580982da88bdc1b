"""The `service` group."""

from __future__ import annotations

import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

import hypnod
from hypnoctl import output
from hypnoctl.cli import Group, paths
from hypnoctl.managers import MANAGERS, Manager, daemon_command, served_paths, tries
from hypnoctl.service_environment import daemon_environment
from hypnod._contract.namespaces import DEFAULT_NAMESPACE
from hypnod._contract.paths import Paths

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
    """Write the unit for this installation, home and shell, and start it."""
    paths().socket_address()  # Refuses a home whose socket could not be bound.
    was_installed = manager.file.exists()
    environment = daemon_environment()
    manager.write(daemon_command(paths()), environment)
    if start:
        with _starting(manager, f"Wrote {manager.file}, but could not start it"):
            manager.start(again=was_installed)
    said = f"{'Installed and started' if start else 'Wrote'} {manager.file}"
    if environment:
        said += f"\nIt has this shell's {', '.join(environment)}."
    output.result({"file": str(manager.file), "started": start, "variables": [*environment]}, said)


@service.command()
@manager_option
def uninstall(manager: Manager) -> None:
    """Stop the daemon and remove its unit. The memories stay."""
    existed = manager.file.exists()
    if existed:
        try:
            with _explained("Could not stop the service"):
                manager.stop()
        except click.ClickException as error:
            output.warn(error.message)  # It may never have been started.
    manager.remove()
    output.result(
        {"file": str(manager.file), "existed": existed},
        f"Removed {manager.file}" if existed else f"There was no {manager.file}",
    )


@service.command()
@manager_option
def restart(manager: Manager) -> None:
    """Restart the daemon, as after an upgrade or a change of settings."""
    with _starting(manager, "Could not restart the service"):
        manager.restart()
    output.result({"restarted": True}, "Restarted.")


@contextmanager
def _starting(manager: Manager, failure: str) -> Iterator[None]:
    """Wait after the block until a new daemon answers. One from before is not the service's."""
    served = served_paths(manager)
    before = _answering(served)
    try:
        with _explained(failure):
            yield
        if not any(_answering(served) not in (None, before) for _ in tries(manager)):
            raise click.ClickException(
                f"{failure}: no new daemon answers at {served.socket}."
                + (f" Pid {before} did before; stop it if you ran it yourself." if before else "")
            )
    except click.ClickException as error:
        with suppress(OSError):
            if lines := manager.last_lines():
                raise click.ClickException(
                    f"{error.message}\nIts log ends with:\n{lines}"
                ) from None
        raise


def _answering(served: Paths) -> int | None:
    """Return the pid of the daemon that serves this home, if one does."""
    with (
        hypnod.Client(DEFAULT_NAMESPACE, socket=served.socket, timeout=15, connect_timeout=0) as h,
        suppress(hypnod.Error),
    ):
        return h.status().pid
    return None


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    advice = "Where there is no service manager, run `hypnod` itself."
    try:
        yield
    except subprocess.CalledProcessError as error:
        cause = f"`{shlex.join(error.cmd)}` said: {error.stderr.strip() or error}"
        raise click.ClickException(f"{failure}: {cause}\n{advice}") from None
    except OSError as error:
        raise click.ClickException(f"{failure}: {error}\n{advice}") from None
