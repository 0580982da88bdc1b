"""An idle daemon is woken by Postgres, and polls where it cannot be.

These wait for changes by reading them, since asking for the sync status starts a round.
"""

import os
import signal
import time
from contextlib import ExitStack

import pytest

from tests.postgres import pgbouncer, sql
from tests.support import eventually, run

LISTENERS = (
    "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'"
)


def listening(h):
    eventually(lambda: h.sync.status().listening)
    return h


def falls_quiet(statements):
    """Wait for a stretch without a statement, in which the team's fast poll would send ten."""

    def is_quiet():
        before = statements()
        time.sleep(0.5)
        return statements() == before

    eventually(is_quiet)
    return statements()


def test_idle_daemons_send_nothing_and_still_get_every_kind_of_change(team, postgres):
    statements = postgres.count_statements(team.url)
    a, b = listening(team.join()), listening(team.join())
    assert falls_quiet(statements) > 0

    a.data.put("whole", id="d")
    eventually(lambda: b.data.get("d"))
    falls_quiet(statements)
    a.scoped("own").later.put("single", id="d", tier="shared")
    eventually(lambda: b.scoped("own").data.get("d"))
    falls_quiet(statements)
    a.namespaces.erase("team")
    eventually(lambda: not b.data.get("d"))
    falls_quiet(statements)


def test_what_is_not_shared_with_a_daemon_does_not_wake_it(team, postgres):
    other = team.join(namespaces=["others"])
    listening(other)
    statements = postgres.count_statements(team.url)  # From here on, and so not the other's.
    h = listening(team.join())
    before = falls_quiet(statements)
    h.scoped("private").data.put("x")
    other.scoped("others").data.put("x")
    other.sync.wait()
    assert falls_quiet(statements) == before


def test_the_slow_poll_finds_a_change_that_was_not_announced(team):
    a, b = team.join(), listening(team.join(slow_poll_seconds=0.5))
    a.data.put("x", id="d")
    team.settle()
    sql(
        team.url,
        "UPDATE hypnod.items SET body = NULL, seq = seq + 1; "
        "UPDATE hypnod.namespaces SET head = head + 1",
    )
    eventually(lambda: not b.data.get("d"))


def test_a_dropped_listener_is_logged_misses_nothing_and_comes_back(team):
    b = listening(team.join())
    ((pid,),) = sql(team.url, LISTENERS)
    a = team.join()
    sql(team.url, "SELECT pg_terminate_backend(%s)", pid)
    a.data.put("x", id="d")
    eventually(lambda: b.data.get("d"))
    assert "not listening to Postgres" in team.daemons[0].log
    assert listening(b).sync.status().why_polling is None


def test_a_listener_that_goes_silent_is_found_out(team):
    h = listening(team.join(slow_poll_seconds=0.2))
    ((pid,),) = sql(team.url, LISTENERS)
    os.kill(pid, signal.SIGSTOP)
    try:
        eventually(lambda: "Notifications stopped arriving" in team.daemons[0].log)
        assert listening(h).status().degraded == []
    finally:
        os.kill(pid, signal.SIGCONT)


def test_an_outage_shows_while_nothing_is_written(team, postgres):
    h = listening(team.join())
    postgres.stop()
    try:
        eventually(lambda: "Sharing is held up" in str(h.status().degraded))
    finally:
        postgres.start()
    assert listening(h).sync.status().problem is None


@pytest.mark.skipif(not pgbouncer(), reason="PgBouncer is not installed; .ci/run installs it")
@pytest.mark.parametrize(
    "pool",
    [{"default_pool_size": 1}, {"server_lifetime": 0}],
    ids=["one server connection", "ever new ones"],
)
def test_behind_a_transaction_pooler_it_polls_and_says_so(team, postgres, pool):
    with ExitStack() as stack:
        direct = listening(team.join())
        team.url = stack.enter_context(postgres.pooled(team.url, **pool))
        pooled = team.join()
        assert "transaction pooler" in eventually(lambda: pooled.sync.status().why_polling)
        for id, (writer, reader) in {"in": (direct, pooled), "out": (pooled, direct)}.items():
            writer.data.put("x", id=id)
            eventually(lambda reader=reader, id=id: reader.data.get(id))
        assert (pooled.sync.status().listening, pooled.status().degraded) == (False, [])
        said = run("hypnoctl", "--home", team.daemons[1].home, "sync", "status").stdout
        assert "by polling" in said
