from datetime import timedelta

import pytest

import hypnod
from tests.support import let_pass


def test_an_agents_state_follows_its_last_call(start):
    daemon = start()
    ann, boss = daemon.client(agent="ann"), daemon.client(agent="boss")
    assert ann.agents.register("reviewer", ["python", "sql"]).state == "active"

    def state_after(**wait):
        daemon.advance(timedelta(**wait))
        return boss.agents.get("ann").state

    assert state_after(minutes=6) == "idle"
    ann.recall("anything")
    assert state_after(minutes=4) == "active"
    assert state_after(hours=24) == "terminated"
    ann.remember("Back again")
    daemon.restart()
    assert [each.name for each in boss.agents.list(state="active", capability="sql")] == ["ann"]
    assert ann.agents.terminate().state == state_after(seconds=1) == "terminated"

    let_pass(daemon, 91)
    assert boss.agents.get("ann") is boss.agents.get("boss") is None


def test_an_agents_record_comes_from_its_experience(h):
    h.agents.register("tester")
    for reward in (1, 1, 1, -1):
        h.learning.record("unit tests", "parallel", reward)
    h.learning.record(1, "a step on the way", -1, 2)
    assert h.agents.register("senior tester").success_rate == 0.75


def test_hints_append_and_expire(start):
    daemon = start({"hints": {"max_hints": 3}, "agents": {"max_agents": 1}})
    h = daemon.client()
    h.hints.post("build/linux", "cache is cold", timedelta(minutes=5))
    newest = h.hints.post("build/linux", {"warm": True}, request_id="once")
    assert h.hints.post("build/linux", {"warm": True}, request_id="once") == newest
    h.hints.post("b%", 0)
    assert [hint.value for hint in h.hints.list("build/")] == [{"warm": True}, "cache is cold"]
    assert [hint.value for hint in h.hints.list("b%")] == [0]
    with pytest.raises(hypnod.ResourceExhausted, match="max_hints"):
        h.hints.post("one", "too many")

    daemon.advance(timedelta(minutes=5))
    assert list(h.hints.list("build/")) == [newest]
    h.hints.post("now", "there is room")
    daemon.advance(timedelta(hours=2))
    assert h.status().records == {}

    h.agents.register()
    with pytest.raises(hypnod.ResourceExhausted, match="max_agents"):
        daemon.client(agent="other").agents.register()
