"""A lower bound on the cost that is left, from the conditions that every plan must bring about.

The goal's conditions are such landmarks, and so is a precondition of all the actions that can help
with one. Each landmark in turn takes its share of what those actions still have of their cost, so
no cost is counted twice and the sum never overshoots.
"""

from __future__ import annotations

import math
from operator import itemgetter

from hypnod_daemon.subjects.planning import rules
from hypnod_daemon.subjects.planning.problem import Condition, Operator, Problem, State

_MOST_REMEMBERED = 100_000


class Estimate:
    """The search's heuristic: a lower bound on the cost from a state to the goal."""

    def __init__(self, problem: Problem) -> None:
        self._actions = problem.actions
        self._goal = problem.goal
        self._needed_by = [{each.key for each in action.conditions} for action in self._actions]
        self._helpers: dict[tuple[int, str], list[int]] = {}
        self._needs: dict[tuple[int, str], list[Condition]] = {}
        pending = list(problem.goal)
        for condition in pending:
            if condition.key not in self._helpers:
                helpers = [n for n, a in enumerate(self._actions) if a.may_turn(condition, True)]
                keys = [self._needed_by[n] for n in helpers]
                first = self._actions[helpers[0]].conditions if helpers else []
                needs = [each for each in first if all(each.key in some for some in keys)]
                self._helpers[condition.key], self._needs[condition.key] = helpers, needs
                pending += needs
        self._seen_by = itemgetter(*{place for place, _ in self._helpers})
        # Once one of these is false it stays so, and the actions that need it are out.
        helping = {n for helpers in self._helpers.values() for n in helpers}
        wanted = {c.key: c for n in helping for c in self._actions[n].conditions}.values()
        self._final = [c for c in wanted if not any(a.may_turn(c, True) for a in self._actions)]
        self._known: dict[object, float] = {}

    def __call__(self, state: State) -> float:
        """Infinite if the goal is out of reach."""
        relevant = self._seen_by(state), *[each[state[each.place]] for each in self._final]
        if relevant not in self._known:
            if len(self._known) == _MOST_REMEMBERED:
                self._known.clear()
            self._known[relevant] = self._work_out(state)
        return self._known[relevant]

    def _work_out(self, state: State) -> float:
        landmarks, seen = list(self._goal), set()
        lost = {each.key for each in self._final if not each[state[each.place]]}
        left: dict[int, float] = {}
        total = 0.0
        for condition in landmarks:
            if condition[state[condition.place]] or condition.key in seen:
                continue
            seen.add(condition.key)
            landmarks += self._needs[condition.key]
            value = condition.variable.values[state[condition.place]]
            shares = {
                n: _share(self._actions[n], condition, value)
                for n in self._helpers[condition.key]
                if lost.isdisjoint(self._needed_by[n])
            }
            prices = [
                left.setdefault(n, self._actions[n].cost) / share
                for n, share in shares.items()
                if share
            ]
            if not prices:
                return math.inf
            total += (price := min(prices))
            for n, share in shares.items():
                if share:
                    left[n] = max(left[n] - price * share, 0)
        return total


def _share(action: Operator, condition: Condition, value: float) -> float:
    """At most how much of the way to a condition one use of an action covers, from 0 to 1."""
    _, operator, bound = condition.clause
    if not (condition.variable.is_numeric and operator in rules.ORDERINGS):
        return 1
    sign = 1 if operator.startswith("gt") else -1
    gap, gain = sign * (bound - value), 0.0
    for effect in action.effects:
        if effect.may_turn(condition, True):
            _, kind, operand = effect.clause
            if kind == "set":
                gain += max(sign * (operand - value), 0)
            elif kind == "increment" or rules.holds(
                rules.CEILING if sign > 0 else 0, condition.clause
            ):
                gain += operand
            else:
                # It stops short of the bound, but may still cover the part before that.
                gain += min(operand, max(sign * ((rules.CEILING if sign > 0 else 0) - value), 0))
    return 0 if not gain else min(gain / gap, 1) if gap else 1
