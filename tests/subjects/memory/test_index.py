"""The index in RAM must always agree with the file."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hypnod.testing import Daemon
from tests.support import texts

WORDS = st.lists(st.sampled_from(["fig", "plum", "pear", "lime"]), min_size=1, max_size=3).map(
    " ".join
)
STEPS = st.lists(
    st.tuples(
        st.sampled_from(["say", "say", "note", "revise", "forget", "restore", "erase"]),
        WORDS,
        st.integers(0, 9),
    ),
    min_size=3,
    max_size=14,
)


@pytest.fixture(scope="module")
def tight():
    with Daemon({"model": {"name": "none", "dimension": 2048}, "index": {"max_mib": 1}}) as daemon:
        h = daemon.client("ballast")
        h.remember_many({"text": f"sand {n}", "vector": np.ones(2048)} for n in range(520))
        yield h


@settings(max_examples=30)
@given(STEPS)
def test_an_index_kept_current_ranks_like_one_loaded_anew(tight, fresh, steps):
    h, ids = tight.scoped(fresh().namespace), []

    def ranking():
        hits = h.recall("fig plum", 50, touch=False, where={"n": {"$lt": 8}})
        return [(hit.memory.id, round(hit.score, 4)) for hit in hits]

    for step, text, number in steps:
        memory = h.memories.get(ids[number % len(ids)]) if ids else None
        if step in ("say", "note") or not memory:
            kind = "message" if step == "say" else "note"
            ids.append(h.remember(text, kind, session=f"s{number % 2}", metadata={"n": number}).id)
        elif step == "forget":
            h.forget(memory.id)
        elif step != "revise":
            getattr(h.memories, step)(memory.id)
        elif not memory.hidden:
            h.memories.revise(memory.id, text)
        kept_current = ranking()
    loads = h.status().index_loads
    tight.recall("sand")  # Over the cap by itself, so it pushes the other out.
    assert ranking() == kept_current
    status = h.status()
    assert status.index_loads == loads + 2 and status.index_bytes <= 2**20


def test_a_shortlist_finds_what_scoring_everything_finds(start):
    dice = np.random.default_rng(0)
    topics = dice.normal(size=(60, 128))
    vectors = topics[np.arange(3000) % 60] + dice.normal(size=(3000, 128))
    daemon = start({"model": {"name": "none", "dimension": 128}, "recall": {"shortlist": 100}})
    h = daemon.client()
    h.remember_many(
        {"text": f"item {n} shelf{n % 97}", "vector": v, "metadata": {"third": n % 3}}
        | ({"kind": "message", "session": str(n // 20)} if n % 2 else {})
        for n, v in enumerate(vectors)
    )

    def tops():
        return [
            set(texts(h.recall(f"shelf{n}", 10, vector=topics[n], where=where, touch=False)))
            for n in range(15)
            for where in (None, {"third": 1})
        ]

    shortlisted = tops()
    assert h.recall("what about 2718?", vector=topics[0])[0].memory.text.startswith("item 2718 ")
    daemon.config["recall"] = {"shortlist": 3000}
    daemon.restart()
    assert np.mean([len(a & b) for a, b in zip(shortlisted, tops(), strict=True)]) >= 9.5
