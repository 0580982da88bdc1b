"""Many processes write while the daemon is killed under them."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import takewhile

import hypnod
from tests.forked import CONTEXT
from tests.support import eventually, query, texts


def write_all(home, items):
    with hypnod.Client("shared", home=home, connect_timeout=30) as h:
        return [h.remember(**item).id for item in items]


def processes(count):
    return ProcessPoolExecutor(count, mp_context=CONTEXT)


def test_every_write_is_stored_once_and_watched_once_across_kills(start):
    daemon = start()
    h = daemon.client("shared")
    # Messages are never deduplicated, so a retry that was applied twice would show.
    shares = [[{"text": f"{p}/{n}", "kind": "message"} for n in range(150)] for p in range(8)]
    watch = h.events.watch()
    with processes(8) as pool, ThreadPoolExecutor(1) as watcher:
        watched = watcher.submit(lambda: list(takewhile(lambda e: e.type != "end", watch)))
        writes = pool.map(write_all, [daemon.home] * 8, shares)
        for progress in (100, 400, 700):
            eventually(lambda progress=progress: h.admin.ping() >= progress)
            daemon.kill()
            daemon.start()
        acknowledged = [id for ids in writes for id in ids]
        h.events.publish("end")
    assert Counter(texts(h.memories.list())) == Counter(i["text"] for s in shares for i in s)
    assert [event.revision for event in watched.result()] == list(range(1, 1201))
    assert sorted(event.subject for event in watched.result()) == sorted(acknowledged)
    assert query(daemon, "PRAGMA integrity_check") == [("ok",)]


def test_32_processes_write_at_once(start):
    daemon = start()
    shares = [[{"text": f"route {p}/{n}"} for n in range(35)] for p in range(32)]
    with processes(32) as pool:
        acknowledged = [id for ids in pool.map(write_all, [daemon.home] * 32, shares) for id in ids]
    assert len(set(acknowledged)) == daemon.client("shared").status().total == 32 * 35
