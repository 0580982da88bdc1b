import random

import pytest

import hypnod
from tests.support import live


def noisy_experience(h, count):
    pick = random.Random(3)
    odds = {"pin the versions": 0.95, "skip the tests": 0.1, None: 0.5}
    for n in range(count):
        planted = pick.choice(list(odds))
        decisions = [*filter(None, [planted]), pick.choice(["use tabs", "work late", "add logs"])]
        reward = 1 if pick.random() < odds[planted] else -1
        h.learning.record({"n": n}, "go", reward, task_type="upgrade", decisions=decisions)


def test_sleep_finds_the_good_decision_and_the_bad(h):
    noisy_experience(h, 90)
    rehearsal, report = h.consolidate(dry_run=True), h.consolidate()
    assert rehearsal.changes == report.changes
    found = {each.actions[0]: each for each in h.patterns.list("upgrade")}
    assert {name: each.avoid for name, each in found.items()} == {
        "pin the versions": False,
        "skip the tests": True,
    }
    for name, pattern in found.items():
        cited = list(h.learning.experiences(ids=pattern.evidence))
        assert len(cited) == len(pattern.evidence) > 10
        assert all(name in each.decisions for each in cited)
    hit = h.recall("what should I avoid when upgrading?", touch=False)[0]
    assert hit.memory.id == found["skip the tests"].id
    assert h.consolidate().counts == {}

    ties = {(each.type, each.target) for each in h.graph.relations("pin the versions")}
    assert {("leads_to", "success at upgrade"), ("occurs_with", "upgrade")} <= ties
    h.admin.undo_sleep(report.id)
    assert list(h.patterns.list()) == []


def test_counts_add_up_over_cycles_and_a_refuted_pattern_retires(h):
    def after(*rewards):
        for reward in rewards:
            h.learning.record("flaky test", "retry", reward)
        h.consolidate()
        return [each.avoid for each in h.patterns.list("flaky test")]

    assert after(1, 1) == []
    assert after(1) == after(1) == [False]
    assert after(0) == []
    assert after(*[0] * 10) == [True]


def test_uses_move_confidence_and_promote(start):
    daemon = start({"kinds": {"pattern": {"half_life_days": 1}}})
    h = daemon.client()
    proven = h.patterns.add("Bisect first", domain="debugging", conditions=["it used to work"])
    untried = h.patterns.add("Guess first", confidence=0.1)
    assert h.patterns.use(untried.id, False).confidence == 0.1
    assert h.patterns.use(proven.id, False).confidence == 0.49
    record = [h.patterns.use(proven.id) for _ in range(5)]
    assert not record[-1].long_term
    h.learning.record("s", "a", 1, patterns=[proven.id])
    proven = h.patterns.get(proven.id)
    assert (proven.confidence, proven.uses, proven.long_term) == (0.61, 7, True)
    assert proven.quality == pytest.approx(0.3 * 0.61 + 0.2 * 0.07 + 0.5 * 6 / 7)
    assert [each.id for each in h.patterns.list()] == [proven.id, untried.id]

    live(daemon, h, 4)
    assert h.consolidate().counts["faded"] == 1
    assert h.memories.get(proven.id).relevance == 1


def test_any_pattern_memory_has_a_record_and_no_other_does(h):
    memory = h.remember("Read the log first", "pattern", metadata={"domain": 7, "actions": "read"})
    used = h.patterns.use(memory.id, request_id="once")
    assert (used.uses, used.domain, used.actions) == (1, "", ["read"])
    assert h.patterns.use(memory.id, request_id="once") == used
    with pytest.raises(hypnod.FailedPrecondition, match="not a pattern"):
        h.patterns.use(h.remember("A note").id)
    h.memories.erase(memory.id)
    assert h.patterns.get(memory.id) is None


def test_decision_records_are_bounded(start):
    h = start({"patterns": {"max_decisions": 2}}).client()
    h.learning.record("s", "a", 1, decisions=["one", "two", "three"])
    assert h.status().records["decision_records"] == 2


def test_steps_on_the_way_share_their_episodes_outcome(h):
    for episode in "abc":
        h.learning.record(0, "reproduce", 0, 1, task_type="bugfix", episode=episode)
        h.learning.record(1, "run tests", 1, 2, True, task_type="bugfix", episode=episode)
    h.consolidate()
    assert [each.avoid for each in h.patterns.list()] == [False, False]
