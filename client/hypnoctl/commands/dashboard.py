"""dashboard."""

from __future__ import annotations

from pathlib import Path

import click

from hypnoctl import output, progress
from hypnoctl.cli import Command, client
from hypnoctl.dashboard import contents, page


@click.command(cls=Command)
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
def dashboard(file: Path) -> None:
    """Write FILE, a page that shows this namespace and needs no server or network."""
    with progress.bar("Reading") as show:
        html = page.render(contents.collect(client(), show))
    with output.private_file(file) as out:
        output.json_writer(out)(html.encode())  # Stored text is in the page only as JSON.
    if str(file) != "-":
        output.result({"path": str(file)}, f"Open {file.absolute().as_uri()}")
