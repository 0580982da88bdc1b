"""SIGKILL at random moments: in writes, sleep, backups, imports and migrations."""

import gzip
import json
import random
import time
from collections import Counter
from contextlib import closing, suppress
from datetime import timedelta
from itertools import count

import apsw
import pytest

import hypnod
from hypnod_daemon.engine.store import backup, migrations
from tests.support import ROOT, eventually, query

from . import checkers
from .scale import sized
from .workload import Workload

ROUNDS, KILLS = sized((1, 8), (9, 100))


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_kills_under_writes_sleep_backups_and_imports(start, tmp_path, seed):
    daemon, pick = start({"kinds": {"context": {"half_life_days": 0.1}}}), random.Random(seed)
    workload, other = Workload(daemon, seed), daemon.client("other", timeout=600)
    busy, interrupted, imported, numbers = set(), Counter(), [], count()

    def noted(name, work):
        def step():
            busy.add(name)
            work()
            busy.discard(name)

        return step

    def sleep():
        other.remember_many({"text": f"Task {next(numbers)}", "kind": "context"} for _ in range(20))
        assert other.consolidate().outcome == "completed"

    def import_some():
        ids = [f"imported {len(imported) + n}" for n in range(20)]
        lines = [json.dumps({"record": "memory", "id": id, "text": id}).encode() for id in ids]
        assert not other.transfer.import_records(lines).refused
        imported.extend(ids)

    def back_up():
        other.admin.backup(tmp_path / "copy.db")

    others = noted("sleep", sleep), noted("import", import_some), noted("backup", back_up)
    with workload.running(*others, pause=0.01):
        for kill in range(KILLS):
            goal = workload.steps + pick.randrange(1, 20)
            eventually(lambda goal=goal: workload.steps >= goal)
            time.sleep(pick.uniform(0, 0.05))
            interrupted.update(set(busy))
            daemon.kill()
            with suppress(FileNotFoundError):
                backup.check_seal(tmp_path / "copy.db")
            if kill % 10 == 3:
                daemon.advance(timedelta(days=1))
            daemon.start()
    print(f"{KILLS} kills in {workload.steps} steps, during {dict(interrupted)}")
    for check in checkers.ALL:
        check(workload)
    assert sorted(m.id for m in other.memories.list(kinds=["note"])) == sorted(imported)
    assert len(list(other.memories.list(kinds=["context"]))) == next(numbers)


def make_older(file):
    """Take the last migrations back out, as if an earlier hypnod had written it."""
    with closing(apsw.Connection(str(file))) as connection, connection:
        for table in (
            "sync_progress",
            "sync_links",
            "sync_erasures",
            "injections",
            "open_failures",
        ):
            connection.execute(f"DROP TABLE {table}")
        connection.execute("DELETE FROM migrations WHERE name IN ('002_sharing', '001_coding')")
        connection.pragma("user_version", connection.pragma("user_version") - 2)
        checksum = migrations._schema_checksum(connection)
        connection.execute("UPDATE meta SET value = ? WHERE key = 'schema_checksum'", (checksum,))


def test_kills_in_a_migration(start):
    daemon, pick, stages = start(), random.Random(0), Counter()
    released = gzip.decompress((ROOT / "tests/compatibility/format-1.db.gz").read_bytes())
    file = daemon.home / "hypnod.db"
    for _ in range(sized(3, 100)):
        daemon.stop()
        file.write_bytes(released)
        make_older(file)
        before = query(daemon, "SELECT id FROM memories"), query(daemon, "SELECT * FROM migrations")
        told = daemon.log.count('"migrating"')
        daemon.start(wait=False)
        while daemon.log.count('"migrating"') == told:
            assert daemon.running
        time.sleep(pick.uniform(0, 0.008))
        daemon.kill()
        stages[len(query(daemon, "SELECT * FROM migrations")) - len(before[1])] += 1
        daemon.start()
        assert query(daemon, "SELECT id FROM memories") == before[0]
        with hypnod.Client(home=daemon.home) as h:
            assert [check for check in h.admin.doctor() if check.status != "ok"] == []
    print(f"Kills by the number of steps that had been applied: {dict(stages)}")
