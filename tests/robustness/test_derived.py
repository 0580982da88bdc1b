"""SIGKILL at random moments: in facts, snapshots of indexes, calls over HTTP and hooks."""

import json
import random
import shutil
import time
from itertools import count

import pytest

from tests.support import eventually, files_holding, run, texts
from tests.web.serving import serving

from . import checkers
from .scale import sized
from .workload import Workload

ROUNDS, KILLS = sized((1, 5), (3, 60))


class Chat:
    """A person who states facts and takes some back, with a model of what must then stand."""

    def __init__(self, h, seed):
        self.h, self._pick, self._numbers = h, random.Random(seed), count()
        self.said, self.erased = {}, []

    def step(self):
        if (chance := self._pick.random()) < 0.7 or not self.said:
            text = f"I'm allergic to q{next(self._numbers)}nuts."
            self.said[self.h.remember(text, "message").id] = text
        elif chance < 0.8:
            self.h.forget(id := self._pick.choice(list(self.said)))
            del self.said[id]
        elif chance < 0.9:
            self.h.memories.erase(id := self._pick.choice(list(self.said)))
            self.erased.append(self.said.pop(id).split()[-1])
        else:
            assert self.h.consolidate().outcome == "completed"


def facts_follow_their_sources(chat, daemon):
    chat.h.consolidate()
    facts = list(chat.h.facts.list(history=True))
    assert {id: fact.text for fact in facts for id in fact.sources} == chat.said
    assert len(facts) == len(chat.said)
    assert [word for word in chat.erased[-20:] if files_holding(daemon.home, word)] == []


def snapshots_equal_the_file(workload):
    def answers():
        return [
            [hit.memory.id for hit in h.recall(h.namespace, 1000, touch=False)]
            for h in workload.clients.values()
        ]

    daemon, before = workload.daemon, answers()
    daemon.restart()
    assert len(list(daemon.home.glob("indexes/*"))) >= len(before)
    assert answers() == before
    daemon.kill()
    shutil.rmtree(daemon.home / "indexes")
    daemon.start()
    assert answers() == before


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_kills_under_facts_snapshots_http_and_hooks(start, tmp_path, seed):
    daemon, pick = start({"index": {"snapshot_from": 5}}), random.Random(seed)
    workload, chat = Workload(daemon, seed), Chat(daemon.client("chat", timeout=600), seed)
    posted, prompts = [], []

    def recall():
        for h in (*workload.clients.values(), chat.h):
            h.recall(h.namespace)

    def post():
        text = f"Sent as number {len(posted)}"
        write = {"namespace": "http", "kind": "message", "text": text, "requestId": text}
        while (reply := server.call("MemoryService/Remember", **write)).status_code != 200:
            assert reply.status_code == 503, reply.text
            time.sleep(0.02)
        posted.append(text)

    def prompt():
        text = f"Please rename the module number {len(prompts)} of the parser"
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": text}
        given = json.dumps(event | {"cwd": str(tmp_path)})
        env = {"HYPNOD_NAMESPACE": "hooks"}
        run("hypnoctl", "hook", "--home", daemon.home, input=given, env=env, forked=False)
        prompts.append(text)

    with (
        serving(daemon.home) as server,
        workload.running(chat.step, recall, post, prompt, pause=0.02),
    ):
        for _ in range(KILLS):
            goal = workload.steps + pick.randrange(1, 60)
            eventually(lambda goal=goal: workload.steps >= goal)
            time.sleep(pick.uniform(0, 0.05))
            daemon.kill()
            daemon.start()
    print(f"{KILLS} kills, {len(chat.said)} facts, {len(posted)} posts, {len(prompts)} hooks")

    assert sorted(texts(daemon.client("http").memories.list())) == sorted(posted)
    hooks = daemon.client("hooks")
    eventually(lambda: sorted(texts(hooks.memories.list())) == sorted(prompts))
    facts_follow_their_sources(chat, daemon)
    for check in checkers.ALL:
        check(workload)
    snapshots_equal_the_file(workload)
