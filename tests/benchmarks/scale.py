"""hypnod alone, with a million memories and with ten thousand namespaces."""

import random
import shutil
import time
from contextlib import ExitStack
from statistics import mean, median, quantiles

from hypnod.testing import Daemon
from tests.support import texts

from . import corpus, stage
from .plain_model import PlainModel
from .quality import NOTES
from .worker import timed

CAP_MIB = 32


def p99(seconds):
    return quantiles(seconds, n=100)[98] * 1e3


def sizes(_options):
    folders = {f"{count:,}": stage.filled("hypnod", count) for count in (100_000, 1_000_000)}
    with stage.scratch() as home:
        first_recall_s(home)
        figures = {"empty": {"first recall after s": first_recall_s(home)}}
    for name, folder in folders.items():
        shutil.rmtree(folder / "indexes", ignore_errors=True)
        figures[name] = {
            "first recall with no snapshot s": first_recall_s(folder),
            "first recall after s": first_recall_s(folder),
        }
    with ExitStack() as stack:
        daemons = {name: stack.enter_context(stage.daemon_in(its)) for name, its in folders.items()}
        recalls = recalls_in_turns({name: its.client("bench") for name, its in daemons.items()})
        for name, daemon in daemons.items():
            figures[name] |= recalls[name] | at_rest(daemon)
    return figures


def first_recall_s(folder):
    started = time.perf_counter()
    with Daemon({"model": {}}, home=folder) as daemon:
        daemon.client("bench", timeout=600).recall("warm")
        return time.perf_counter() - started


def recalls_in_turns(clients):
    """Median milliseconds for each client's recalls, by themselves and straight after a write."""
    asked, written = stage.queries(450), []
    times = {name: {"recall ms": [], "recall after a write ms": []} for name in clients}
    for first in range(0, len(asked), 30):
        share = asked[first : first + 30]
        for name, h in clients.items():
            times[name]["recall ms"] += [timed(h.recall, query, 10)[0] for query in share[:10]]
            for text, query in zip(share[10:20], share[20:], strict=True):
                written.append((h, h.remember(text).id))
                times[name]["recall after a write ms"].append(timed(h.recall, query, 10)[0])
    for h, id in written:
        h.memories.erase(id)
    return {name: {k: median(t) * 1e3 for k, t in its.items()} for name, its in times.items()}


def at_rest(daemon):
    before = stage.cpu_seconds(daemon.pid)
    time.sleep(10)
    return {
        "idle CPU %": (stage.cpu_seconds(daemon.pid) - before) * 10,
        "index loads": daemon.client("bench").status().index_loads,
        "private MB": stage.resident_mb(daemon.pid, "RssAnon"),
        "resident MB": stage.resident_mb(daemon.pid),
        "peak MB": stage.resident_mb(daemon.pid, "VmHWM"),
    }


def agreement(_options):
    """The share of the top ten that is the same as when every memory is scored in full."""
    folder, asked = stage.filled("hypnod", 100_000), stage.queries(100)
    # The second is the harder case: with nothing to find, the best hits lie close together.
    groups = {"related": asked, "unrelated": NOTES["off_topic"][:50]}
    tops = []
    for config in ({"model": {}}, {"recall": {"shortlist": 10**6}}):
        with stage.daemon_in(folder, config) as daemon:
            h = daemon.client("bench", timeout=600)
            tops.append(
                {
                    q: set(texts(h.recall(q, 10, touch=False)))
                    for group in groups.values()
                    for q in group
                }
            )
    return {
        name: mean(len(tops[0][q] & tops[1][q]) / 10 for q in group)
        for name, group in groups.items()
    }


def many_namespaces():
    """Each has one collection of 20 notes, so that `weak` can be checked in any of them."""
    folder = corpus.CACHE / "hypnod-namespaces"
    if not (folder / "filled").exists():
        print("Filling 10,000 namespaces, once", flush=True)
        model = PlainModel()
        collections = [
            [{"text": note["text"], "vector": model.embed(note["text"])} for note in each["notes"]]
            for each in NOTES["collections"]
        ]
        with stage.daemon_in(folder) as daemon:
            h = daemon.client()
            for number in range(10_000):
                h.scoped(f"user-{number}").remember_many(collections[number % 10])
        (folder / "filled").touch()
    return folder


def namespaces(_options):
    dice, results = random.Random(0), {}

    def ask(h, seconds):
        times, real, off_topic = [], [], []
        ends = time.monotonic() + seconds
        while time.monotonic() < ends:
            number = dice.randrange(10_000)
            note = dice.choice(NOTES["collections"][number % 10]["notes"])
            for query, weak in (
                (note["question"], real),
                (dice.choice(NOTES["off_topic"]), off_topic),
            ):
                took, hits = timed(h.scoped(f"user-{number}").recall, query)
                times.append(took)
                weak.append(all(hit.weak for hit in hits))
        return {
            "median ms": median(times) * 1e3,
            "p99 ms": p99(times),
            "real questions all weak": mean(real),
            "off-topic all weak": mean(off_topic),
        }

    with stage.daemon_in(many_namespaces(), {"index": {"max_mib": CAP_MIB}}) as daemon:
        h = daemon.client(timeout=600)
        before, vector = stage.resident_mb(daemon.pid), corpus.load()[1][0]
        for number in range(10_000):
            h.scoped(f"user-{number}").recall("warm", vector=vector, touch=False)
        results["cap MB"] = CAP_MIB * 2**20 / 1e6
        results["indexes MB"] = h.status().index_bytes / 1e6
        results["resident growth MB"] = stage.resident_mb(daemon.pid) - before
        results["quiet"] = ask(h, 15)
        for batch in (1, 100):
            with stage.workers("hypnod", daemon.home, 1) as (flooder,):
                flooder.begin("flood", 16, batch)
                time.sleep(1)
                figures = results[f"flood in batches of {batch}"] = ask(h, 15)
                figures["writes/s"] = flooder.result() / 16
            h.namespaces.erase(f"flood-{batch}")
    return results
