"""One client process of one system. It reads a task on each line, and answers on one."""

import json
import sys
import time

from .systems import SYSTEMS


def timed(work, *arguments):
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def warm_up(system):
    system.warm_up()


def fill(system, count):
    from . import corpus

    for batch in corpus.batches(count):
        system.fill(*batch)


def write(system, first, texts):
    """Seconds for each write, or None for one that failed."""
    seconds = []
    for number, text in enumerate(texts, first):
        try:
            seconds.append(timed(system.add, number, text)[0])
        except Exception as error:
            print(f"A write failed: {error}", file=sys.stderr)
            seconds.append(None)
    return seconds


def search(system, queries, where=None):
    return [timed(system.search, query, where) for query in queries]


def tell(system, turns):
    for number, turn in enumerate(turns):
        system.tell(number, *turn)


def ask(system, query, count):
    return system.ask(query, count)


def flood(system, seconds, batch):
    """Write as fast as the daemon takes it, and return how many were written."""
    from . import corpus

    sentences, ends = corpus.load()[0], time.monotonic() + seconds
    h, written = system.h.scoped(f"flood-{batch}"), 0
    while time.monotonic() < ends:
        numbers = range(written, written + batch)
        h.remember_many({"text": f"{sentences[n % len(sentences)]} ({n})"} for n in numbers)
        written += batch
    return written


if __name__ == "__main__":
    system = SYSTEMS[sys.argv[1]](sys.argv[2])
    tasks = {task.__name__: task for task in (warm_up, fill, write, search, tell, ask, flood)}
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(tasks[name](system, *arguments)), flush=True)
