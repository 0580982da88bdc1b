"""A long import is prepared in other processes, which changes nothing but its speed."""

import asyncio
import itertools
import json
import os
import signal
from pathlib import Path

import pytest

import hypnod
from hypnod._contract.redaction import Redactor
from hypnod_daemon.engine.export.workers import Worker
from tests.filling import fill
from tests.support import built, eventually, texts

needs_proc = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it reads /proc")


def workers_of(daemon):
    tasks = Path(f"/proc/{daemon.pid}/task")
    return [int(pid) for pid in (tasks / str(daemon.pid) / "children").read_text().split()]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


class Import:
    """One that never ends. Each batch has a good record and a bad one, and announces the next."""

    def __init__(self, daemon):
        self.daemon, self.h, self.sent = daemon, daemon.client(), 0
        self._batches = itertools.pairwise(map(self._batch, itertools.count()))

    def _batch(self, n):
        memory = {"record": "memory", "id": f"m{n}", "text": f"Note {n} <private>x</private>"}
        return [json.dumps(memory).encode(), b"{"]

    def send(self):
        lines, next_lines = next(self._batches)
        outcome = self.h.transfer.import_records(lines, next_lines=next_lines)
        assert (outcome.present, outcome.refused) == (set(), {1: "It is not valid JSON."})
        self.sent += 1

    def until_it_has_workers(self):
        """The second starts once the first is ready."""
        eventually(lambda: self.send() or len(workers_of(self.daemon)) == 2)
        for _ in range(5):
            self.send()
        return workers_of(self.daemon)

    def is_whole(self):
        wanted = [f"Note {n} [REDACTED]" for n in range(self.sent)]
        return sorted(texts(self.h.memories.list())) == sorted(wanted)


def test_a_worker_prepares_every_type_of_record_as_the_daemon_does(start):
    daemon = start({"model": {"name": "none", "dimension": 2}})
    fill(h := daemon.client(), vector=[1, 0])
    lines = b"".join(page.lines for page in h.transfer.export())
    lines += b'{"record": "memory", "id": "m", "text": "password: hunter2!x"}\n[]\n'

    async def ask(redactor):
        worker = await Worker.start(daemon.home)
        try:
            return await worker.prepare(lines, redactor)
        finally:
            await worker.stop()

    for redactor in (Redactor(), Redactor(secrets=False)):
        assert asyncio.run(ask(redactor)) == built(daemon.home).records.prepare_all(lines, redactor)


@needs_proc
def test_only_what_was_sent_is_added_and_idle_workers_end(start):
    running = Import(daemon := start())
    running.until_it_has_workers()
    eventually(lambda: not workers_of(daemon))
    assert running.is_whole()
    assert "worker" not in daemon.log


@needs_proc
def test_an_import_outlives_its_workers(start):
    running = Import(daemon := start())
    for pid in running.until_it_has_workers():
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: running.send() or "worker ended" in daemon.log)
    running.send()
    assert running.is_whole()


def test_an_import_goes_on_if_no_worker_can_start(start):
    running = Import(daemon := start())
    (daemon.home / "config.toml").write_text("half an edit")
    eventually(lambda: running.send() or "worker did not start" in daemon.log)
    running.send()
    assert running.is_whole()


@needs_proc
def test_workers_do_not_outlive_a_daemon_that_is_killed(start):
    workers = Import(daemon := start()).until_it_has_workers()
    daemon.kill()
    eventually(lambda: all(map(has_ended, workers)))


def test_the_next_lines_have_the_same_limit(h):
    with pytest.raises(hypnod.InvalidArgument, match="next_lines has 1,001 records"):
        h.transfer.import_records([b"{}"], next_lines=[b"{}"] * 1001)
