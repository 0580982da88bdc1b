"""Does long work in slices of a few milliseconds, so that other work passes in between."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Protocol, TypeVar

from hypnod_daemon.engine.store.transaction import Transaction, View

T = TypeVar("T")
R = TypeVar("R")
AView = TypeVar("AView", bound=View)

_SLICE_SECONDS = 0.002


class Workspace(Protocol):
    """The store, or a throwaway copy of it."""

    def read(self, namespace: str, work: Callable[[View], T]) -> Awaitable[T]: ...
    def write(self, namespace: str, work: Callable[[Transaction], T]) -> Awaitable[T]: ...


async def in_slices(
    workspace: Workspace,
    namespace: str,
    items: Iterable[T],
    work: Callable[[Transaction, T], object],
    seconds: float = _SLICE_SECONDS,
) -> None:
    """Write something for each item, with a transaction for each slice."""
    remaining = deque(items)
    while remaining:
        await workspace.write(namespace, partial(_one_slice, remaining, work, seconds))


async def read_in_slices(
    workspace: Workspace, namespace: str, items: Iterable[T], work: Callable[[View, T], R]
) -> list[R]:
    """The result for each item, with a snapshot for each slice."""
    remaining, results = deque(items), list[R]()
    while remaining:
        results += await workspace.read(
            namespace, partial(_one_slice, remaining, work, _SLICE_SECONDS)
        )
    return results


def _one_slice(
    remaining: deque[T], work: Callable[[AView, T], R], seconds: float, view: AView
) -> list[R]:
    ends = time.monotonic() + seconds
    results = [work(view, remaining.popleft())]
    while remaining and time.monotonic() < ends:
        results.append(work(view, remaining.popleft()))
    return results
