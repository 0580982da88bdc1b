"""The `hypnod` command."""

from __future__ import annotations

import asyncio
import os
import sys
from pathlib import Path

import click

from hypnod._contract.errors import Error
from hypnod._contract.paths import Paths
from hypnod._contract.version import __version__

# Each is read when its library is imported. The first two keep the daemon from phoning home; the
# next stop libraries from starting thread pools that would compete with ours.
ENVIRONMENT = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "PROMETHEUS_DISABLE_CREATED_SERIES": "true",
}

# Refusals that no restart mends. A service's unit names the exit status that prevents one.
_LASTING = ("BAD_CONFIG", "FILE_DAMAGED", "FILE_FOREIGN", "FILE_NEWER", "SOCKET_PATH_TOO_LONG")


@click.group(invoke_without_command=True)
@click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    help="The daemon's folder. By default HYPNOD_HOME, or the user's data folder.",
)
@click.option(
    "--socket",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to listen. By default HYPNOD_SOCKET, or run/hypnod.sock in the home.",
)
@click.option("--test-clock", is_flag=True, help="Let clients move the time. For tests only.")
@click.version_option(__version__)
@click.pass_context
def main(context: click.Context, home: Path | None, socket: Path | None, test_clock: bool) -> None:
    """Run the hypnod daemon in the foreground: durable, shared memory for AI agents."""
    os.environ.update(ENVIRONMENT)
    os.umask(0o077)
    # The writer gives up the GIL at each step of each statement. At the default of 5 ms, one busy
    # thread would stretch a commit a hundredfold.
    sys.setswitchinterval(0.0005)

    try:
        paths = context.obj = Paths.resolve(home, socket)
        # A dry run's copy of a namespace belongs on the same disk and behind the same mode.
        os.environ["SQLITE_TMPDIR"] = str(paths.home)

        from hypnod_daemon import app, daemon

        if context.invoked_subcommand is None:
            asyncio.run(daemon.serve(app.build(paths, test_clock=test_clock)))
    except Error as error:
        status = os.environ.get("HYPNOD_REFUSAL_STATUS", "")
        if status.isdecimal() and error.reason in _LASTING:
            click.echo(f"Error: {error}", err=True)
            context.exit(int(status))
        raise click.ClickException(str(error)) from error


@main.command()
@click.pass_obj
def check(paths: Paths) -> None:
    """Check the settings and the database file, while the daemon is stopped."""
    from hypnod_daemon import app, daemon

    try:
        daemon.check(app.build(paths))
    except Error as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"{paths.database} and its settings are sound.")


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--revive-erased", is_flag=True, help="Bring back what has been erased since, too.")
@click.pass_obj
def restore(paths: Paths, file: Path, revive_erased: bool) -> None:
    """Put the backup FILE in the database's place, while the daemon is stopped."""
    from hypnod_daemon import app, daemon

    try:
        engine = app.build(paths, test_clock=paths.test_clock.exists())
        kept, erased = daemon.restore_from(file, engine, revive_erased=revive_erased)
    except (Error, OSError) as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"Restored {file}.")
    if erased:
        click.echo(f"{erased:,} thing(s) in it had been erased since, and stay so.")
    if kept:
        click.echo(f"The file that it replaced is now {kept}.")


@main.command(hidden=True)
@click.pass_obj
def prepare_records(paths: Paths) -> None:
    """Work for a daemon that imports."""
    from hypnod_daemon import app
    from hypnod_daemon.engine.export import workers

    workers.work(app.build(paths).records)
