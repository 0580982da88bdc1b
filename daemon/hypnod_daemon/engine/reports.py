"""Files under reports/, which are rendered from the database and never read back."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hypnod._contract.files import PARTIAL, replacing


@dataclass(frozen=True)
class ReportSettings:
    """The settings under [reports]."""

    folder: str | None = None


class Reports:
    """Writes and removes the files in each namespace's folder of reports."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # Of every report. Nothing else in the folder is touched, as it may be the user's.
        self.names: set[str] = set()

    def remove_litter(self) -> None:
        """Remove what a crash left half written."""
        for name in self.names:
            for file in list(self._folder.glob(f"*/{name}{PARTIAL}")):
                _remove(file)

    def path(self, namespace: str, name: str) -> Path:
        return self._folder / _folder_name(namespace) / name

    def write(self, namespace: str, name: str, text: str) -> None:
        """Write a report, or delete it if the text is empty.

        An unchanged file is left alone, so that tools which watch it stay quiet.
        """
        path = self.path(namespace, name)
        if text:
            content = text.encode()
            if not path.is_file() or path.read_bytes() != content:
                with replacing(path) as aside:
                    aside.write_bytes(content)
        elif path.is_file():
            _remove(path)

    def keep_only(self, namespaces: Iterable[str], name: str) -> None:
        """Remove a report from the folder of each namespace that no longer exists."""
        wanted = set(map(_folder_name, namespaces))
        for file in list(self._folder.glob(f"*/{name}")):
            if file.parent.name not in wanted:
                _remove(file)


def _remove(file: Path) -> None:
    file.unlink()
    with suppress(OSError):  # Other files are in it.
        file.parent.rmdir()


def _folder_name(namespace: str) -> str:
    """A plain name as it is. Any other gets a hash, since file systems fold case and form."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", namespace):
        return namespace
    readable = re.sub(r"[^A-Za-z0-9_-]+", "_", namespace)[:48]
    return f"_{readable}.{hashlib.sha256(namespace.encode()).hexdigest()[:16]}"
