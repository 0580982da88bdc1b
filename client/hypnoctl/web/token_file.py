"""The token that every request needs, kept in the home."""

from __future__ import annotations

import os
import re
import secrets
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from hypnod import FailedPrecondition
from hypnod._contract.decoding import decode

NAME = "serve.token"
_TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]{20,200}")


def token_in(home: Path) -> str:
    """Return the home's token, which is made on first use."""
    file = home / NAME
    if not file.exists():
        _create(file)
    about = file.stat()
    if about.st_uid != os.getuid() or stat.S_IMODE(about.st_mode) & 0o077:
        problem = "Other users could have read"
    elif not _TOKEN.fullmatch(token := decode(file.read_bytes()).strip()):
        problem = "There is no token of 20 to 200 letters and digits in"
    else:
        return token
    raise FailedPrecondition(f"{problem} {file}. Delete it to get a new token.", "BAD_TOKEN_FILE")


def _create(file: Path) -> None:
    """The file appears whole, and of two servers that start together, both get the first one's."""
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as aside, suppress(FileExistsError):
        print(secrets.token_urlsafe(32), file=aside, flush=True)
        os.link(aside.name, file)
