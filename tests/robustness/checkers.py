"""What must hold after any workload. `test_model.py` shows that each can fail."""

from bisect import bisect_left
from itertools import accumulate

from tests.support import query, texts

from .workload import ERROR


def no_acknowledged_write_is_lost_or_applied_twice(workload):
    for h, models in workload.by_namespace():
        for hidden, part in ((False, "visible"), (True, "forgotten")):
            expected = {id: text for model in models for id, text in getattr(model, part).items()}
            assert {m.id: m.text for m in h.memories.list(hidden=hidden)} == expected
        for id, times in (each for model in models for each in model.revisions.items()):
            assert len(list(h.memories.history(id))) == times + 1
        stored = {datum.id: datum.text() for datum in h.data.list() if datum.id != "counter"}
        assert stored == {id: text for model in models for id, text in model.data.items()}
        assert h.lessons.get(error=ERROR).frequency == sum(m.steps["fail"] for m in models)


def compare_and_swap_is_linearizable(workload):
    for h, models in workload.by_namespace():
        swaps = [swap for model in models for swap in model.swaps]
        won = sorted((swap for swap in swaps if swap.written), key=lambda swap: swap.written)
        assert [swap.read for swap in won] == [0, *(swap.written for swap in won)][:-1]
        assert int(h.data.get("counter").text()) == len(won)

        by_end = sorted(won, key=lambda swap: swap.ended)
        ends, newest = [s.ended for s in by_end], [0, *accumulate((s.written for s in by_end), max)]
        winner_from = {swap.read: swap for swap in won}
        for swap in swaps:
            assert swap.read >= newest[bisect_left(ends, swap.began)], "a stale read"
            assert winner_from[swap.read].began <= swap.ended, "a conflict with nobody"


def watches_have_no_gap_or_repeat(workload):
    for h, models in workload.by_namespace():
        watched = workload.watched[h.namespace]
        assert watched == list(h.events.replay())[: len(watched)]
        told = sorted(event.subject for event in watched if event.type == "memory.remembered")
        assert told == sorted(id for model in models for id in (*model.visible, *model.forgotten))


def namespaces_are_sealed(workload):
    for h, models in workload.by_namespace():
        found = texts(h.memories.list()) + texts(h.recall("left right", 1000, touch=False))
        found += [datum.text() for datum in h.data.list() if datum.id != "counter"]
        assert {text.split()[0] for text in found} == {h.namespace}
        strangers = [id for m in workload.models if m not in models for id in list(m.visible)[:20]]
        assert not any(map(h.memories.get, strangers))


def indexes_equal_rows(workload):
    for h, models in workload.by_namespace():
        problems = [check for check in h.admin.doctor() if check.status != "ok"]
        assert problems == [], problems
        for id, text in (each for model in models for each in list(model.forgotten.items())[-100:]):
            assert id not in [hit.memory.id for hit in h.recall(text.split()[1], touch=False)]
        assert _unrecalled(h, models) == []
    assert query(workload.daemon, "PRAGMA foreign_key_check") == []


def nothing_failed_silently(workload):
    """A client's errors fail the workload itself. This is for what no client was there to see."""
    assert "unexpected error" not in workload.daemon.log
    assert [h.status().degraded for h in workload.clients.values()] == [[], []]


def sleep_leaves_recall_as_good(workload):
    for h, models in workload.by_namespace():
        before = _unrecalled(h, models)
        assert h.consolidate().outcome == "completed"
        assert set(_unrecalled(h, models)) <= set(before)


def _unrecalled(h, models):
    return [
        text
        for model in models
        for id, text in list(model.visible.items())[-300:]
        if id not in [hit.memory.id for hit in h.recall(text.split()[1], touch=False)]
    ]


ALL = (
    no_acknowledged_write_is_lost_or_applied_twice,
    compare_and_swap_is_linearizable,
    watches_have_no_gap_or_repeat,
    namespaces_are_sealed,
    indexes_equal_rows,
    nothing_failed_silently,
    sleep_leaves_recall_as_good,
)
