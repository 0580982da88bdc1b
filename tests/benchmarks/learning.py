"""What replay is worth, and what a search costs everyone else."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from hypnod.testing import Daemon
from tests.subjects.learning import cliff
from tests.subjects.planning.test_planner import HOPELESS_GOAL, hopeless_actions
from tests.support import NO_MODEL

from . import stage
from .scale import p99
from .worker import timed

REPLAYS = {
    "no replay": {"replay_batches": 0},
    "uniform": {"replay_sampling": "uniform"},
    "by TD error": {},
}


def cliff_walking(_options):
    """The median of three seeds. Each daemon is killed and restarted on the way."""
    return {
        name: median(episodes(each, seed) for seed in (1, 2, 3)) for name, each in REPLAYS.items()
    }


def episodes(settings, seed):
    with Daemon(NO_MODEL | {"learning": settings, "random": {"seed": seed}}) as daemon:

        def kill_once(episode):
            if episode == 50:
                daemon.kill()
                daemon.start()

        return cliff.episodes_to_learn(daemon.client(), between=kill_once)


def hopeless_search(_options):
    with Daemon(NO_MODEL) as daemon, ThreadPoolExecutor(1) as pool:
        h, asker = daemon.client(), daemon.client()
        h.planner.add_actions(hopeless_actions())
        h.remember_many({"text": f"Note {n} about the kiln"} for n in range(1000))
        calls = {"put": lambda: h.data.put(b"x", id="k"), "recall": lambda: h.recall("kiln 7")}
        times = {f"{call}, {state}": [] for call in calls for state in ("normal", "searching")}
        longest = largest = 0

        def measure(state):
            for call, step in calls.items():
                times[f"{call}, {state}"].append(timed(step)[0])

        for turn in range(3):
            ends = time.monotonic() + 5
            while time.monotonic() < ends:
                measure("normal")
            search = pool.submit(timed, asker.planner.plan, {"turn": turn}, HOPELESS_GOAL)
            while not search.done():
                measure("searching")
                largest = max([largest, *childrens_peaks(daemon.pid)])
            seconds, plan = search.result()
            assert plan.status == "gave_up"
            longest = max(longest, seconds)
    return {
        "p99 ms": {name: p99(each) for name, each in times.items()},
        "search s": longest,
        "search MB": largest,
    }


def childrens_peaks(pid):
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        try:
            yield stage.resident_mb(child, "VmHWM")
        except (OSError, KeyError):
            continue  # It has just ended.
