"""A planning problem in the form that the search works on: a state is a tuple of small numbers."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from hypnod_daemon.subjects.planning import rules
from hypnod_daemon.subjects.planning.rules import Clause, Path

State = tuple[int, ...]


class Variable:
    """One part of the state. Each value that it takes gets a number."""

    def __init__(self, place: int, start: Any) -> None:
        self.place = place
        self.values: list[Any] = []
        self.bytes = 0
        # Whether it only ever holds a number. Then more is better or worse for each condition.
        self.is_numeric = rules.is_number(start)
        # Whether it is only ever set as a whole. Then each effect meets a condition, or does not.
        self.is_only_set = True
        self._numbers: dict[str, int] = {}
        self.number_of(start)

    def number_of(self, value: Any) -> int:
        spelling = json.dumps(value, sort_keys=True)
        if spelling not in self._numbers:
            self._numbers[spelling] = len(self.values)
            self.values.append(value)
            self.bytes += 400 + 4 * len(spelling)
        return self._numbers[spelling]


class Condition(dict[int, bool]):
    """For the number of each value, whether it holds. It fills itself in."""

    def __init__(self, variable: Variable, clause: Clause) -> None:
        self.variable, self.place, self.clause = variable, variable.place, clause
        self.key = (variable.place, json.dumps(clause, sort_keys=True))

    def __missing__(self, number: int) -> bool:
        self[number] = holds = rules.holds(self.variable.values[number], self.clause)
        return holds


class Effect(dict[int, int]):
    """For the number of each value, that of the next. It fills itself in."""

    def __init__(self, variable: Variable, clause: Clause) -> None:
        self.variable, self.place, self.clause = variable, variable.place, clause
        path, operator, operand = clause
        sets_whole = operator == "set" and not path
        counts = operator in rules.RISES + rules.FALLS and not path
        variable.is_only_set &= sets_whole
        variable.is_numeric &= counts or (sets_whole and rules.is_number(operand))

    def __missing__(self, number: int) -> int:
        value = rules.applied(self.variable.values[number], self.clause)
        self[number] = following = self.variable.number_of(value)
        return following

    def may_turn(self, condition: Condition, to: bool) -> bool:
        """Whether it can bring a condition closer to being true, or false. In doubt, it can."""
        variable, wanted = self.variable, condition.clause.operator
        if condition.variable is not variable:
            return False
        if variable.is_only_set:
            return condition[self[0]] == to
        if variable.is_numeric and wanted in rules.ORDERINGS and self.clause.operator != "set":
            return (self.clause.operator in rules.RISES) == (wanted.startswith("gt") == to)
        return True


class Operator(NamedTuple):
    """An action compiled for the search, with conditions and effects on numbered values."""

    name: str
    cost: float
    conditions: list[Condition]
    effects: list[Effect]

    def may_turn(self, condition: Condition, to: bool) -> bool:
        return any(effect.may_turn(condition, to) for effect in self.effects)


class Problem:
    """A start, a goal and the operators, compiled for the search."""

    def __init__(self, state: Any, goal: dict[str, Any], actions: list[dict[str, Any]]) -> None:
        self._state = state
        written = [
            goal,
            *(action[part] for action in actions for part in ("preconditions", "effects")),
        ]
        self._paths = {tuple(path.split(".")) for each in written for path in each}
        self.variables: dict[Path, Variable] = {}
        self._conditions: dict[tuple[int, str], Condition] = {}
        self.goal = self._conditions_of(goal)
        self.actions = [
            Operator(
                action["name"],
                action["cost"],
                self._conditions_of(action["preconditions"]),
                [
                    Effect(*self._placed(each))
                    for each in rules.clauses("", action["effects"], rules.EFFECTS)
                ],
            )
            for action in actions
        ]
        self._drop_unreachable()
        self._drop_irrelevant()
        self.start: State = (0,) * len(self.variables)

    def _placed(self, clause: Clause) -> tuple[Variable, Clause]:
        """A clause's variable, and the clause relative to it. Nested paths share a variable."""
        path = clause.path
        root = next(path[:end] for end in range(1, len(path) + 1) if path[:end] in self._paths)
        if root not in self.variables:
            self.variables[root] = Variable(len(self.variables), rules.at(self._state, root))
        return self.variables[root], clause._replace(path=path[len(root) :])

    def _conditions_of(self, written: dict[str, Any]) -> list[Condition]:
        made = (
            Condition(*self._placed(each)) for each in rules.clauses("", written, rules.CONDITIONS)
        )
        return [self._conditions.setdefault(each.key, each) for each in made]

    def _drop_unreachable(self) -> None:
        """Drop the actions with a precondition that nothing can bring about."""
        unmet: dict[int, list[Condition]] = {}
        for condition in self._conditions.values():
            if not condition[0]:
                unmet.setdefault(condition.place, []).append(condition)
        blocked = {condition.key for group in unmet.values() for condition in group}
        waiting, grew = self.actions, True
        while grew:
            ready = [a for a in waiting if not any(each.key in blocked for each in a.conditions)]
            names, grew = {action.name for action in ready}, bool(ready)
            waiting = [action for action in waiting if action.name not in names]
            for effect in (effect for action in ready for effect in action.effects):
                blocked -= {c.key for c in unmet.get(effect.place, ()) if effect.may_turn(c, True)}
        stuck = {action.name for action in waiting}
        self.actions = [action for action in self.actions if action.name not in stuck]

    def _drop_irrelevant(self) -> None:
        """Keep only actions that may help with a condition which is false, or may become so.

        Any plan stays valid with the others left out. Then drop effects that nothing looks at.
        """
        touching: dict[int, dict[str, Operator]] = {}
        for action in self.actions:
            for effect in action.effects:
                touching.setdefault(effect.place, {})[action.name] = action
        useful: dict[str, Operator] = {}
        needed = {condition.key: condition for condition in self.goal}
        served: set[tuple[int, str]] = set()
        while pressing := [
            condition
            for key, condition in needed.items()
            if key not in served
            and (
                not condition[0]
                or any(
                    name in useful and action.may_turn(condition, False)
                    for name, action in touching.get(condition.place, {}).items()
                )
            )
        ]:
            for condition in pressing:
                served.add(condition.key)
                for action in touching.get(condition.place, {}).values():
                    if action.may_turn(condition, True):
                        useful[action.name] = action
                        needed |= {each.key: each for each in action.conditions}
        watched = {condition.place for condition in needed.values()}
        self.actions = [
            action._replace(effects=[each for each in action.effects if each.place in watched])
            for action in self.actions
            if action.name in useful
        ]
