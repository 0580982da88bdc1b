"""Commits long work in slices of a few milliseconds, so that other writes pass in between."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import Protocol, TypeVar

from hypnod_daemon.engine.store.transaction import Transaction, View

T = TypeVar("T")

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
    remaining = deque(items)

    def one_slice(transaction: Transaction) -> None:
        ends = time.monotonic() + seconds
        work(transaction, remaining.popleft())
        while remaining and time.monotonic() < ends:
            work(transaction, remaining.popleft())

    while remaining:
        await workspace.write(namespace, one_slice)
