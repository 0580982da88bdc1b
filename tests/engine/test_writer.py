import resource
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

import apsw
import pytest

import hypnod


def test_a_refused_write_does_not_take_its_group_with_it(h):
    def write(number):
        batch = [{"content": b"", "id": f"{number}a"}, {"content": b"", "id": f"{number}b"}]
        batch[1]["if_version"] = number % 2
        try:
            return [datum.id for datum in h.data.put_many(batch)]
        except hypnod.Conflict:
            return []

    with ThreadPoolExecutor(16) as pool:
        written = [id for ids in pool.map(write, range(200)) for id in ids]
    assert len(written) == 200
    assert sorted(datum.id for datum in h.data.list()) == sorted(written)
    assert len(list(h.events.replay())) == 200


def test_a_full_queue_refuses_at_once(start):
    daemon = start({"writer": {"max_waiting": 2}})
    h = daemon.client()
    with ThreadPoolExecutor(3) as pool:
        with closing(apsw.Connection(str(daemon.home / "hypnod.db"))) as intruder:
            intruder.set_busy_timeout(5000)
            intruder.execute("BEGIN IMMEDIATE")
            writes = [pool.submit(h.data.put, b"") for _ in range(3)]
            refusal = next(as_completed(writes)).exception()
        assert isinstance(refusal, hypnod.ResourceExhausted)
        assert (refusal.reason, refusal.may_have_applied) == ("QUEUE_FULL", False)
    # The daemon's own writes share the queue, so more than one may have been refused.
    assert h.data.count() == sum(write.exception() is None for write in writes)


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_file_that_cannot_grow_fails_loudly_and_recovers(start):
    daemon = start()
    h = daemon.client()
    h.data.put(b"before", id="kept")
    limit = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (2**20, limit[1]))
    with pytest.raises(hypnod.Error, match="free space") as caught:
        h.data.put(b"x" * 2**22, id="big")
    assert caught.value.reason == "STORAGE_FAILED"
    assert "Writes are failing" in h.status().degraded[0]
    assert [datum.id for datum in h.data.list()] == ["kept"]
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, limit)
    h.data.put(b"x" * 2**22, id="big")
    assert h.status().degraded == []
