"""A large index is kept on disk, and never gives another answer than the file would."""

import random
import shutil

import numpy as np
import pytest

from hypnod_daemon.engine.search.sieve import Sieve
from hypnod_daemon.engine.search.vectors import normalized, quantize
from tests.support import eventually, files_holding, run

CONFIG = {"model": {"name": "none", "dimension": 32}, "index": {"snapshot_from": 50}}
WORDS = [
    f"{a}{b}" for a in ("fer", "bus", "tram", "cab") for b in ("ry", "by", "ling", "ton", "ax")
]


def vector(seed):
    return np.random.default_rng(seed).normal(size=32).astype(np.float32)


def say(h, dice, count):
    return h.remember_many(
        {
            "text": f"{' '.join(dice.sample(WORDS, 4))} {dice.randrange(10**6)}",
            "kind": dice.choice(["note", "message"]),
            "author": dice.choice(["Ann", "Bob"]),
            "session": f"s{dice.randrange(5)}",
            "vector": vector(dice.randrange(10**6)),
        }
        for _ in range(count)
    )


def answers(h):
    return [
        [(hit.memory.id, hit.memory.text) for hit in h.recall(query, 8, touch=False, **options)]
        for query in (*WORDS[:6], "What did Ann say of ferry?")
        for options in ({}, {"author": "Bob"})
    ]


def snapshots(daemon):
    return list(daemon.home.glob("indexes/*"))


@pytest.fixture
def saved(start):
    """A daemon that has started again on a snapshot, and its client."""
    daemon = start(CONFIG)
    h = daemon.client()
    say(h, random.Random(0), 200)
    h.remember("The gate code", "message", author="Quentin", session="vault", vector=vector(7))
    h.recall("warm", touch=False)
    daemon.restart()
    assert len(snapshots(daemon)) == 1
    return daemon, h


def from_the_file(daemon, h):
    daemon.kill()
    shutil.rmtree(daemon.home / "indexes")
    daemon.start()
    return answers(h)


@pytest.mark.parametrize("seed", range(3))
def test_it_catches_up_on_what_happened_before_a_crash(saved, seed):
    (daemon, h), dice = saved, random.Random(seed)
    (file,) = snapshots(daemon)
    made = file.read_bytes()
    hits = list({id for each in answers(h) for id, _ in each})
    for id in dice.sample(sorted(hits), 3):
        h.forget(id)
        hits.remove(id)
    h.memories.revise(min(hits), "A ferry of another colour")
    say(h, dice, 3)
    before = answers(h)
    daemon.kill()
    daemon.start()

    assert answers(h) == before
    assert file.read_bytes() == made and "rebuilt" not in daemon.log
    assert from_the_file(daemon, h) == before


def test_it_outgrows_its_spare_room(saved):
    daemon, h = saved
    answers(h)
    say(h, random.Random(1), 500)
    assert answers(h) == from_the_file(daemon, h)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:9] + bytes([data[9] ^ 1]) + data[10:],
        lambda data: data.replace(bytes(64), b"\x01" * 64),
    ],
    ids=["empty", "cut", "one bit", "spare rows"],
)
def test_a_damaged_one_is_rebuilt(saved, damage):
    daemon, h = saved
    before, (file,) = answers(h), snapshots(daemon)
    daemon.stop()
    file.write_bytes(damaged := damage(file.read_bytes()))
    daemon.start()
    assert answers(h) == before
    assert "snapshot is rebuilt" in daemon.log
    daemon.stop()
    assert file.read_bytes() != damaged


def test_a_restore_does_not_see_a_later_one(saved, tmp_path):
    daemon, h = saved
    before = answers(h)
    h.admin.backup(tmp_path / "then.db")
    say(h, random.Random(1), 100)
    assert answers(h) != before
    daemon.stop()
    restored = run("hypnod", "--home", daemon.home, "restore", tmp_path / "then.db")
    assert restored.returncode == 0, restored.stderr
    daemon.start()
    assert answers(h) == before


def test_erasure_reaches_it(saved):
    daemon, h = saved
    (file,) = snapshots(daemon)
    assert quantize(vector(7)) in file.read_bytes()
    assert file.name in files_holding(daemon.home, "Quentin")

    h.memories.erase(h.recall("gate code")[0].memory.id)
    assert snapshots(daemon) == []
    before = answers(h)
    daemon.restart()  # The next is made from the index in RAM, which had the memory.
    assert quantize(vector(7)) not in file.read_bytes()
    assert files_holding(daemon.home, "Quentin") == files_holding(daemon.home, '"vault"') == []
    assert answers(h) == before

    h.namespaces.erase(h.namespace)
    assert snapshots(daemon) == []


def test_it_is_made_while_the_daemon_runs(start):
    daemon = start(CONFIG)
    h = daemon.client()
    say(h, random.Random(0), 60)
    before = answers(h)
    eventually(lambda: any(file.stat().st_size for file in snapshots(daemon)))
    assert answers(h) == before


@pytest.mark.parametrize("seed", range(3))
def test_the_sieve_finds_nearly_all_close_vectors_and_no_others(seed):
    dice = np.random.default_rng(seed)
    scatter = lambda count: normalized(dice.normal(size=(count, 384)) / np.arange(4, 388) ** 0.4)  # noqa: E731
    wanted, strangers = scatter(300), scatter(3000)
    vectors = np.concatenate([normalized(wanted + 0.55 * scatter(300)), strangers]).astype("f4")
    truth = (vectors @ wanted.T).max(axis=1) >= 0.85
    found = Sieve(wanted.astype("f4"), strangers, 0.85).close(vectors)
    assert not (found & ~truth).any()
    assert found.sum() >= 0.98 * truth.sum() > 200
