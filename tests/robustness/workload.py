"""Concurrent clients that each keep a model of what they were told is stored."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import takewhile
from typing import NamedTuple

import hypnod

NAMESPACES = ("left", "right")
ERROR = "KeyError: 'port'"


class Swap(NamedTuple):
    """One read of the shared counter, and the attempt to raise it."""

    began: float
    read: int
    # None if it met a conflict.
    written: int | None
    ended: float


class Model:
    """One client. Its texts start with its namespace and end in a word of their own."""

    def __init__(self, h, number, seed):
        self.h, self._number, self._pick = h, number, random.Random(f"{seed}/{number}")
        self.visible, self.forgotten, self.data, self.swaps = {}, {}, {}, []
        self.revisions, self.steps = Counter(), Counter()

    def step(self):
        name = self._pick.choice(
            ("remember", "remember", "revise", "forget", "put", "swap", "fail")
        )
        text = f"{self.h.namespace} w{self._number}x{self.steps.total()}z"
        getattr(self, name)(text)
        self.steps[name] += 1

    def remember(self, text):
        # A message is never taken for a repeat, so a retry that was applied twice would show.
        self.visible[self.h.remember(text, "message").id] = text

    def revise(self, text):
        if id := self._some_memory():
            self.visible[id] = self.h.memories.revise(id, text).text
            self.revisions[id] += 1

    def forget(self, _):
        if id := self._some_memory():
            self.h.forget(id)
            self.forgotten[id] = self.visible.pop(id)

    def put(self, text):
        id = f"{self._number}/{self._pick.randrange(5)}"
        if self._pick.random() < 0.3:
            assert self.h.data.delete(id) == bool(self.data.pop(id, None))
        else:
            self.data[id] = self.h.data.put(text, id=id).text()

    def swap(self, _):
        began, found = time.monotonic(), self.h.data.get("counter")
        count, version = (int(found.text()), found.version) if found else (0, 0)
        try:
            put = self.h.data.put(str(count + 1), id="counter", if_version=version)
        except hypnod.Conflict:
            put = None
        self.swaps.append(Swap(began, version, put and put.version, time.monotonic()))

    def fail(self, _):
        self.h.lessons.record_failure(ERROR)

    def _some_memory(self):
        return self._pick.choice(list(self.visible)) if self.visible else None


class Workload:
    def __init__(self, daemon, seed, clients=4):
        self.daemon = daemon
        self.clients = {name: daemon.client(name, timeout=600) for name in NAMESPACES}
        self.models = [Model(self.clients[NAMESPACES[n % 2]], n, seed) for n in range(clients)]
        self.watched = {}

    @property
    def steps(self):
        return sum(model.steps.total() for model in self.models)

    def by_namespace(self):
        for name, h in self.clients.items():
            yield h, [model for model in self.models if model.h.namespace == name]

    @contextmanager
    def running(self, *others, pause=0):
        """`others` are repeated too, each in a thread."""
        stop = threading.Event()

        def repeat(step):
            while not stop.wait(pause):
                step()

        def watch(name, events):
            self.watched[name] = list(takewhile(lambda event: event.type != "end", events))

        with ThreadPoolExecutor(len(self.models) + len(others) + len(NAMESPACES)) as pool:
            watchers = [pool.submit(watch, n, h.events.watch()) for n, h in self.clients.items()]
            workers = [
                pool.submit(repeat, each) for each in (*(m.step for m in self.models), *others)
            ]
            try:
                yield
            finally:
                stop.set()
                self.daemon.start()
                failures = [each.exception() for each in workers]
                for h in self.clients.values():
                    h.events.publish("end")
        assert not any(failures + [each.exception() for each in watchers]), failures
