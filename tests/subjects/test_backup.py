import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import apsw
import pytest

import hypnod
from tests.support import DEFAULT_MODEL, eventually, files_holding, run, texts


def restore(daemon, file):
    daemon.stop()
    result = run("hypnod", "--home", daemon.home, "restore", file)
    daemon.start()
    return result


def test_a_backup_under_load_has_all_that_was_acknowledged_before_it(start, tmp_path):
    daemon = start()
    h, erased = daemon.client(), daemon.client("leaver")
    erased.remember("quokka secret")
    acknowledged, stop = [], threading.Event()

    def write():
        while not stop.is_set():
            acknowledged.append(h.data.put(bytes(2000)).id)

    with ThreadPoolExecutor(4) as pool:
        for _ in range(4):
            pool.submit(write)
        eventually(lambda: len(acknowledged) > 200)
        before = list(acknowledged)
        made = run("hypnoctl", "--home", daemon.home, "backup", "copy.db", cwd=tmp_path)
        stop.set()
    assert made.returncode == 0, made.stderr
    watch = h.events.watch()
    discarded = h.remember("After the backup").version
    assert next(watch).revision == discarded
    h.namespaces.erase("leaver")

    assert "stay so" in restore(daemon, tmp_path / "copy.db").stdout
    assert all(h.data.get_many(before))
    assert (h.status().total, list(h.namespaces.list())) == (0, ["default"])
    assert files_holding(daemon.home, "quokka") == []
    assert h.remember("Later").version > discarded
    with pytest.raises(hypnod.FailedPrecondition, match="restore"):
        next(watch)
    assert "namespace.restored" in [event.type for event in h.events.replay()]
    (kept,) = daemon.home.glob("backups/*before-restore.db")
    restore(daemon, kept)
    assert texts(h.memories.list()) == ["After the backup"]


def test_a_damaged_backup_is_refused_and_the_live_file_stays(start, tmp_path):
    daemon = start()
    h = daemon.client()
    h.remember("The original wording")
    sound = h.admin.backup(tmp_path / "copy.db").read_bytes()
    assert "owns" in run("hypnod", "--home", daemon.home, "restore", tmp_path / "copy.db").stderr
    daemon.stop()
    live = (daemon.home / "hypnod.db").read_bytes()
    for damaged in (sound[:-6000], sound.replace(b"original", b"origin4l"), b"", b"text"):
        (tmp_path / "bad.db").write_bytes(damaged)
        result = run("hypnod", "--home", daemon.home, "restore", tmp_path / "bad.db")
        assert (result.returncode, "Nothing was changed" in result.stderr) == (1, True)
        assert (daemon.home / "hypnod.db").read_bytes() == live

    (daemon.home / "hypnod.db").write_bytes(live[:5000])
    assert restore(daemon, tmp_path / "copy.db").returncode == 0
    assert texts(h.memories.list()) == ["The original wording"]
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(hypnod.FailedPrecondition, match="not a backup"):
        h.admin.backup(tmp_path / "thesis.txt")


def test_daily_backups_are_bounded_and_an_erasure_names_them(start):
    daemon = start({"backups": {"keep_count": 3}})
    h = daemon.client()
    memory = h.remember("Something")
    for _ in itertools.repeat(None, 6):
        daemon.advance(timedelta(hours=25))
    assert len(list(daemon.home.glob("backups/*"))) == 3
    assert len(h.memories.erase(memory.id).backups) == 3


def test_doctor_repairs_keywords_and_vectors(daemon, start):
    own = start(DEFAULT_MODEL)
    h = own.client()
    h.remember_many([{"text": "Ticket ZX-41 is open"}, {"text": "Cats purr"}, {"text": "Rain"}])
    h.admin.wait_indexed()
    own.stop()
    with closing(apsw.Connection(str(own.home / "hypnod.db"))) as file:
        file.execute("UPDATE documents SET terms = x'' WHERE id = 1")
        file.execute("UPDATE documents SET vectors = NULL, model = NULL WHERE id = 2")
    own.start()
    found = run("hypnoctl", "--home", own.home, "doctor")
    assert (found.returncode, found.stdout.count("doctor --repair")) == (1, 2)
    repaired = {each.name for each in h.admin.doctor(repair=True) if each.status == "repaired"}
    assert repaired == {"keywords", "vectors"}
    h.admin.wait_indexed()
    assert {each.status for each in h.admin.doctor()} == {"ok"}
    assert texts(h.recall("kittens", 1)) == ["Cats purr"]
    assert "keywords" in h.recall("ZX-41", 1)[0].explanation
