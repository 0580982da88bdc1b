import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import apsw
import pytest

import hypnod
from tests.support import DEFAULT_MODEL, eventually, files_holding, query, run, texts


def restore(daemon, file, *options):
    daemon.stop()
    result = run("hypnod", "--home", daemon.home, "restore", file, *options)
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


def daily(daemon):
    return sorted(daemon.home.glob("backups/*-daily*"))


def test_daily_backups_are_kept_by_count(start):
    daemon = start({"backups": {"keep_count": 3}})
    daemon.client().remember("Something")
    for _ in itertools.repeat(None, 6):
        daemon.advance(timedelta(hours=25))
    assert len(daily(daemon)) == 3


def test_a_clock_that_runs_ahead_and_comes_back_destroys_nothing(start):
    daemon = start({"sleep": {"scheduled": True}, "kinds": {"note": {"keep_days": 100}}})
    h = daemon.client()
    h.data.put("lease", id="d", ttl=timedelta(days=90))
    h.remember("Parking is on level 3", ttl=timedelta(days=90))
    h.hints.post("k", 1, ttl=timedelta(days=20))
    for day in range(8):
        h.remember(f"Day {day}")
        daemon.advance(timedelta(hours=25))

    def state():
        lists = h.memories.list(), h.data.list(), h.hints.list()
        return daily(daemon), [[each.id for each in found] for found in lists]

    before, events = state(), list(h.events.replay())
    daemon.advance(timedelta(days=365))
    h.consolidate()
    assert h.data.get("d") is None and "Parking is on level 3" not in texts(h.memories.list())
    daemon.stop()
    daemon.advance(timedelta(days=-365))
    daemon.start()
    daemon.advance(timedelta(minutes=1))
    assert state() == before
    assert list(h.events.replay())[: len(events)] == events

    daemon.advance(timedelta(days=365))
    for _ in range(8):  # It was no mistake, then.
        daemon.advance(timedelta(days=1))
    assert query(daemon, "SELECT count(*) FROM data") == [(0,)]
    assert len(daily(daemon)) == 7


def one_of_each(h, word):
    """Store a word in all that can be erased, and return the calls that erase it."""
    memory = h.remember(f"a memory of {word}")
    h.data.put(f"plain {word}", id="plain")
    h.data.put(f"followed {word}", id="followed", remember=True)
    session = h.sessions.start()
    session.add_message("user", f"said {word}")
    session.observe(f"saw {word}")
    lesson = h.lessons.record_failure(f"KeyError: {word}")
    fixed = h.lessons.record_success("OSError: no space", f"delete {word}")
    h.graph.add_entity(f"{word} Ltd")
    h.graph.relate("Ann", f"hides_{word}_from", "Bob")
    h.planner.add_action("act", {}, {"done": True}, description=f"feed the {word}")
    return [
        lambda: h.graph.unrelate("Ann", f"hides_{word}_from", "Bob"),
        lambda: h.planner.delete_action("act"),
        lambda: h.memories.erase(memory.id),
        lambda: h.data.delete("plain"),
        lambda: h.data.delete("followed"),
        lambda: h.sessions.delete(session.id),
        lambda: h.lessons.delete(lesson.id),
        lambda: h.lessons.delete(fixed.id, fix=f"delete {word}"),
        lambda: h.graph.delete(f"{word} Ltd"),
    ]


def test_erasure_reaches_the_backups_and_a_restore_revives_nothing(start, tmp_path):
    daemon = start()
    h = daemon.client()
    h.remember("This one stays")
    erasures = one_of_each(h, "quokka")
    daemon.client("wombat").remember("Of the wombat")
    daemon.advance(timedelta(hours=25))
    own = h.admin.backup(tmp_path / "own.db")
    for erase in erasures:
        erase()
    h.namespaces.erase("wombat")
    assert files_holding(daemon.home, "quokka") == files_holding(daemon.home, "wombat") == []

    for file in (*daily(daemon), own):
        assert restore(daemon, file).returncode == 0
        assert texts(h.memories.list()) == ["This one stays"]
        assert files_holding(daemon.home, "quokka") == files_holding(daemon.home, "wombat") == []
        assert [each for each in h.admin.doctor() if each.status != "ok"] == []

    restore(daemon, own, "--revive-erased")
    restore(daemon, h.admin.backup(tmp_path / "revived.db"))
    assert "a memory of quokka" in texts(h.memories.list())
    assert "wombat" in h.namespaces.list()


def test_erasure_reaches_what_only_a_backup_still_holds(start, tmp_path):
    daemon = start()
    h = daemon.client()
    h.remember("Something")
    early = h.admin.backup(tmp_path / "early.db")
    memory = h.remember("quokka")
    h.data.put("quokka", id="d", remember=True, ttl=timedelta(hours=1))
    daemon.client("wombat").remember("quokka")
    restore(daemon, early)
    h.data.put("quokka again", id="d", remember=True, ttl=timedelta(hours=1))
    daemon.advance(timedelta(hours=3))
    h.data.delete("d")
    h.memories.erase(memory.id)
    h.namespaces.erase("wombat")
    assert files_holding(daemon.home, "quokka") == []


def test_an_id_that_is_used_again_after_its_erasure_survives_a_restore(start, tmp_path):
    daemon = start()
    h = daemon.client()
    h.data.put("first", id="d")
    h.data.delete("d")
    h.data.put("second", id="d")
    restore(daemon, h.admin.backup(tmp_path / "copy.db"))
    assert h.data.get("d").content == b"second"


def test_a_released_lock_leaves_the_backups_in_the_background(start):
    daemon = start()
    h = daemon.client()
    h.data.put("held by quokka", id="lock", ttl=timedelta(days=9))
    daemon.advance(timedelta(hours=25))
    h.data.delete("lock")
    daemon.kill()
    daemon.start()
    eventually(lambda: not files_holding(daemon.home, "quokka"))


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
    assert (found.returncode, found.stdout.count("doctor --repair")) == (1, 2), found.stdout
    repaired = {each.name for each in h.admin.doctor(repair=True) if each.status == "repaired"}
    assert repaired == {"keywords", "vectors"}
    h.admin.wait_indexed()
    assert {each.status for each in h.admin.doctor()} == {"ok"}
    assert texts(h.recall("kittens", 1)) == ["Cats purr"]
    assert "keywords" in h.recall("ZX-41", 1)[0].explanation


def test_erasure_reaches_a_backup_whose_edit_or_copy_a_crash_cut_short(start):
    daemon = start()
    h = daemon.client()
    memory = h.remember("The gate code is wombat")
    (daemon.home / "backups").mkdir(exist_ok=True)
    h.admin.backup(file := daemon.home / "backups/mine.db")
    daemon.kill()
    file.with_name("other.db.partial").write_bytes(file.read_bytes())
    crash = """
import apsw, os, sys
file = apsw.Connection(sys.argv[1])
file.execute("PRAGMA cache_size = 1; BEGIN; CREATE TABLE half AS SELECT zeroblob(500000)")
os._exit(0)"""
    run("python", "-c", crash, file)
    assert file.with_name("mine.db-journal").exists()

    daemon.start()
    assert h.memories.erase(memory.id).backups == []
    assert files_holding(daemon.home, "wombat") == []
