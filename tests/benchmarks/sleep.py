"""What sleep costs, and what a year of it does to recall."""

import itertools
import os
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import timedelta
from functools import partial
from statistics import mean, median

import apsw

from hypnod.testing import Daemon
from tests.support import DEFAULT_MODEL

from . import corpus, locomo, stage
from .scale import p99
from .worker import timed

# One message in five opens with something that is worth keeping.
OPENINGS = ("We decided that", "Thanks.", "What does this mean?", "Look at this:", "Hmm.")
DAILY_KINDS = ("note", "context", "tool_outcome")


def cycle(_options):
    return {
        f"{count:,}": one_cycle(stage.filled("hypnod", count)) for count in (100_000, 1_000_000)
    }


def messages(_options):
    """The new memories are a person's messages, from which the cycle draws facts."""
    said = [
        {
            "text": f"{OPENINGS[n % len(OPENINGS)]} {text}",
            "kind": "message",
            "session": str(n // 20),
        }
        for n, text in enumerate(corpus.load()[2])
    ]
    return one_cycle(stage.filled("hypnod", 100_000), said)


def one_cycle(filled, new=None):
    """A well-slept store gets 1,000 new memories. It sleeps alone, and beside a client."""
    with stage.scratch() as home, stage.scratch() as twin:
        shutil.copy(filled / "hypnod.db", home)
        pass_for_well_slept(home)
        with stage.daemon_in(home) as daemon:
            h = daemon.client("bench", timeout=600)
            h.recall("warm")
            h.remember_many(new or ({"text": text} for text in corpus.load()[2]))
            embedding, _ = timed(h.admin.wait_indexed)
        shutil.copytree(home, twin, ignore=shutil.ignore_patterns("run"), dirs_exist_ok=True)
        os.sync()
        with stage.daemon_in(twin) as daemon:
            h = daemon.client("bench", timeout=600)
            h.recall("warm")
            seconds, report = timed(h.consolidate)
        with stage.daemon_in(home) as daemon, ThreadPoolExecutor(1) as pool:
            h, asker = (daemon.client("bench", timeout=600) for _ in range(2))
            h.recall("warm")
            ends = time.monotonic() + 12
            normal = work_until(h, lambda: time.monotonic() > ends)
            sleeping = pool.submit(timed, asker.consolidate)
            meanwhile = work_until(h, sleeping.done)
    return {
        "cycle s": seconds,
        "beside the client s": sleeping.result()[0],
        "embedding them s": embedding,
        "changes": report.counts,
        "p99 ms, normal": normal,
        "p99 ms, asleep": meanwhile,
    }


def pass_for_well_slept(home):
    """Working off all that is there would take hundreds of cycles, so the bookmarks are moved."""
    config = {"consolidation": {"max_compared": 1}, "facts": {"max_read": 1}}
    with stage.daemon_in(home, config) as daemon:
        daemon.client("bench", timeout=600).consolidate()
    with closing(apsw.Connection(str(home / "hypnod.db"))) as file:
        file.execute(
            "UPDATE sleep_marks SET value = (SELECT max(id) FROM documents) "
            "WHERE name IN ('compare', 'learn facts')"
        )


def dry_run(_options):
    """A namespace of 1,000 memories, alone in its file and beside one of 100,000, in turns."""
    with ExitStack() as stack:
        homes = {name: stack.enter_context(stage.scratch()) for name in ("alone", "beside 100,000")}
        shutil.copy(stage.filled("hypnod", 100_000) / "hypnod.db", homes["beside 100,000"])
        daemons = {name: stack.enter_context(stage.daemon_in(its)) for name, its in homes.items()}
        for daemon in daemons.values():
            h = daemon.client("small", timeout=600)
            h.remember_many({"text": text} for text in corpus.load()[2])
            h.consolidate()
        rounds = [{name: one_dry_run(its) for name, its in daemons.items()} for _ in range(21)]
    return {
        name: {figure: median(each[name][figure] for each in rounds) for figure in figures}
        for name, figures in rounds[0].items()
    }


def one_dry_run(daemon):
    h, before = daemon.client("small"), stage.written_mb(daemon.pid)
    return {
        "ms": timed(partial(h.consolidate, dry_run=True))[0] * 1e3,
        "MB written": stage.written_mb(daemon.pid) - before,
        "file MB": (daemon.home / "hypnod.db").stat().st_size / 1e6,
    }


def work_until(h, done):
    queries = itertools.cycle(stage.queries(1000))
    calls = {
        "recall": lambda: h.recall(next(queries), 10, touch=False),
        "put": lambda: h.data.put(b"x" * 200, id="probe"),
        "get": lambda: h.data.get("probe"),
    }
    times = {name: [] for name in calls}
    while not done():
        for name, call in calls.items():
            times[name].append(timed(call)[0])
    return {name: p99(seconds) for name, seconds in times.items()}


def year(options):
    """Each conversation is stored twice and gets the same daily use. Only one copy sleeps."""
    if not options.locomo:
        return {}
    conversations, (sentences, vectors, _) = locomo.read(options.locomo), corpus.load()
    with Daemon(DEFAULT_MODEL) as daemon:
        h = daemon.client(timeout=600)
        copies = {
            label: [h.scoped(f"{label} {each.name}") for each in conversations]
            for label in ("with sleep", "without sleep")
        }
        for here, conversation in (
            pair for c in copies.values() for pair in zip(c, conversations, strict=True)
        ):
            here.remember_many(conversation.turns)
        cherished = [
            here.cherish(here.remember("Be kind", "context").id) for here in copies["with sleep"]
        ]
        h.admin.wait_indexed()

        dice = random.Random(0)
        for _ in range(365):
            *written, asked = dice.sample(range(len(sentences)), len(DAILY_KINDS) + 1)
            for here in itertools.chain(*copies.values()):
                here.remember_many(
                    {"text": sentences[n], "vector": vectors[n], "kind": kind}
                    for n, kind in zip(written, DAILY_KINDS, strict=True)
                )
                here.recall(sentences[asked], vector=vectors[asked])
            daemon.advance(timedelta(days=1))
            for here in copies["with sleep"]:
                here.consolidate()

        results = {
            label: {
                "recall@10": mean(
                    share
                    for here, conversation in zip(clients, conversations, strict=True)
                    for share in locomo.recall_at(10, here, conversation.questions)
                ),
                "memories": sum(here.status().total for here in clients),
                "composting": sum(here.status().states["composting"] for here in clients),
            }
            for label, clients in copies.items()
        }
        after = [h.scoped(memory.namespace).memories.get(memory.id) for memory in cherished]
    untouched = [
        (a.version, a.relevance, a.state) == (b.version, 1, "dormant")
        for a, b in zip(after, cherished, strict=True)
    ]
    return results | {"cherished untouched": mean(untouched)}
