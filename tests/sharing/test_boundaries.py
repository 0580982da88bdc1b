"""Where sharing ends: unsharing, erasing, and a Postgres that loses history."""

import pytest

from tests.postgres import sql
from tests.support import eventually, live, run, texts

ERROR = "KeyError: 'port'"


def data(h):
    return {datum.id: datum.text() for datum in h.data.list()}


def test_a_new_write_to_a_forgotten_key_brings_it_back(team):
    a = team.join()
    a.forget(a.remember("The old plan", key="k").id)
    b = team.join({"postgres": {}})
    team.settle()
    b.remember("The new plan", key="k")
    team.share(team.daemons[1], "team")
    team.verify()
    assert [h.memories.get(key="k").text for h in (a, b)] == ["The new plan"] * 2


def test_sleep_trims_no_history_that_others_have(team):
    a, b = team.join({"consolidation": {"max_versions": 2}}), team.join()
    (id,) = {a.remember(f"Edition {n}", key="k").id for n in range(4)}
    live(team.daemons[0], a, 1)
    a.consolidate()
    team.verify()
    assert [len(list(h.memories.history(id))) for h in (a, b)] == [4, 4]


def test_what_is_no_longer_shared_is_private_and_erasing_it_spares_the_others(team):
    a, b = team.join(), team.join()
    a.data.put_many([{"content": "team", "id": id} for id in ("edited", "kept")])
    team.settle()
    team.share(team.daemons[1])
    b.data.put("private", id="edited")
    b.data.put("from b", id="b's", tier="shared")
    for id in ("edited", "kept"):
        a.data.put("from a", id=id, tier="shared")
    team.settle()
    repaired = run("hypnoctl", "--home", team.daemons[1].home, "sync", "verify", "--repair")
    assert (repaired.returncode, "'edited' is in use" in repaired.stdout) == (1, True)
    a.data.delete("kept")
    team.settle()
    assert data(a) == {"edited": "from a", "b's": "from b"}
    assert data(b) == {"edited": "private", "kept": "team", "b's": "from b"}

    b.namespaces.erase("team")
    eventually(lambda: data(a) == data(b) == {"edited": "from a"})


def test_an_erasure_arrives_though_the_namespace_has_left_the_settings(team):
    a, b = team.join(), team.join()
    a.remember("wombat")
    team.settle()
    with team.cut_off(team.daemons[1]):
        b.namespaces.erase("team")
        team.share(team.daemons[1])
        eventually(lambda: "has yet to reach Postgres" in str(b.status().degraded))
    team.daemons[1].start()
    eventually(lambda: not a.status().total)
    assert b.status().degraded == []


def test_unsent_writes_outlive_an_erasure(team):
    a, b = team.join(), team.join()
    for id in ("put again", "left"):
        a.data.put("before", id=id, remember=True)
    team.settle()
    with team.cut_off(team.daemons[1]):
        a.namespaces.erase("team")
        a.sync.wait()
        b.data.put("after", id="put again")
    team.daemons[1].start()
    team.verify()
    assert data(a) == data(b) == {"put again": "after"}


def test_an_erasure_that_is_sent_again_is_not_applied_again(team):
    a, b = team.join(), team.join()
    a.remember("wombat")
    team.settle()
    with team.cut_off(daemon := team.daemons[0]):
        a.namespaces.erase("team")
    before_sending = (daemon.home / "hypnod.db").read_bytes()
    daemon.start()
    team.settle()
    b.data.put("later", id="d")
    team.settle()
    daemon.stop()
    (daemon.home / "hypnod.db").write_bytes(before_sending)
    daemon.start()
    team.verify()
    assert data(a) == data(b) == {"d": "later"}


def test_an_erasure_reaches_one_that_also_missed_a_loss_of_history(team):
    a, b = team.join(slow_poll_seconds=0.2), team.join()
    a.remember("wombat")
    team.settle()
    team.daemons[1].stop()
    sql(team.url, "DELETE FROM hypnod.readers")
    eventually(lambda: "lost history" in team.daemons[0].log)
    a.namespaces.erase("team")
    team.settle()
    team.daemons[1].start()
    assert (team.verify(), b.status().total) == ([0, 0], 0)


@pytest.mark.parametrize("is_erased", [False, True])
def test_sharing_again_merges_the_private_copy(team, is_erased):
    a, b = team.join(), team.join()
    a.data.put("old", id="d")
    a.lessons.record_failure(ERROR)
    team.settle()
    team.share(team.daemons[1])
    for h in (a, a, b):
        h.lessons.record_failure(ERROR)
    a.data.put("new", id="d")
    if is_erased:
        a.namespaces.erase("team")
    team.settle()
    team.share(team.daemons[1], "team")
    team.verify()
    expected = ({"d": "old"}, 2) if is_erased else ({"d": "new"}, 4)
    assert (data(a), a.lessons.get(error=ERROR).frequency) == expected


def test_a_private_put_after_deleting_a_shared_one_stays_private(team):
    a, b = team.join().scoped("own"), team.join().scoped("own")
    a.data.put("public", id="d", tier="shared")
    eventually(lambda: data(b))
    with team.cut_off(team.daemons[0]):
        a.data.delete("d")
        a.data.put("private", id="d")
    team.daemons[0].start()
    team.settle()
    assert (data(a), data(b)) == ({"d": "private"}, {})


def test_a_newcomer_to_an_emptied_database_neither_resets_nor_doubles_a_count(team):
    a, b = team.join(), team.join()
    for _ in range(3):
        a.lessons.record_failure(ERROR)
    team.settle()
    for daemon in team.daemons:
        daemon.stop()
    sql(team.url, "DROP SCHEMA hypnod CASCADE")
    team.join().lessons.record_failure(ERROR)
    for daemon in team.daemons[:2]:
        team.settle()
        daemon.start()
    team.verify()
    assert b.lessons.get(error=ERROR).frequency == 3


def test_a_rollback_is_noticed_though_others_have_written_since(team, postgres):
    a, b = team.join(), team.join()
    (first, second), database = team.daemons, team.url.rpartition("/")[2]
    erased = a.remember("The first plan", key="k")
    team.settle()
    a.memories.erase(erased.id)
    team.settle()
    for daemon in team.daemons:
        daemon.stop()
    sql(postgres.url(), f"CREATE DATABASE {database}_before TEMPLATE {database}")
    first.start()
    a.remember("The second plan", key="k")
    a.data.put("a", id="a")
    team.settle()
    first.stop()
    for daemon in team.daemons:
        daemon.env["HYPNOD_POSTGRES_URL"] = f"{team.url}_before"
    second.start()
    b.data.put_many([{"content": "b", "id": f"b{n}"} for n in range(3)])
    team.settle()
    first.start()
    assert team.verify() == [5, 5]
    assert texts(b.memories.list()) == ["The second plan"]


@pytest.mark.parametrize("order", [1, -1], ids=["the current one first", "the stale one first"])
def test_a_stale_machine_does_not_undo_what_is_newer_in_an_emptied_database(team, order):
    a, b = team.join(), team.join()
    a.data.put("old", id="d")
    a.remember("old", key="k")
    a.lessons.record_failure(ERROR)
    team.settle()
    team.daemons[1].stop()
    a.data.put("new", id="d")
    a.remember("new", key="k")
    a.lessons.record_failure(ERROR)
    team.settle()
    team.daemons[0].stop()
    sql(team.url, "DROP SCHEMA hypnod CASCADE")
    for daemon in team.daemons[::order]:
        daemon.start()
        team.settle()
    team.verify()
    for h in (a, b):
        assert (data(h), texts(h.memories.list())) == ({"d": "new"}, ["new"])
        assert h.lessons.get(error=ERROR).frequency == 2


def test_an_ill_typed_url_is_not_echoed(tmp_path):
    (tmp_path / "config.toml").write_text('[postgres]\nurl = ["postgresql://me:quokka@db/x"]\n')
    said = run("hypnod", "--home", tmp_path).stderr
    assert ("postgres.url must be" in said, "quokka" in said) == (True, False)
