"""The file that a proposal may carry, and where in a project it may go."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from hypnod._contract.errors import Conflict, FailedPrecondition
from hypnod._contract.files import replacing
from hypnod._contract.paths import PathLike
from hypnod._runtime.project import PROJECT_FILE, nearest_root


@dataclass(frozen=True, slots=True)
class Draft:
    """A file that a proposal would add to a project. `path` is relative to the project."""

    category: str
    path: str
    text: str

    def target(self, project: PathLike | None = None, *, overwrite: bool = False) -> Path:
        """Return where the file would go. Raises if that is outside the project, or taken."""
        root = Path(project or nearest_root(PROJECT_FILE, ".git")).resolve()
        target = (root / self.path).resolve()
        if not root.is_dir() or not target.is_relative_to(root):
            raise FailedPrecondition(
                f"{self.path} does not lead to a place inside the folder {root}.", "OUTSIDE_PROJECT"
            )
        is_taken = target.exists() and not (
            target.is_file() and target.read_bytes() == self.text.encode()
        )
        if is_taken and not overwrite:
            raise Conflict(f"{target} exists. Move it away, or ask to overwrite it.", "FILE_EXISTS")
        return target

    def write(self, project: PathLike | None = None, *, overwrite: bool = False) -> Path:
        """Write the file into the project, by default the current one, and return its path."""
        target = self.target(project, overwrite=overwrite)
        with replacing(target) as aside:
            aside.write_bytes(self.text.encode())
        return target
