"""Runs searches in processes of their own, a few at a time."""

from __future__ import annotations

import asyncio
import json
import sys
from asyncio.subprocess import DEVNULL, PIPE
from dataclasses import dataclass
from typing import Any

from hypnod._contract import limits
from hypnod._contract.errors import Error, ResourceExhausted
from hypnod_daemon.engine.config import between
from hypnod_daemon.subjects.planning import search

# The search keeps its own deadline. This much later it is stopped, whatever it is doing.
_GRACE_SECONDS = 1.5
_MOST_WAITING = 100


@dataclass(frozen=True)
class PlannerSettings:
    """The settings under [planner]."""

    max_steps: int = 20
    max_seconds: float = 5
    max_mib: int = 200
    max_searches: int = 4
    learning_rate: float = between(0, 1, default=0.1)
    max_actions: int = 1000
    max_plans: int = 1000


class Searcher:
    """Queues searches, and runs each in a process of its own."""

    def __init__(self, settings: PlannerSettings) -> None:
        self._settings = settings
        self._turns = asyncio.Semaphore(settings.max_searches)
        self._waiting = 0

    async def solve(self, seconds: float, **problem: Any) -> dict[str, Any]:
        """Run `search.solve` in another process. Its time limit starts when its turn comes."""
        if self._waiting >= _MOST_WAITING:
            raise ResourceExhausted(f"{_MOST_WAITING} searches are waiting already.", "QUEUE_FULL")
        question = problem | {"seconds": seconds, "max_bytes": self._settings.max_mib * limits.MIB}
        self._waiting += 1
        try:
            async with self._turns:
                return await _ask(json.dumps(question).encode(), seconds + _GRACE_SECONDS)
        finally:
            self._waiting -= 1


async def _ask(question: bytes, seconds: float) -> dict[str, Any]:
    # -P keeps the working directory off the module path.
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", search.__name__, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )
    try:
        output, _ = await asyncio.wait_for(process.communicate(question), seconds)
    except TimeoutError:
        return {"status": search.GAVE_UP}
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode:
        raise Error(
            f"The planner's process ended with status {process.returncode}.", "SEARCH_FAILED"
        )
    answer: dict[str, Any] = json.loads(output)
    return answer
