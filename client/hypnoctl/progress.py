"""A progress bar, shown only in a terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.markup import escape
from rich.progress import Progress

from hypnoctl import output
from hypnoctl.terminal import safe


@contextmanager
def bar(title: str) -> Iterator[Callable[[float], None]]:
    """Show a progress bar, and yield a function that takes the share that is done."""
    screen = output.console(stderr=True)
    with Progress(console=screen, transient=True, disable=not screen.is_terminal) as progress:
        task = progress.add_task(escape(safe(title)), total=1)
        yield lambda share: progress.update(task, completed=min(share, 1))
