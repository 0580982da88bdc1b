from datetime import timedelta

import pytest

import hypnod
from tests.support import eventually, let_pass, query

SCHEDULED = {"sleep": {"scheduled": True}}


def cycles(h):
    return [(report.trigger, report.outcome) for report in h.admin.sleep_reports()]


def test_a_daemon_left_alone_sleeps_by_itself(start):
    config = {"jobs": {"tick_seconds": 0.05}, "sleep": {"idle_minutes": 0.001}}
    h = start(config, test_clock=False).client()
    h.remember_many([{"text": "One note."}, {"text": "one note"}])
    eventually(lambda: cycles(h) == [("schedule", "completed")])
    assert h.status().hidden == 1


def test_sleep_comes_after_ten_idle_minutes_and_only_after_activity(start):
    daemon = start(SCHEDULED)
    h = daemon.client()
    daemon.advance(timedelta(hours=24 - h.status().now.hour))  # Well away from a day's end.
    written = h.remember("something new")
    daemon.advance(timedelta(minutes=9))
    assert (cycles(h), h.status().next_sleep_at) == ([], written.at + timedelta(minutes=10))
    daemon.advance(timedelta(minutes=2))
    daemon.advance(timedelta(days=3))
    status = h.status()
    assert cycles(h) == [("schedule", "completed")]
    assert status.last_sleep_at > written.at and status.next_sleep_at is None


def test_a_namespace_that_is_never_idle_sleeps_once_a_day(start):
    daemon = start({"sleep": {"scheduled": True, "idle_minutes": 600}})
    h = daemon.client()
    for number in range(12):
        h.remember(f"busy {number}")
        daemon.advance(timedelta(hours=6))
    assert len(cycles(h)) == 3


def test_a_cycle_that_was_missed_while_stopped_is_made_up(start):
    daemon = start(SCHEDULED)
    h = daemon.client()
    h.remember("something new")
    daemon.kill()
    daemon.advance(timedelta(days=2))
    daemon.start()
    eventually(lambda: cycles(h) == [("schedule", "completed")])


def test_under_a_test_clock_sleep_waits_to_be_asked(start):
    daemon = start()
    h = daemon.client()
    h.remember("something new")
    daemon.advance(timedelta(days=2))
    assert (cycles(h), h.status().sleep_scheduled) == ([], False)


def test_a_pause_and_the_counts_survive_a_restart(start):
    daemon = start(SCHEDULED)
    h = daemon.client()
    h.remember("something new")
    h.jobs.pause("sleep")
    daemon.restart()
    daemon.advance(timedelta(hours=1))
    assert cycles(h) == []
    assert "paused" in h.status().degraded[0]
    assert h.jobs.run("sleep").runs == len(cycles(h)) == 1
    daemon.restart()
    assert (h.jobs.resume("sleep").runs, h.status().degraded) == (1, [])
    with pytest.raises(hypnod.NotFound, match="prune, sleep"):
        h.jobs.run("nap")


def test_all_that_ages_is_pruned_and_the_file_shrinks(start):
    daemon = start()
    h, quiet = daemon.client(), daemon.client("quiet")
    cursor = quiet.events.publish("early").revision
    empty = h.status().file_bytes
    old = h.data.put_many({"content": b"x" * 50_000, "ttl": timedelta(days=1)} for _ in range(100))
    h.consolidate()
    let_pass(daemon, 31)
    assert (
        len(list(h.events.replay(types=["data.expired"])))
        == len(list(h.events.replay(types=["data"])))
        == 100
    )
    with pytest.raises(hypnod.FailedPrecondition) as caught:
        next(h.events.watch(after=old[0].version))
    assert int(caught.value.details["oldest_revision"]) > old[-1].version
    assert list(quiet.events.replay(after=cursor)) == []  # It missed nothing, so it may go on.

    newest = h.admin.ping()
    let_pass(daemon, 31)
    tables = ("data", "receipts", "sleep_cycles", "events")
    assert [query(daemon, f"SELECT count(*) FROM {table}")[0][0] for table in tables] == [
        0,
        0,
        0,
        1,
    ]
    assert h.status().file_bytes <= empty + 100_000
    daemon.restart()
    assert h.data.put(b"").version == newest + 1


@pytest.mark.parametrize("outage", [timedelta(hours=1), timedelta(days=40)])
def test_three_failures_disable_a_hook_and_it_catches_up_when_enabled(start, outage):
    daemon = start()
    h = daemon.client()
    (daemon.home / "reports").write_text("in the way")
    h.notes.apply(["written all the same"])
    for _ in range(3):
        daemon.advance(timedelta(seconds=1))
    daemon.restart()
    (hook,) = (each for each in h.jobs.hooks() if each.name == "notes")
    assert (hook.enabled, hook.strikes) == (False, 3)
    assert "enable-hook notes" in h.status().degraded[0]

    h.data.put(b"a later event")
    daemon.advance(outage)
    (daemon.home / "reports").unlink()
    assert h.jobs.enable_hook("notes").cursor == h.admin.ping()
    assert "written all the same" in (daemon.home / "reports/default/notes.md").read_text()
    assert h.status().degraded == []
