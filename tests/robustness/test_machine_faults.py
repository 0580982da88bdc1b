"""What users' machines do. Damaged and newer files are in tests/engine/test_startup.py, and a
missing model in tests/engine/test_model.py."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import pytest

import hypnod
from tests.support import BIN, ROOT, eventually, texts


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("needs Linux and a C compiler")
    built, source = (
        tmp_path_factory.mktemp("disk") / "disk.so",
        Path(__file__).with_name("faulty_disk.c"),
    )
    subprocess.run(["cc", "-shared", "-fPIC", "-o", built, source], check=True)
    return built


@pytest.fixture
def faulty(start, library, tmp_path):
    @contextmanager
    def disk(fault):
        (tmp_path / fault).touch()
        try:
            yield
        finally:
            (tmp_path / fault).unlink()

    return start(env={"LD_PRELOAD": str(library), "FAULTS": str(tmp_path)}), disk


def test_the_sync_comes_before_the_reply(faulty):
    daemon, disk = faulty
    h = daemon.client()
    h.data.put("first")
    with ThreadPoolExecutor(1) as pool, disk("stalled"):
        put = pool.submit(h.data.put, "second", id="d")
        eventually(lambda: "a sync is stalled" in daemon.log)
        assert not any(h.data.exists("d") for _ in range(100))
        assert not put.done()
    assert put.result().id == "d"

    with disk("failing"), pytest.raises(hypnod.FailedPrecondition) as caught:
        h.data.put("third", id="e")
    assert caught.value.may_have_applied
    h.data.put("third", id="e", request_id=caught.value.request_id)
    assert len([event for event in h.events.replay() if event.subject == "e"]) == 1


@pytest.mark.parametrize(("fault", "said"), [("full", "is full"), ("read-only", "Check the disk")])
def test_a_disk_that_takes_no_writes(faulty, fault, said):
    daemon, disk = faulty
    h = daemon.client()
    h.remember("Made before")
    with disk(fault):
        for write in (
            lambda: h.remember("Refused"),
            h.consolidate,
            lambda: h.admin.backup(daemon.home / "backups/x.db"),
        ):
            with pytest.raises(hypnod.Error, match=said):
                write()
        h.later.remember("Made meanwhile")
        assert texts(h.recall("made")) == ["Made before"]
        assert said in h.status().degraded[0]
        daemon.kill()
        with pytest.raises(hypnod.Unavailable, match="Check the disk, its free space"):
            daemon.start()
    daemon.start()
    h.flush()
    assert texts(h.memories.list()) == ["Made meanwhile", "Made before"]
    eventually(lambda: h.status().degraded == [])
    assert "unexpected error" not in daemon.log


def test_a_full_disk_can_be_got_out_of(tmp_path):
    mounted = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=56m disk "$0" && "$@"',
        tmp_path,
    ]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("needs the right to mount a small disk")
    script = [sys.executable, "-m", "tests.robustness.full_disk", tmp_path]
    result = subprocess.run([*mounted, *script], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_read_only_home(start):
    daemon = start()
    daemon.client().remember("Kept")
    daemon.stop()
    # Root may write anywhere, until it gives that up.
    humble = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    for path in (daemon.home / "hypnod.db", daemon.home / "hypnod.lock", daemon.home):
        mode = path.stat().st_mode
        path.chmod(mode & 0o500)
        command = [*humble, BIN / "hypnod", "--home", daemon.home]
        said = subprocess.run(command, capture_output=True, text=True, timeout=30).stderr
        path.chmod(mode)
        assert (f"Cannot use {daemon.home}" in said, "Traceback" in said) == (True, False), said
    daemon.start()
    assert texts(daemon.client().recall("kept")) == ["Kept"]


@pytest.mark.parametrize("days", [-3650, 3650])
def test_a_clock_that_jumps_and_comes_back(start, days):
    daemon = start({"sleep": {"scheduled": True}})
    h = daemon.client()
    h.remember("Allergic to nuts")
    versions = []
    for number, jump in enumerate((0, days, -days)):
        daemon.stop()
        daemon.advance(timedelta(days=jump))
        daemon.start()
        versions.append(h.remember(f"Edition {number}", key="k").version)
        h.data.put("held", id=f"lock {number}", ttl=timedelta(hours=1))
        runs = {job.name: job.runs for job in h.jobs.list()}["prune"]
        daemon.advance(timedelta(hours=2))
        assert h.memories.get(key="k").text == f"Edition {number}"
        assert sorted(texts(h.recall("nuts edition"))) == ["Allergic to nuts", f"Edition {number}"]
        assert not h.data.exists(f"lock {number}")
        assert {job.name: job.runs for job in h.jobs.list()}["prune"] > runs
        assert h.status().degraded == []
    assert versions == sorted(set(versions))
