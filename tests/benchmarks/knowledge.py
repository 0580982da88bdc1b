"""The graph and the lessons at scale."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from tests.support import NO_MODEL

from . import corpus, stage
from .worker import timed

ENTITIES, RELATIONS, LESSONS = 100_000, 500_000, 100_000
FAULTS = (
    "ModuleNotFoundError: No module named '{}'",
    "KeyError: '{}'",
    "/builds/{n}/run.sh: line {n}: {}: command not found",
    "main.c:(.text+0x28): undefined reference to `{}'",
    "Error: ENOENT: no such file or directory, open '/builds/{n}/{}.json'",
)
FRAMES = (
    "Traceback (most recent call last):\n"
    + '  File "/builds/app/a.py", line 3, in f\n    g()\n' * 8
)


def filled(name, fill):
    """Neither needs a model, so these stores have none."""
    folder = corpus.CACHE / f"hypnod-{name}"
    if not (folder / "filled").exists():
        print(f"Filling the {name}, once", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        with stage.daemon_in(folder, NO_MODEL) as daemon:
            fill(daemon.client())
        (folder / "filled").touch()
    return folder


def in_turns(steps, count=300, at_once=20):
    """Median milliseconds of each step, taking turns so that all meet the same machine."""
    times = {name: [] for name in steps}
    for first in range(0, count, at_once):
        for name, step in steps.items():
            times[name] += [timed(step, n)[0] for n in range(first, first + at_once)]
    return {name: median(seconds) * 1e3 for name, seconds in times.items()}


def fill_graph(h):
    pick = random.Random(0)
    h.graph.relate_many(
        {
            "source": f"node {n % ENTITIES}",
            "type": f"type {pick.randrange(8)}",
            # The busiest hub gets about 10,000 relations.
            "target": f"node {int(ENTITIES * pick.random() ** 3)}",
            "weight": pick.uniform(0.1, 1),
        }
        for n in range(RELATIONS)
    )


def graph(_options):
    with stage.daemon_in(filled("graph", fill_graph), NO_MODEL) as daemon:
        h = daemon.client()
        return in_turns(
            {
                "empty RPC": lambda n: h.admin.ping(),
                "neighbours": lambda n: h.graph.neighbours(f"node {1000 + n * 313}"),
                "neighbours of a hub": lambda n: h.graph.neighbours(f"node {n % 10}"),
                "shortest path": lambda n: h.graph.path(f"node {n * 313}", f"node {99_999 - n}"),
            }
        )


def output_of(n):
    fault = FAULTS[n % len(FAULTS)].format(f"name_{n}", n=random.randrange(9999))
    return FRAMES + fault if "Error: " in fault else fault


def fill_lessons(h):
    with ThreadPoolExecutor(16) as pool:
        list(
            pool.map(
                lambda n: h.lessons.record_success(output_of(n), f"fix {n}").id, range(LESSONS)
            )
        )


def lessons(_options):
    asked = stage.queries(300)
    with (
        stage.daemon_in(filled("lessons", fill_lessons), NO_MODEL) as taught,
        stage.daemon_in(stage.filled("hypnod", 100_000)) as remembering,
    ):
        h, other = taught.client(), remembering.client("bench")
        return in_turns(
            {
                "suggest, a known error": lambda n: h.lessons.suggest(output_of(n * 313)),
                "suggest, a new one": lambda n: h.lessons.suggest(output_of(LESSONS + n)),
                "recall": lambda n: other.recall(asked[n], 10, touch=False),
            }
        )
