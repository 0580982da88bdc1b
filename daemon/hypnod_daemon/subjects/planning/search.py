"""The search for a plan. It runs as a process of its own: a question on stdin, an answer on stdout.

It is pure Python, which in the daemon would hold up every other call. Hasty passes find some plan,
and A* then finds the cheapest or runs out of time.
"""

from __future__ import annotations

import gc
import heapq
import json
import math
import os
import sys
import time
from typing import Any, NamedTuple

from hypnod_daemon.subjects.planning.estimate import Estimate
from hypnod_daemon.subjects.planning.problem import Problem, State

FOUND, IMPOSSIBLE, TOO_LONG, GAVE_UP = "found", "impossible", "too_long", "gave_up"

# For each pass: how far it trusts the estimate, and its share of the time that is left.
_PASSES = ((4.0, 0.6), (1.5, 0.25), (1.0, 1.0))
_ROUNDING = 1e-9
_BYTES_PER_STATE, _BYTES_PER_VARIABLE = 480, 8

# The last step's name, and the trail before it.
Trail = tuple[str, "Trail"] | None


class Result(NamedTuple):
    """How a search ended, with the plan's steps and cost if it found one."""

    status: str
    steps: tuple[str, ...] = ()
    cost: float = math.inf


class Search:
    """A best-first search for the cheapest plan."""

    def __init__(self, problem: Problem, max_steps: int, max_bytes: int) -> None:
        self._problem = problem
        self._estimate = Estimate(problem)
        self._max_steps = max_steps
        self._max_bytes = max_bytes

    def run(self, trust: float, under: float, ends: float) -> Result:
        """Look for a plan that costs less than `under`. With a trust of 1, it is the cheapest."""
        problem, estimate = self._problem, self._estimate
        # A dearer way to a state is still worth keeping if it takes fewer steps.
        reached: dict[State, tuple[tuple[float, int], ...]] = {problem.start: ((0.0, 0),)}
        queue: list[tuple[float, float, int, int, float, State, Trail]] = []
        if estimate(problem.start) < math.inf:
            queue.append((0, 0, 0, 0, 0.0, problem.start, None))
        queued, status = 0, IMPOSSIBLE
        while queue:
            _, _, steps, _, cost, state, trail = heapq.heappop(queue)
            if (cost, steps) not in reached[state]:
                continue
            if all(each[state[each.place]] for each in problem.goal):
                return Result(FOUND, _steps_of(trail), cost)
            if time.monotonic() > ends or self._bytes(queued) > self._max_bytes:
                return Result(GAVE_UP)
            for name, price, conditions, effects in problem.actions:
                if not all(each[state[each.place]] for each in conditions):
                    continue
                values = list(state)
                for effect in effects:
                    values[effect.place] = effect[values[effect.place]]
                following, spent, taken = tuple(values), cost + price, steps + 1
                known = reached.get(following, ())
                if any(c <= spent + _ROUNDING and n <= taken for c, n in known):
                    continue
                if spent + (left := estimate(following)) >= under - _ROUNDING:
                    continue
                if taken > self._max_steps:
                    status = TOO_LONG
                    continue
                rivals = ((c, n) for c, n in known if c < spent or n < taken)
                reached[following] = (*rivals, (spent, taken))
                queued += 1
                entry = (
                    round(spent + trust * left, 9),
                    left,
                    taken,
                    queued,
                    spent,
                    following,
                    (name, trail),
                )
                heapq.heappush(queue, entry)
        return Result(status)

    def _bytes(self, states: int) -> int:
        variables = self._problem.variables.values()
        each = _BYTES_PER_STATE + _BYTES_PER_VARIABLE * len(variables)
        return states * each + sum(variable.bytes for variable in variables)


def _steps_of(trail: Trail) -> tuple[str, ...]:
    steps = []
    while trail:
        name, trail = trail
        steps.append(name)
    return tuple(reversed(steps))


def solve(
    state: Any, goal: Any, actions: Any, max_steps: int, max_bytes: int, seconds: float
) -> dict[str, Any]:
    ends = time.monotonic() + seconds
    search = Search(Problem(state, goal, actions), max_steps, max_bytes)
    best = Result(GAVE_UP)
    for trust, share in _PASSES:
        result = search.run(trust, best.cost, ends - (1 - share) * (ends - time.monotonic()))
        is_settled = result.status in (IMPOSSIBLE, TOO_LONG) or (result.status, trust) == (FOUND, 1)
        if result.status == FOUND or best.status != FOUND:
            best = result
        if is_settled:
            break
    found = best.status == FOUND
    return {
        "status": best.status,
        "steps": best.steps,
        "cost": best.cost if found else 0,
        "optimal": found and is_settled,
    }


if __name__ == "__main__":
    os.nice(10)  # Clients' calls come first.
    gc.disable()  # It makes no cycles, and a collection over a million states would overrun.
    json.dump(solve(**json.load(sys.stdin)), sys.stdout)
