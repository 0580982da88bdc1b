"""init."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import click
import tomli_w

from hypnoctl import output
from hypnoctl.cli import Command, option
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.namespaces import require_namespace
from hypnod._runtime.naming import namespace_for
from hypnod._runtime.project import (
    PROJECT_FILE,
    Project,
    main_worktree,
    nearest_root,
    remembered_name,
)


@click.command(cls=Command)
@click.argument("name", required=False)
@click.option("--also", multiple=True, help="A namespace that recall ranks in beside this one.")
@click.option("--force", is_flag=True, help="Replace a file that says something else.")
def init(name: str | None, also: tuple[str, ...], force: bool) -> None:
    """Give this project a namespace: NAME, or one that only it and its clones get."""
    file, project = name_project(option("namespace") if name is None else name, also, force=force)
    output.result(
        {"file": str(file), "namespace": project.namespace, "also": project.also},
        f"{file} puts this project in the namespace {project.namespace!r}.",
    )


def name_project(
    name: str | None, also: tuple[str, ...] = (), *, force: bool = False
) -> tuple[Path, Project]:
    root = main_worktree(nearest_root(".git"))
    file = root / PROJECT_FILE
    if name is not None:
        require_namespace(name)
    if file.exists() and not force:
        present = Project.read(file)
        if (name and name != present.namespace) or (also and also != present.also):
            raise click.ClickException(
                f"{file} already names {present.namespace!r}. `hypnoctl init --force` replaces it."
            )
        project = present
    else:
        name = name or _named_in(file) or remembered_name(root) or namespace_for(root)
        project = Project(name, also)
        settings = {"namespace": project.namespace} | ({"also": also} if also else {})
        file.write_bytes(tomli_w.dumps(settings).encode(errors="replace"))
    return file, project


def _named_in(file: Path) -> str | None:
    """Return the namespace in a project file, so that --force does not leave memories behind."""
    with suppress(InvalidArgument):
        return Project.read(file).namespace
    return None
