"""Counts the day's tokens, for all namespaces together."""

from __future__ import annotations

from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction, View

# Keys in `meta`.
_DAY, _TOKENS = "llm_day", "llm_tokens"


def spent_today(view: View) -> int:
    """The tokens used since midnight, UTC."""
    return int(view.meta(_TOKENS)) if view.meta(_DAY) == view.now // DAY else 0


class Allowance:
    """The daily cap. It writes to the store itself, since a dry run's tokens are real."""

    def __init__(self, store: Store, daily_tokens: int) -> None:
        self._store = store
        self._daily_tokens = daily_tokens
        # Since the daemon started.
        self.total = 0

    def left(self) -> int:
        return self._daily_tokens - self._store.peek(EVERYWHERE, spent_today)

    async def charge(self, tokens: int) -> None:
        """A negative number gives back what was charged in advance."""

        def add(tx: Transaction) -> None:
            tx.set_meta(_TOKENS, max(spent_today(tx) + tokens, 0))
            tx.set_meta(_DAY, tx.now // DAY)

        self.total += tokens
        await self._store.write(EVERYWHERE, add)
