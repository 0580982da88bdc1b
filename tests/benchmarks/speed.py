"""Speed beside the peers: the same texts, model and machine, taking turns within one run."""

import os
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from statistics import median

import hypnod
from hypnod.testing import Daemon
from tests.support import NO_MODEL

from . import corpus, stage
from .systems import MEMORY_PEERS
from .worker import timed

SEARCHERS = ("hypnod", "Chroma", "LangGraph")
ROUNDS = 5


def search(_options):
    """Median milliseconds for ten hits among 100,000, embedding included."""
    folders = {system: stage.filled(system, 100_000) for system in SEARCHERS}
    asked = stage.queries(60 * ROUNDS)
    times = {
        name: {system: [] for system in SEARCHERS} for name in ("plain", "filtered", "new process")
    }
    with ExitStack() as stack:
        places = {s: stack.enter_context(stage.serving(s, folders[s])) for s in SEARCHERS}
        clients = {s: stack.enter_context(stage.Worker(s, places[s])) for s in SEARCHERS}
        for client in clients.values():
            client.do("search", ["warm"], {"tenth": 0})
        for turn in range(ROUNDS):
            for system, client in clients.items():
                share = asked[turn::ROUNDS][: 4 if system == "LangGraph" else None]
                times["plain"][system] += [t for t, _ in client.do("search", share)]
                where = {"tenth": turn}
                times["filtered"][system] += [t for t, _ in client.do("search", share[:20], where)]
                times["new process"][system].append(first_result(system, places[system], share[0]))
    return {name: {s: median(t) * 1e3 for s, t in by.items()} for name, by in times.items()}


def context(_options):
    """Median milliseconds for a recall and for a context, with their defaults, among 100,000."""
    with stage.daemon_in(stage.filled("hypnod", 100_000)) as daemon:
        h = daemon.client("bench")
        h.recall("warm")
        calls = {"recall": h.recall, "context": h.context}
        times = {name: [] for name in calls}
        for query in stage.queries(300):
            for name, call in calls.items():
                times[name].append(timed(partial(call, query))[0])
    return {name: median(each) * 1e3 for name, each in times.items()}


def memory_peers(_options):
    """Milliseconds for one client's writes and recalls, as a store grows to 2,000."""
    systems, block = ("hypnod", *MEMORY_PEERS), 100
    texts, asked = corpus.load()[0], iter(stage.queries(1000))
    times = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        folders = {s: stack.enter_context(stage.scratch()) for s in systems}
        places = {s: stack.enter_context(stage.serving(s, folders[s])) for s in systems}
        clients = {s: stack.enter_context(stage.workers(s, places[s], 1))[0] for s in systems}
        h = stack.enter_context(hypnod.Client(home=places["hypnod"]))
        for first in range(0, 2000, block):
            for system, client in clients.items():
                began = time.perf_counter()
                times["write"][system] += client.do("write", first, texts[first : first + block])
                if system == "hypnod":
                    h.admin.wait_indexed()
                times["write, with its vector"][system].append(
                    (time.perf_counter() - began) / block
                )
            for _ in range(10 if first + block in (200, 2000) else 0):
                share = list(islice(asked, 10))
                for system, client in clients.items():
                    took = [t for t, _ in client.do("search", share)]
                    times[f"recall among {first + block:,}"][system] += took
    return {name: {s: median(t) * 1e3 for s, t in by.items()} for name, by in times.items()}


def first_result(system, place, query):
    started = time.perf_counter()
    with stage.Worker(system, place) as worker:
        worker.do("search", [query])
        return time.perf_counter() - started


@contextmanager
def writers(system, count):
    """Gives `write_together` for a new store and its client processes."""
    with (
        stage.scratch() as folder,
        stage.serving(system, folder) as place,
        stage.workers(system, place, count) as started,
    ):
        yield partial(write_together, started, place if system == "hypnod" else None)


def write_together(workers, home, each, turn=0):
    """Seconds for each write, until the last was acknowledged, and until all had vectors."""
    texts = corpus.load()[0]
    began = time.perf_counter()
    for number, worker in enumerate(workers, turn * len(workers)):
        worker.begin("write", number * each, texts[number * each : (number + 1) * each])
    seconds = [one for worker in workers for one in worker.result()]
    acknowledged = time.perf_counter() - began
    if home:
        with hypnod.Client(home=home) as h:
            h.admin.wait_indexed()
    return seconds, acknowledged, time.perf_counter() - began


def writes(_options):
    results = {"acknowledged/s": {}, "indexed/s": {}, "worst ms": {}, "median ms": {}, "failed": {}}
    with ExitStack() as stack:
        systems = {s: stack.enter_context(writers(s, 8)) for s in (*SEARCHERS, "SQLite")}
        turns = [{s: write(60, turn) for s, write in systems.items()} for turn in range(ROUNDS)]
    for system in systems:
        its = [each[system] for each in turns]
        rates = [[(len(s) - s.count(None)) / time_ for time_ in times] for s, *times in its]
        acknowledged, indexed = map(median, zip(*rates, strict=True))
        results["acknowledged/s"][system], results["indexed/s"][system] = acknowledged, indexed
        results["failed"][f"{system}, 8 writers"] = sum(s.count(None) for s, *_ in its)
    for system in ("hypnod", "SQLite, no model"):
        with writers(system, 32) as write:
            seconds, _, _ = write(200)
        results["worst ms"][system] = max(filter(None, seconds)) * 1e3
        results["median ms"][system] = median(filter(None, seconds)) * 1e3
        results["failed"][f"{system}, 32 writers"] = seconds.count(None)
    return results


def calls(_options):
    """Median milliseconds for one small call, beside the floor that gRPC and the disk set."""
    with Daemon(NO_MODEL) as daemon, (daemon.home / "probe").open("wb", buffering=0) as probe:
        h, content = daemon.client(), os.urandom(200)
        steps = {
            "empty RPC": lambda n: h.admin.ping(),
            "fsync": lambda n: (probe.write(content), os.fsync(probe.fileno())),
            "put": lambda n: h.data.put(content, id=str(n)),
            "get": lambda n: h.data.get(str(n)),
        }
        times = {name: [] for name in steps}
        for first in range(0, 3000, 100):
            for name, step in steps.items():
                times[name] += [timed(step, n)[0] for n in range(first, first + 100)]
    return {name: median(seconds) * 1e3 for name, seconds in times.items()}
