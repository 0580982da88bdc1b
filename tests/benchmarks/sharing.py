"""Three daemons and a Postgres, all on this machine."""

import time
from contextlib import ExitStack
from itertools import cycle, islice
from statistics import median

from hypnod.testing import Daemon
from tests.postgres import Postgres
from tests.support import DEFAULT_MODEL, NO_MODEL, eventually

from . import corpus, stage
from .knowledge import in_turns
from .worker import timed

MEMORIES = 100_000
IDLE_SECONDS = 60


def measure(_options):
    with Postgres() as postgres, ExitStack() as stack:

        def join(url, model, names=("team",)):
            config = model | {"postgres": {"namespaces": names}}
            return stack.enter_context(Daemon(config, env={"HYPNOD_POSTGRES_URL": url}))

        url = postgres.new_database()
        figures = small_team(postgres, [join(url, DEFAULT_MODEL) for _ in range(3)])
        stack.close()

        statements = postgres.count_statements(url := postgres.new_database())
        figures["statements a minute, when idle"] = idle_rate(join(url, NO_MODEL), statements)
        stack.close()

        old = join(url := postgres.new_database(), NO_MODEL, names=())
        sentences = islice(cycle(corpus.load()[0]), MEMORIES)
        old.client("team").remember_many({"text": each, "kind": "message"} for each in sentences)
        old.config["postgres"]["namespaces"] = ["team"]
        old.restart()
        sending, _ = timed(old.client().sync.wait)
        new = join(url, NO_MODEL).client("team")
        filling, _ = timed(new.sync.wait)
        comparing, verified = timed(new.sync.verify)
        assert (verified.agreed, verified.differences) == (MEMORIES, [])
        times = {"first sharing": sending, "filling a new machine": filling, "verifying": comparing}
        return figures | {"memories/s": {name: MEMORIES / each for name, each in times.items()}}


def idle_rate(daemon, statements):
    h = daemon.client()
    eventually(lambda: (status := h.sync.status()).listening and status.in_step)
    time.sleep(1)
    before = statements()
    time.sleep(IDLE_SECONDS)
    return (statements() - before) * 60 / IDLE_SECONDS


def small_team(postgres, daemons):
    writer, *readers = clients = [daemon.client("team") for daemon in daemons]
    for h in clients:
        h.admin.wait_indexed()
        h.sync.wait()
    delays = []
    for text in stage.queries(60):
        time.sleep(0.1)  # So that the last write's exchange is over.
        id, started = writer.remember(text).id, time.perf_counter()
        for h in readers:
            eventually(
                lambda h=h, text=text, id=id: id in [hit.memory.id for hit in h.recall(text)]
            )
        delays.append((time.perf_counter() - started) * 1e3)

    def puts():
        steps = {
            name: lambda n, h=h: h.data.put("x")
            for name, h in (("shared", writer), ("unshared", writer.scoped("own")))
        }
        return in_turns(steps)

    up = puts()
    postgres.stop()
    down = puts()
    postgres.start()
    return {
        "until both others recall it, ms": {"median": median(delays), "worst": max(delays)},
        "write ms": up | {f"{name}, in an outage": each for name, each in down.items()},
    }
