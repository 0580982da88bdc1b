import math
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

import hypnod
from tests.support import files_holding

from . import cliff


def value(h, state, action, **options):
    (found,) = (each for each in h.learning.values(state, **options) if each.action == action)
    return found.value


def test_the_update_rule(h):
    assert h.learning.record("b", "x", 10, "c", done=True).value == 1
    assert h.learning.record("a", "x", -1, "b").value == pytest.approx(0.1 * (-1 + 0.95))
    assert h.learning.record("a", "y", -1, "b", done=True).value == pytest.approx(-0.1)
    assert h.learning.choose("a", ["y", "x"], explore=False) == "x"
    assert h.learning.choose("a", ["y", "x", "untried"], explore=False) == "untried"


def test_states_and_actions_are_keyed_canonically(h):
    h.learning.record({"b": 1.0, "a": (np.int64(2),)}, {"has_token": "x"}, 1)
    assert h.learning.record({"a": [2], "b": 1}, {"has_token": "x"}, 1).visits == 2
    assert h.learning.record({"a": [2], "b": 1}, {"has_token": "y"}, 1).visits == 1
    assert [h.learning.record(state, 0, 1).visits for state in (1, "1", True, "", 0)] == [1] * 5


def test_tables_are_per_agent_unless_shared(daemon, h):
    ann, bob = (daemon.client(h.namespace, agent=name) for name in ("ann", "bob"))
    ann.learning.record("s", "second", 1)
    assert bob.learning.choose("s", ["first", "second"], explore=False) == "first"
    ann.learning.record("s", "second", 1, table="team")
    assert bob.learning.choose("s", ["first", "second"], explore=False, table="team") == "second"
    assert [table.name for table in h.learning.tables()] == ["ann", "team"]


def test_exploration_decays_by_episode_and_survives_a_restart(start):
    daemon = start({"random": {"seed": 1}})
    h = daemon.client()
    for _ in range(10):
        h.learning.record("s", "good", 1)
    daemon.restart()
    assert next(h.learning.tables()).epsilon == pytest.approx(0.3 * 0.995**10)
    chosen = Counter(h.learning.choose("s", ["bad", "good"]) for _ in range(400))
    assert 35 < chosen["bad"] < 80


def test_an_episode_reads_back_in_order(h):
    for n in range(3):
        h.learning.record(n, "on", -1, n + 1, n == 2, episode="e", quality=0.5, metadata={"n": n})
        h.learning.record(n, "other", 0)
    steps = list(h.learning.trajectory("e"))
    assert [(s.state, s.next_state, s.done) for s in steps] == [
        (0, 1, False),
        (1, 2, False),
        (2, 3, True),
    ]
    assert (steps[0].quality, steps[0].metadata, steps[0].succeeded) == (0.5, {"n": 0}, False)
    assert list(h.learning.experiences(ids=[steps[1].id])) == [steps[1]]


@pytest.mark.parametrize("sampling", ["uniform", "td_error"])
def test_replay_carries_a_reward_back(h, sampling):
    for n in range(4):
        h.learning.record(n, "on", n == 3, n + 1, n == 3)
    assert value(h, 0, "on") == 0
    assert h.learning.replay(20, sampling=sampling) == 640
    assert value(h, 0, "on") == pytest.approx(0.95**3, abs=0.01)


@pytest.mark.parametrize("reward", [math.nan, math.inf, -math.inf, 1e300, None, "1"])
def test_bad_rewards_are_refused(h, reward):
    with pytest.raises(hypnod.InvalidArgument, match="reward"):
        h.learning.record("s", "a", reward)
    assert list(h.learning.tables()) == []


LEARNER = """
import sys, hypnod
h = hypnod.Client(home=sys.argv[1])
for _ in range(25):
    h.learning.record("s", "a", 1, table="shared")
"""


def test_eight_processes_lose_no_update(start):
    daemon = start({"learning": {"alpha": 0.01}})
    crowd = [subprocess.Popen([sys.executable, "-c", LEARNER, daemon.home]) for _ in range(8)]
    assert [each.wait() for each in crowd] == [0] * 8
    (found,) = daemon.client().learning.values(table="shared")
    assert (found.visits, found.value) == (200, pytest.approx(1 - 0.99**200, abs=1e-12))


def test_an_agent_learns_the_cliff_across_a_kill(start):
    daemon = start({"random": {"seed": 1}, "learning": {"replay_batches": 10, "alpha": 0.5}})

    def kill_halfway(episode):
        if episode == 5:
            daemon.kill()
            daemon.start()

    assert 5 < cliff.episodes_to_learn(daemon.client(), 150, kill_halfway) < 150


def test_bounds_and_deleting(start):
    daemon = start({"learning": {"max_experiences": 3, "max_q_values": 2, "max_tables": 1}})
    h = daemon.client(agent="ann")
    for n in range(5):
        h.learning.record(["zebracorn"], n % 2, n)
    assert [each.reward for each in h.learning.experiences()] == [4, 3, 2]
    assert h.learning.replay() == 32
    for options, setting in (({}, "max_q_values"), ({"table": "other"}, "max_tables")):
        with pytest.raises(hypnod.ResourceExhausted, match=setting):
            h.learning.record("new", 0, 1, **options)
    assert h.learning.delete("ann")
    assert h.status().records == {} and files_holding(daemon.home, "zebracorn") == []
