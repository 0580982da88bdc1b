"""Things that happen in the middle of a cycle, and to a store over a long time."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

import hypnod
from tests.support import files_holding, live, query, texts

MEMORIES = 4000


@pytest.fixture
def dreaming(start):
    """A daemon in a cycle that has begun to fade thousands of memories, the kiln's last."""
    daemon = start({"kinds": {"note": {"half_life_days": 0.1}}})
    h = daemon.client("zanzibar")
    h.remember_many({"text": f"note {n}"} for n in range(MEMORIES - 1))
    kiln = h.remember("kiln fires at dawn")
    live(daemon, h, days=1)
    fading = h.events.watch(types=["memory.faded"])
    with ThreadPoolExecutor(1) as pool:
        cycle = pool.submit(h.consolidate)
        next(fading)
        yield daemon, h, cycle, kiln


def test_an_edit_in_mid_cycle_survives_and_others_write_on(dreaming):
    _, h, cycle, kiln = dreaming
    assert h.recall("kiln", touch=False)[0].memory.state == "dreaming"
    h.memories.revise(kiln.id, "kiln fires at dusk")
    with ThreadPoolExecutor(8) as writers:
        list(writers.map(h.remember, [f"meanwhile {n}" for n in range(16)]))
    assert not cycle.done()
    assert cycle.result().counts == {"faded": MEMORIES - 1}
    edited = h.memories.get(kiln.id)
    assert (edited.text, edited.state) == ("kiln fires at dusk", "active")
    assert h.status().states == {
        "active": 17,
        "composting": MEMORIES - 1,
        "dormant": 0,
        "dreaming": 0,
    }


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_restart_in_mid_cycle_loses_nothing_and_its_caller_does_not_notice(dreaming, end):
    daemon, h, cycle, _ = dreaming
    getattr(daemon, end)()
    daemon.start()
    report = cycle.result()
    assert (report.outcome, report.counts) == ("completed", {"faded": MEMORIES})
    assert h.admin.undo_sleep(report.id).reversed == MEMORIES
    assert h.status().states["dormant"] == MEMORIES


def test_a_crash_leaves_nothing_dreaming_and_a_true_report(dreaming):
    daemon, h, cycle, _ = dreaming
    daemon.kill()
    h.close()
    assert isinstance(cycle.exception(), Exception)
    daemon.start()
    h = daemon.client(h.namespace)
    (report,), status = h.admin.sleep_reports(), h.status()
    assert (report.outcome, status.total, status.states["dreaming"]) == ("interrupted", MEMORIES, 0)
    assert 0 < report.counts["faded"] == status.states["composting"] < MEMORIES
    assert query(daemon, "PRAGMA integrity_check") == [("ok",)]


def test_wake_stops_it_and_the_next_cycle_does_the_rest(dreaming):
    _, h, cycle, _ = dreaming
    assert h.wake() is True
    woken = cycle.result()
    assert (woken.outcome, h.status().states["dreaming"], h.wake()) == ("woken", 0, False)
    assert woken.counts["faded"] + h.consolidate().counts["faded"] == MEMORIES


def test_erasing_in_mid_cycle_leaves_nothing(dreaming):
    daemon, h, cycle, _ = dreaming
    h.namespaces.erase(h.namespace)
    assert isinstance(cycle.exception(), hypnod.NotFound)
    assert (list(h.namespaces.list()), files_holding(daemon.home, h.namespace)) == ([], [])


def test_under_a_steady_flow_of_perishable_memories_the_file_levels_off(start):
    daemon = start({"sleep": {"scheduled": True}, "backups": {"keep_count": 0}})
    h, sizes = daemon.client(), []
    h.remember("the one that matters", "decision")
    for day in range(150):
        h.remember_many(
            {"text": f"{day}/{n} " + "ok " * 60, "kind": "tool_outcome"} for n in range(15)
        )
        daemon.advance(timedelta(days=1))
        sizes.append(query(daemon, "PRAGMA page_count")[0][0])
    assert max(sizes[120:]) <= 1.05 * max(sizes[90:120])
    assert texts(h.recall("matters")) == ["the one that matters"]
