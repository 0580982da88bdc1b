"""Files under reports/, which are rendered from the database and never read back."""

from __future__ import annotations

import hashlib
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from hypnod_daemon.engine.files import replacing


class Reports:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, namespace: str, name: str) -> Path:
        return self._folder / _folder_name(namespace) / name

    def write(self, namespace: str, name: str, text: str) -> None:
        """Only on a change, so that tools which watch the file stay quiet. No text, no file."""
        path = self.path(namespace, name)
        if text:
            content = text.encode()
            if not path.is_file() or path.read_bytes() != content:
                with replacing(path) as aside:
                    aside.write_bytes(content)
        elif path.parent.is_dir():
            for file in path.parent.glob(f"{name}*"):  # With what a crash left half written.
                file.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()

    def keep_only(self, namespaces: Iterable[str], name: str) -> None:
        """Remove a report from the folder of each namespace that no longer exists."""
        wanted = set(map(_folder_name, namespaces))
        for file in list(self._folder.glob(f"*/{name}")):
            if file.parent.name not in wanted:
                shutil.rmtree(file.parent)


def _folder_name(namespace: str) -> str:
    """A plain name as it is. Any other gets a hash, since file systems fold case and form."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", namespace):
        return namespace
    readable = re.sub(r"[^A-Za-z0-9_-]+", "_", namespace)[:48]
    return f"_{readable}.{hashlib.sha256(namespace.encode()).hexdigest()[:16]}"
