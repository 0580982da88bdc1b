"""serve, ui and dashboard."""

from __future__ import annotations

import errno
import html
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

import click

from hypnoctl import output, progress
from hypnoctl.cli import Command, client, option, paths
from hypnoctl.commands.mcp import tools
from hypnoctl.mcp.toolbox import Toolbox
from hypnoctl.web import documents, recording, token_file
from hypnod._contract.paths import diagnose
from hypnod._runtime.project import Project

_PORT = 7470
_PORTS = click.IntRange(0, 65535)


@click.command(cls=Command)
@click.option("--port", type=_PORTS, default=_PORT, show_default=True, help="0 is any free one.")
@tools
def serve(port: int, tools: list[str]) -> None:
    """Serve the page, MCP and the RPCs over HTTP, on loopback and only with the token."""
    _serve(_listen(port), tools, lambda url, token: None)


@click.command(cls=Command)
@click.option("--port", type=_PORTS, help=f"By default {_PORT}, or a free one if that is taken.")
def ui(port: int | None) -> None:
    """Serve the page, and open it in the browser."""
    try:
        listener = _listen(_PORT if port is None else port)
    except click.ClickException:
        if port is not None:
            raise
        listener = _listen(0)
    # Other users can see a browser's arguments, so it gets the token through a private file.
    opener = paths().home / f"ui-{listener.getsockname()[1]}.html"

    def open_browser(url: str, token: str) -> None:
        link = html.escape(f"{url}sign-in#{urlencode({'token': token})}")
        with output.private_file(opener) as out:
            out.write(f'<meta http-equiv="refresh" content="0; url={link}">'.encode())
        threading.Thread(target=_browse, args=[opener], daemon=True).start()

    try:
        _serve(listener, [], open_browser)
    finally:
        opener.unlink(missing_ok=True)


@click.command(cls=Command)
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
def dashboard(file: Path) -> None:
    """Write FILE, a copy of the page that shows this namespace and needs no server or network."""
    h = client()
    with progress.bar("Reading") as show:
        page = documents.standalone(h.namespace, recording.record(h, show))
    with output.private_file(file) as out:
        output.json_writer(out)(page.encode())  # Stored text is in the page only as JSON.
    if str(file) != "-":
        output.result({"path": str(file)}, f"Open {file.absolute().as_uri()}")


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else "it is not allowed"
        raise click.ClickException(
            f"Cannot use port {port}: {cause}. Try another --port."
        ) from None
    # Its connections inherit this. Without it, each reply's body waits for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _serve(listener: socket.socket, sets: list[str], then: Callable[[str, str], None]) -> None:
    from hypnoctl.web import server

    home, url = paths().home, f"http://127.0.0.1:{listener.getsockname()[1]}/"
    namespace, token = Project.of_person(option("namespace")).namespace, token_file.token_in(home)

    def on_ready() -> None:
        file = home / token_file.NAME
        about = {"url": url, "token_file": str(file), "namespace": namespace}
        output.result(about, f"Serving {url} until Ctrl-C. The token is in {file}")
        if cause := diagnose(paths().socket):
            output.warn(f"No daemon answers yet: {cause}. Start one with `hypnod`.")
        then(url, token)

    toolbox = Toolbox(sets, writes_files=False)
    server.serve(server.Site(option("home"), namespace, toolbox, token), listener, on_ready)


def _browse(file: Path) -> None:
    if not webbrowser.open(file.as_uri()):
        click.echo("No browser was found. Open that address, and paste the token.", err=True)
