import asyncio
import random
from datetime import date, timedelta

import pytest
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from hypnod.langgraph import HypnodStore
from tests.support import files_holding, run, texts

LABELS = ("a", "ab", "a/b", "%_", "東京", "x" * 600)
FILTERS = (None, {"n": 1}, {"n": {"$gte": 1, "$lt": 3}}, {"o": {"l": [1]}}, {"s": {"$ne": "tea"}})

GRAPH = """
import sys
from langgraph.graph import START, StateGraph
from hypnod.langgraph import HypnodStore

def node(state, *, store):
    found = store.search(("users", "ann"), query=state["said"], limit=1)
    store.put(("users", "ann"), state["said"], {"text": state["said"]})
    return {"recalled": [item.value["text"] for item in found]}

graph = StateGraph(dict).add_node(node).add_edge(START, "node").compile(store=HypnodStore())
for said in sys.argv[1:]:
    print(graph.invoke({"said": said})["recalled"])
"""


def random_op(pick):
    def labels(least, among=LABELS):
        return tuple(pick.choices(among[:2] * 3 + among, k=pick.randint(least, 2)))

    value = {"n": pick.randrange(4), "s": pick.choice(("tea", "")), "o": {"l": [pick.randrange(2)]}}
    conditions = (MatchCondition(pick.choice(("prefix", "suffix")), labels(1, ("*", *LABELS))),)
    return pick.choice(
        [
            *[PutOp(labels(1), pick.choice(LABELS), value, pick.choice((None, False, ["s"])))] * 3,
            PutOp(labels(1), pick.choice(LABELS), None),
            GetOp(labels(1), pick.choice(LABELS)),
            SearchOp(labels(0), pick.choice(FILTERS), limit=999),
            ListNamespacesOp(conditions, pick.choice((None, 1)), 3, pick.randrange(2)),
        ]
    )


def plain(result):
    if isinstance(result, list):
        return sorted(map(plain, result), key=repr)
    return (result.namespace, result.key, result.value) if hasattr(result, "key") else result


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_the_reference(h, seed):
    pick, ours, reference = random.Random(seed), HypnodStore(h), InMemoryStore()
    for turn in range(80):
        ops = [random_op(pick) for _ in range(pick.randint(1, 3))]
        got = asyncio.run(ours.abatch(ops)) if turn % 2 else ours.batch(ops)
        for op, result in zip(ops, got, strict=True):
            if not isinstance(op, PutOp):
                assert plain(result) == plain(reference.batch([op])[0]), op
                # It goes on listing a namespace that was only asked about, or has been emptied.
                forget_empty_namespaces(reference)
        reference.batch(ops)
        forget_empty_namespaces(reference)


def forget_empty_namespaces(reference):
    for namespace in [namespace for namespace, items in reference._data.items() if not items]:
        del reference._data[namespace]


def test_order_paging_and_indexing(h):
    store = HypnodStore(h)
    for key, text in (
        ("1", "Cats purr"),
        ("2", "Rain falls"),
        ("3", "Dogs bark"),
        ("1", "Cats nap"),
    ):
        store.put(("pets",), key, {"text": text})
    store.put(("pets", "more"), "4", {"text": "Kittens"}, index=False)
    store.put(("petshop",), "5", {"text": "Kittens"})
    assert [item.key for item in store.search(("pets",), offset=1, limit=2)] == ["2", "3"]
    found = store.search(("pets",), query="kittens")
    assert [(item.key, item.score is None) for item in found[::3]] == [("1", False), ("4", True)]
    store.put(("pets",), "1", {"text": "Cats nap"}, index=False)
    store.delete(("pets",), "2")
    assert sorted(texts(h.memories.list())) == ["Dogs bark", "Kittens"]


def test_a_ttl_is_in_minutes_and_a_read_renews_it(start):
    daemon = start()
    store = HypnodStore(daemon.async_client(), ttl={"default_ttl": 10})
    for key in ("read", "unread"):
        store.put(("n",), key, {"text": key})
    for _ in range(2):
        daemon.advance(timedelta(minutes=6))
        assert store.get(("n",), "read")
    assert [item.key for item in store.search(("n",), query="read unread")] == ["read"]
    (memory,) = store.client.memories.list()
    assert len(list(store.client.memories.history(memory.id))) == 1
    store.client.forget(memory.id)
    store.get(("n",), "read")
    store.put(("n",), "login", {"password": "hunter22"})
    assert texts(store.client.memories.list()) == ["[REDACTED]"]


def test_a_compiled_graph_remembers_across_processes(daemon, h):
    env = {"HYPNOD_HOME": daemon.home, "HYPNOD_NAMESPACE": h.namespace}
    first = run("python", "-c", GRAPH, "I am allergic to nuts", "My car is red", env=env)
    second = run("python", "-c", GRAPH, "What must I not eat?", env=env)
    assert second.stdout == "['I am allergic to nuts']\n", first.stderr + second.stderr


def test_what_is_searchable_is_redacted_in_both_copies(daemon, h):
    store, shaped = HypnodStore(h), "sk-" + "a1B2" * 8
    opaque = {"run_id": shaped, "encrypted_content": shaped, "icon": "data:image/png;base64,AbC9"}
    store.put(("n",), "all", {"text": "PIN <private>okapi</private>", "db_pass": "okapi"} | opaque)
    hidden = {"text": "PIN [REDACTED]", "db_pass": "[REDACTED]"}
    assert store.get(("n",), "all").value == hidden | opaque
    assert texts(h.memories.list()) == ["PIN [REDACTED]\n[REDACTED]"]

    def value(secret):
        return {"notes": [{"text": f"TOKEN={secret}", "raw": "TOKEN=abc123"}], "o": {"pwd": secret}}

    store.put(("n",), "some", value("okapi77"), index=["notes[*].text", "o"])
    assert store.get(("n",), "some").value == value("[REDACTED]")
    assert files_holding(daemon.home, "okapi") == []
    store.put(("n",), "none", value("abc123"), index=False)
    assert store.get(("n",), "none").value == value("abc123")


def test_the_privacy_setting_is_followed(start):
    store = HypnodStore(start({"privacy": {"redact_secrets": False}}).client())
    store.put(("n",), "k", {"password": "okapi77", "text": "<private>x</private>"})
    assert store.get(("n",), "k").value == {"password": "okapi77", "text": "[REDACTED]"}


def test_comparisons_of_strings(h):
    store = HypnodStore(h)

    def keys(**conditions):
        return "".join(item.key for item in store.search(("n",), filter=conditions))

    for bad in ({"$gt": date(2026, 3, 1)}, {"$lt": None}, {"$in": [1]}):
        with pytest.raises(ValueError, match=r"\$"):
            keys(day=bad)
    store.put(("n",), "a", {"day": "2025-12-31", "name": "ann", "n": "9"})
    store.put(("n",), "b", {"day": "2026-03-10T08:00:00", "name": "nan", "n": "10"})
    store.put(("n",), "c", {"day": None, "n": 2**60 + 1})
    assert (keys(day={"$gt": "2026-03-01"}), keys(day={"$lte": "2025-12-31"})) == ("b", "a")
    assert (keys(day={"$gte": "2026"}), keys(name={"$gte": "nan"})) == ("b", "b")
    assert (keys(n={"$gt": "9"}), keys(n={"$gt": 2**60}), keys(name={"$gt": 1})) == ("bc", "c", "")
