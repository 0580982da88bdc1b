import json
import random
from datetime import timedelta

import pytest

import hypnod
from hypnod_daemon.subjects.planning import rules
from hypnod_daemon.subjects.planning.search import solve
from tests.support import run


def meets(state, conditions):
    return all(rules.holds(state, each) for each in rules.clauses("", conditions, rules.CONDITIONS))


def after(state, action):
    for effect in rules.clauses("", action["effects"], rules.EFFECTS):
        state = rules.applied(state, effect)
    return state


def exhaustive(state, goal, actions, max_steps):
    """The lowest cost among all sequences, or None."""
    layer, costs = {json.dumps(state): 0}, []
    for _ in range(max_steps + 1):
        following = {}
        for spelled, cost in layer.items():
            here = json.loads(spelled)
            costs += [cost] * meets(here, goal)
            for action in actions:
                if meets(here, action["preconditions"]):
                    key, total = (
                        json.dumps(after(here, action), sort_keys=True),
                        cost + action["cost"],
                    )
                    following[key] = min(total, following.get(key, total))
        layer = following
    return min(costs, default=None)


def random_problem(seed):
    pick = random.Random(seed)

    def number():
        return pick.choice([0, 1, 2, 30, 50, 95, 100, 120])

    def some(count, numeric, listing):
        def one():
            path = pick.choice(["a", "b", "n.x", "n.x", "n.y", "tags", "odd", "odd.part"])
            if path in "ab":
                return path, pick.random() < 0.6
            if path.startswith("n."):
                return path, {pick.choice(numeric): number()}
            if path == "tags":
                return path, {pick.choice(listing): pick.choice("pq")}
            return path, {pick.choice(numeric + listing): number()}

        return dict(one() for _ in range(count))

    def conditions(count):
        extra = pick.choice([{}] * 6 + [{"n.y": {"exists": True}}, {"n.x": {"in": [1, 50]}}])
        return some(count, ["gt", "gte", "gte", "lt", "lte", "eq", "ne"], ["contains"]) | extra

    effects = (
        ["set", "increase", "increase", "decrease", "increment", "decrement"],
        ["add", "remove"],
    )
    actions = [
        {
            "name": str(n),
            "cost": pick.choice([0, 0.5, 1, 1, 2.5, 7]),
            "preconditions": conditions(pick.randrange(2)),
            "effects": some(pick.randint(1, 3), *effects),
        }
        for n in range(7)
    ]
    state = {"a": False, "n": {"x": number()} | pick.choice([{}, {"y": number()}]), "tags": ["q"]}
    # Most goals describe where a random walk ends, or few would have a plan.
    goal, end = {}, state
    for action in pick.choices(actions, k=8):
        end = after(end, action) if meets(end, action["preconditions"]) else end
    for wish in (conditions(1) for _ in range(40 * (seed % 4 > 0))):
        goal |= wish if meets(end, wish) and not meets(state, wish) else {}
    return state, goal or conditions(2), actions, pick.randint(2, 4)


def test_the_cost_equals_that_of_exhaustive_search_and_each_plan_works():
    long_plans = 0
    for seed in range(300):
        state, goal, actions, max_steps = problem = random_problem(seed)
        answer, lowest = solve(*problem, max_bytes=2**30, seconds=600), exhaustive(*problem)
        if lowest is None:
            assert answer["status"] in ("impossible", "too_long"), seed
            if answer["status"] == "impossible" and max_steps < 3:
                assert exhaustive(state, goal, actions, max_steps + 2) is None, seed
            continue
        assert answer["optimal"] and answer["cost"] == pytest.approx(lowest), seed
        for step in answer["steps"]:
            assert meets(state, actions[int(step)]["preconditions"]), seed
            state = after(state, actions[int(step)])
        assert meets(state, goal) and len(answer["steps"]) <= max_steps, seed
        long_plans += len(answer["steps"]) > 1
    assert long_plans > 50


@pytest.mark.parametrize(
    ("start", "effect", "end"),
    [
        (95, {"increase": 10}, 100),
        (512, {"increase": 10}, 512),
        (95, {"increment": 10}, 105),
        (3, {"decrease": 10}, 0),
        (3, {"decrement": 10}, 0),
        (None, {"increment": 1}, 1),
        (["a"], {"add": "a"}, ["a"]),
        (["a", "b"], {"remove": "a"}, ["b"]),
    ],
)
def test_effects(start, effect, end):
    assert after({"x": start}, {"effects": {"x": effect}}) == {"x": end}


@pytest.fixture
def kitchen(h):
    h.planner.add_action("boil", {"kettle.water": {"gte": 1}}, {"hot": True}, cost=2)
    h.planner.add_action("fill", effects={"kettle.water": {"increment": 1}})
    h.planner.add_action("microwave", effects={"hot": True}, cost=2, success_rate=0.6)
    return h.planner


def test_plans_are_reused_until_outcomes_make_another_cheaper(kitchen):
    plan = kitchen.plan({}, {"hot": True})
    assert (plan.steps, plan.cost, plan.optimal, plan.reused) == (["fill", "boil"], 3, True, False)
    again = kitchen.plan({}, {"hot": True})
    assert (again.id, again.reused) == (plan.id, True)

    for _ in range(2):
        moved = kitchen.report(plan.id, False, failed_step=1)
    assert [(a.id, a.success_rate) for a in moved] == [("fill", 1), ("boil", pytest.approx(0.81))]
    assert kitchen.plan({}, {"hot": True}).steps == ["microwave"]
    assert kitchen.get(plan.id).failures == 2
    assert kitchen.delete_action("microwave")
    assert kitchen.plan({}, {"hot": True}).id == plan.id
    assert kitchen.report_action("fill", False).success_rate == pytest.approx(0.9)


def test_why_there_is_no_plan(kitchen):
    assert (done := kitchen.plan({"kettle.water": 1}, {"kettle.water": 1})) and done.steps == []
    assert not (none := kitchen.plan({}, {"cold": True})) and none.status == "impossible"
    assert kitchen.plan({}, {"hot": True}, actions=["boil"]).status == "impossible"
    assert kitchen.plan({}, {"kettle.water": {"gte": 21}}).status == "too_long"


def hopeless_actions():
    """Every counter only ever becomes even, which the search cannot see."""
    return [{"id": f"up {n}", "effects": {f"c{n}": {"increment": 2}}} for n in range(12)]


HOPELESS_GOAL = {f"c{n}": 1 for n in range(12)}


def test_a_hopeless_search_gives_up_at_either_bound(start):
    h = start({"planner": {"max_mib": 2, "max_seconds": 600}}).client()
    h.planner.add_actions(hopeless_actions())
    assert h.planner.plan({}, HOPELESS_GOAL).status == "gave_up"
    assert h.planner.plan({}, HOPELESS_GOAL, timeout=timedelta(milliseconds=1)).status == "gave_up"


def test_a_plan_says_when_it_may_not_be_the_cheapest(start):
    h = start({"planner": {"max_mib": 2}}).client()
    effects = dict.fromkeys(HOPELESS_GOAL, 1)
    h.planner.add_actions([*hopeless_actions(), {"id": "cheat", "effects": effects, "cost": 30}])
    plan = h.planner.plan({}, HOPELESS_GOAL)
    assert (plan.steps, plan.optimal) == (["cheat"], False)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({"preconditions": {"a": {"above": 1}}}, "'above'.*use one of"),
        ({"preconditions": {"a": {"gt": "1"}}}, "a number"),
        ({"effects": {"a..b": 1}}, "dotted path"),
        ({"effects": {}}, "must change something"),
        ({"cost": -1}, "zero or more"),
        ({"success_rate": 0}, "success_rate"),
    ],
)
def test_bad_actions(h, action, cause):
    with pytest.raises(hypnod.InvalidArgument, match=cause):
        h.planner.add_action(**{"id": "x", "effects": {"a": 1}} | action)


def test_bounds(start):
    planner = start({"planner": {"max_actions": 1, "max_plans": 1}}).client().planner
    planner.add_action("up", effects={"n": {"increment": 1}})
    with pytest.raises(hypnod.ResourceExhausted, match="max_actions"):
        planner.add_action("down", effects={"n": 0})
    made = [planner.plan({}, {"n": n}, request_id=str(n)) for n in (1, 2)]
    assert list(planner.plans()) == made[1:] == [planner.plan({}, {"n": 2}, request_id="2")]


def test_a_search_starts_without_loading_the_engine():
    program = "import sys, hypnod_daemon.subjects.planning.search; print(*sys.modules)"
    loaded = run("python", "-c", program).stdout.split()
    assert "hypnod_daemon.subjects.planning.estimate" in loaded
    assert not {"hypnod_daemon.engine", "numpy", "apsw", "grpc"}.intersection(loaded)
