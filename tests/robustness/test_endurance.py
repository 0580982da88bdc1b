"""Mixed load from 64 clients, beside watchers that never read."""

import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import pytest

from tests.benchmarks.stage import resident_mb
from tests.support import DEFAULT_MODEL

from .scale import IS_SOAK, sized

SECONDS, CLIENTS, STALLED, SAMPLES = sized(3, 1800), 64, 16, 30


def act(h, pick):
    """It touches a bounded set of things, so that nothing has a reason to grow."""
    n = pick.randrange(100)
    pick.choice(
        [
            *[lambda: h.data.put(bytes(pick.randrange(20_000)), id=str(n))] * 2,
            *[lambda: h.data.get(str(n))] * 2,
            lambda: h.recall(f"where is route {n}?"),
            lambda: h.remember(f"Route {n} leaves at {pick.randrange(24)}", key=str(n)),
            lambda: h.lessons.record_failure(f"KeyError: 'k{n}'"),
            lambda: h.events.publish("tick", {"padding": "x" * 2000}),
            lambda: h.graph.relate(f"port {n}", "serves", f"route {n % 10}"),
        ]
    )()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.usefixtures("daemon")  # It has downloaded the model.
def test_memory_descriptors_and_the_log_stay_flat(start):
    daemon = start(DEFAULT_MODEL | {"consolidation": {"max_versions": 3}})
    clients, stop = (
        [daemon.client(f"n{n % 4}", timeout=120) for n in range(CLIENTS)],
        threading.Event(),
    )
    stalled = [daemon.client(f"n{n % 4}").events.watch() for n in range(STALLED)]
    for h in clients:
        h.events.publish("hello")
    assert all(map(next, stalled))

    def work(number):
        pick, calls = random.Random(number), 0
        while not stop.wait(pick.uniform(0, 0.8)):
            act(clients[number], pick)
            calls += 1
        return calls

    def sample(number):
        time.sleep(SECONDS / SAMPLES)
        if IS_SOAK or number == SAMPLES // 2:
            for h in clients[:4]:
                h.consolidate()
        descriptors = len(list(Path(f"/proc/{daemon.pid}/fd").iterdir()))
        return resident_mb(daemon.pid), descriptors, largest_log()

    def largest_log():
        return max(logs) / 1e6

    def watch_the_log():
        while not stop.wait(0.05):
            logs.append((daemon.home / "hypnod.db-wal").stat().st_size)

    logs = [0]
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        calls = pool.map(work, range(CLIENTS))
        pool.submit(watch_the_log)
        try:
            memory, descriptors, log = zip(*map(sample, range(SAMPLES)), strict=True)
        finally:
            stop.set()
    middle, last = slice(SAMPLES // 3, -SAMPLES // 3), slice(-SAMPLES // 3, None)
    print(f"{sum(calls)} calls\nMB: {[round(each) for each in memory]}\n{descriptors=}\n{log[-1]=}")
    assert max(descriptors[last]) <= max(descriptors[middle]) + 16
    assert log[-1] < 64
    assert not IS_SOAK or median(memory[last]) < 1.05 * median(memory[middle])
    assert (clients[0].status().degraded, "unexpected error" in daemon.log) == ([], False)
    revisions = [next(stalled[0]).revision for _ in range(10)]
    assert revisions == sorted(set(revisions))
