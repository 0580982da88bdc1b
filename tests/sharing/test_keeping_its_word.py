"""Restores and compare-and-swaps, when other machines depend on them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import hypnod
from tests.support import run, texts

ERROR = "KeyError: 'port'"


def test_restoring_one_machine_sends_nothing_twice(team, tmp_path):
    one, other = team.join(), team.join()
    first = team.daemons[0]
    team.settle()
    with team.cut_off(first):
        memory = one.remember("The gate code is 1234")
        one.data.put("old", id="d")
        one.lessons.record_failure(ERROR)
        backup = one.admin.backup(tmp_path / "copy.db")
    first.start()
    team.settle()
    other.memories.erase(memory.id)
    other.data.put("new", id="d")
    team.settle()

    first.stop()
    assert run("hypnod", "--home", first.home, "restore", backup).returncode == 0
    first.start()
    team.verify()
    for h in (one, other):
        assert (texts(h.memories.list()), h.data.get("d").content) == ([], b"new")
        assert [lesson.frequency for lesson in h.lessons.list()] == [1]


def test_a_restore_still_sends_what_never_was(team, tmp_path):
    one, other = team.join(), team.join()
    first = team.daemons[0]
    team.settle()
    with team.cut_off(first):
        one.lessons.record_failure(ERROR)
        backup = one.admin.backup(tmp_path / "copy.db")
        one.sync.status()
    other.lessons.record_failure(ERROR)
    assert run("hypnod", "--home", first.home, "restore", backup).returncode == 0
    first.start()
    team.verify()
    assert [lesson.frequency for lesson in other.lessons.list()] == [2]


def test_one_machine_wins_each_compare_and_swap(team):
    clients = [team.join(), team.join()]

    def count(h):
        wins = 0
        while wins < 10:
            held = h.data.get("counter")
            with suppress(hypnod.Conflict):
                value, version = (int(held.content), held.version) if held else (0, 0)
                h.data.put(str(value + 1), id="counter", if_version=version)
                wins += 1

    with ThreadPoolExecutor() as pool:
        list(pool.map(count, clients))
    team.verify()
    assert [h.data.get("counter").content for h in clients] == [b"20", b"20"]


def test_a_compare_and_swap_is_refused_in_an_outage(team):
    h = team.join()
    with team.cut_off(team.daemons[0]):
        with pytest.raises(hypnod.FailedPrecondition, match="Nothing was written"):
            h.remember("Mine", key="leader", if_version=0)
        assert h.memories.get(key="leader") is None
        assert h.scoped("private").data.put("mine", id="lock", if_version=0)


def test_an_encoding_in_the_url_does_no_harm(team):
    team.url += ("&" if "?" in team.url else "?") + "client_encoding=LATIN1"
    one, other = team.join(), team.join()
    one.remember("Ключ у соседки")
    team.settle()
    assert texts(other.memories.list()) == ["Ключ у соседки"]
