import asyncio
import subprocess
import sys
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pytest

import hypnod
from tests.support import eventually, files_holding, run, texts

WRITER = """
import sys, hypnod
h = hypnod.Client("default", home=sys.argv[1])
for n in range(int(sys.argv[3])):
    h.later.remember(f"{sys.argv[2]} {n} " + "padding " * 50, kind="message")
    print(n, flush=True)
"""


def test_spooled_writes_arrive_once_and_in_order_through_kills(start):
    daemon = start()
    daemon.stop()
    writers = [
        subprocess.Popen(
            [
                sys.executable,
                "-c",
                WRITER,
                daemon.home,
                str(number),
                "400" if number < 3 else "100",
            ],
            stdout=subprocess.PIPE,
        )
        for number in range(8)
    ]
    for writer in writers[:3]:
        writer.stdout.readline()
        writer.kill()
    returned = [len(w.communicate()[0].split()) + (n < 3) for n, w in enumerate(writers)]
    torn = max((daemon.home / "spool").iterdir())
    torn.write_bytes(torn.read_bytes() + b'{"v": 1, "rpc": "Remem')

    h = daemon.client()
    for progress in (50, 250):
        daemon.start()
        eventually(lambda progress=progress: h.status().total >= progress)
        daemon.kill()
    daemon.start()
    eventually(lambda: not list((daemon.home / "spool").glob("*.jsonl")))
    arrived = defaultdict(list)
    for memory in sorted(h.memories.list(), key=lambda memory: memory.version):
        number, n = map(int, memory.text.split()[:2])
        arrived[number].append(n)
    for number, count in enumerate(returned):
        assert arrived[number] in (list(range(count)), list(range(count + 1)))
    assert h.status().degraded == []


def test_every_later_call_is_redacted_and_keeps_its_time(start):
    daemon = start()
    h = daemon.client(timeout=0.5)
    h.sessions.start("s")
    daemon.stop()
    secret = "<private>wombat</private>"
    assert h.later.remember(f"a {secret}", metadata={"m": secret}).tier == "spooled"
    h.later.put("bytes", id="d", metadata={"m": secret})
    h.later.add_message("s", "user", f"hi {secret}")
    h.later.record_failure(f"Boom {secret}", attempted_fix=secret)
    h.later.record_success(f"Boom {secret}", f"mend {secret}")
    h.later.record_experience(f"state {secret}", "act", 1.0)
    written = datetime.now(UTC)
    assert files_holding(daemon.home, "wombat") == []
    with pytest.raises(hypnod.Unavailable):
        h.flush()
    daemon.start()
    h.close()
    h = daemon.client()
    eventually(lambda: list(h.learning.experiences()))
    assert all(memory.at < written for memory in h.memories.list())
    assert (h.status().total, h.data.get("d").created_at < written) == (2, True)
    assert [each.frequency for each in h.lessons.list()] == [1]
    assert [each.type for each in h.events.replay(types=["data"])] == ["data.upgrade", "data.put"]


def test_a_refused_write_is_set_aside_and_counted(start):
    daemon = start()
    h = daemon.client()
    h.later.remember("First")
    h.later.remember("Second", kind="nonsense")
    h.later.remember("Third")
    with pytest.raises(hypnod.FailedPrecondition, match="not a kind"):
        h.flush()
    h.flush()
    assert texts(h.memories.list()) == ["Third", "First"]
    assert "spool" in h.status().degraded[0]
    assert "Second" in run("hypnoctl", "--home", daemon.home, "spool", "refused").stdout
    h.later.remember("Wombat", kind="nonsense")
    eventually(lambda: len(list(h.admin.refused_writes())) == 2)
    h.memories.erase(h.remember("Wombat").id)
    assert files_holding(daemon.home, "wombat") == []
    run("hypnoctl", "--home", daemon.home, "spool", "clear", "--yes")
    assert h.status().degraded == []


def test_a_full_spool_says_so(tmp_path):
    (tmp_path / "config.toml").write_text("spool.max_mib = 0.01")
    with (
        hypnod.Client(home=tmp_path) as h,
        pytest.raises(hypnod.ResourceExhausted, match="max_mib"),
    ):
        for _ in range(100):
            h.later.remember("words " * 100)


def test_the_next_client_drains_a_spool_that_the_daemon_cannot_see(daemon, h, tmp_path):
    with hypnod.Client(h.namespace, home=tmp_path, socket=tmp_path / "none") as cut_off:
        cut_off.later.remember("From a container")
    with hypnod.Client(h.namespace, home=tmp_path, socket=daemon.socket):
        assert eventually(lambda: texts(h.memories.list())) == ["From a container"]


def test_later_in_asyncio(daemon, h):
    async def write():
        async with daemon.async_client(h.namespace) as client:
            await client.later.remember("Awaited")
            await client.flush()

    asyncio.run(write())
    assert texts(h.memories.list()) == ["Awaited"]


def test_scratch_data_is_promoted_by_reads_time_or_a_stop_and_lost_in_a_crash(start):
    daemon = start({"scratch": {"max_mib": 1}})
    h = daemon.client()

    def durable():
        return sorted(datum.id for datum in h.data.list())

    assert h.data.put("1", id="read", tier="scratch").tier == "scratch"
    for content, request_id in (("2", "first"), ("newer", None), ("2", "first")):
        h.data.put(content, id="waited", tier="scratch", request_id=request_id)
    assert h.data.get("waited").text() == "newer"
    assert (durable(), [h.data.get("read").text() for _ in range(3)]) == ([], ["1"] * 3)
    assert durable() == ["read"]
    daemon.advance(timedelta(seconds=61))
    h.data.put("3", id="stopped", tier="scratch")
    daemon.restart()
    h.data.put("4", id="crashed", tier="scratch")
    with pytest.raises(hypnod.ResourceExhausted, match="max_mib"):
        h.data.put(bytes(2**20), tier="scratch")
    daemon.kill()
    daemon.start()
    assert durable() == ["read", "stopped", "waited"]
    assert len(list(h.events.replay(types=["data.upgrade"]))) == 3


def test_a_spooled_put_never_undoes_a_later_write(start):
    daemon = start()
    h, other = daemon.client(), daemon.client()
    for id in "ab":
        h.later.put("old", id=id)
    other.data.put("new", id="a")
    h.data.delete("b")
    h.flush()
    assert [(datum.id, datum.text()) for datum in h.data.list()] == [("a", "new")]
