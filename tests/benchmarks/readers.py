"""A chat stored in hypnod or in a peer, and what is asked of it: hits and a context."""

import functools
from typing import NamedTuple

from hypnod_daemon.subjects.memory.recall.context import estimate_tokens

from . import stage
from .quality import sleep_it_off
from .systems import MEMORY_PEERS

BATCH = 500
# Enough hits to fill each budget.
DEPTH = 60


class Hit(NamedTuple):
    turn: int
    weak: bool = False


class HypnodReader:
    def __init__(self, h, turns):
        items = [
            {"kind": "message", "author": author, "text": text, "session": str(session), "at": at}
            for author, text, session, at in turns
        ]
        batches = (items[start : start + BATCH] for start in range(0, len(items), BATCH))
        self.h, self.ids = h, [memory.id for batch in batches for memory in h.remember_many(batch)]
        h.admin.wait_indexed()

    def hits(self, question, count):
        found = self.h.recall(question, count, touch=False, time_zone="UTC")
        return [Hit(self.ids.index(hit.memory.id), hit.weak) for hit in found]

    def context(self, question, budget):
        return self.h.context(question, budget, touch=False, time_zone="UTC").text


class PeerReader:
    """A peer has no budget, so its hits are listed, best first, as long as they fit.

    They pay for no frame and no dates, as hypnod's lines do. Whole hits may leave room for few, so
    with `is_cut` each keeps only its opening, about as long as hypnod's quotations.
    """

    def __init__(self, ask, turns, is_cut):
        self.ask, self.turns, self.is_cut = ask, turns, is_cut

    def hits(self, question, count):
        return [Hit(turn) for turn in self.ask(question, count)]

    def context(self, question, budget):
        longest, lines = max(110, budget // 8) if self.is_cut else None, []
        for turn in self.ask(question, DEPTH):
            speaker, text, *_ = self.turns[turn]
            line = f"- {speaker}: {' '.join(text.split())[:longest]}\n"
            if (tokens := estimate_tokens(line)) <= budget:
                lines.append(line)
                budget -= tokens
        return "".join(lines)


def of_hypnod(h, turns):
    """Yields (name, reader). Turns are (speaker, text, session, time)."""
    reader = HypnodReader(h, turns)
    yield "without sleep", reader
    sleep_it_off(h)
    yield "with sleep", reader


def of_peers(turns):
    """Likewise. Each peer has a store for this chat alone."""
    said = [(speaker, text, str(session)) for speaker, text, session, _ in turns]
    with stage.scratch() as folder:
        for system in MEMORY_PEERS:
            place = folder / system.partition(",")[0]
            is_new = not place.exists()
            place.mkdir(exist_ok=True)
            with stage.Worker(system, place) as worker:
                if is_new:
                    worker.do("tell", said)
                ask = functools.cache(functools.partial(worker.do, "ask"))
                yield f"{system}, whole", PeerReader(ask, turns, is_cut=False)
                yield f"{system}, cut", PeerReader(ask, turns, is_cut=True)
