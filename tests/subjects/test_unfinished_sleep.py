"""What one cycle has no time or room for, a later one does."""

import hashlib
from datetime import timedelta

import pytest

from tests import tiny_model
from tests.support import eventually


def close_pairs(h):
    h.remember_many({"text": f"word{c} {rest}"} for c in "abcdefgh" for rest in ("here", "there"))
    return 8


def like_names(h, count=130):
    digests = (hashlib.sha256(bytes([n])).digest()[:10] for n in range(count))
    names = ["".join(chr(ord("a") + byte % 26) for byte in digest) for digest in digests]
    h.graph.add_entities({"name": name + rest} for name in names for rest in ("", " Jones"))
    return count


def chains(h, filler=1500):
    """Strong ones, before and after enough weak edges to use up a dream."""
    for base in (0, 10_000):
        edges = [(base + n, base + n + 1, 1) for n in (0, 1, 3, 4, 6, 7)]
        edges += [(base + n, base + n + 1, 0.1) for n in range(10, 10 + filler)]
        h.graph.relate_many(
            {"source": f"n {source}", "type": "near", "target": f"n {target}", "weight": weight}
            for source, target, weight in edges
        )
    return 6


@pytest.fixture
def model(tmp_path):
    return tiny_model.build(tmp_path, [(f"word{c}",) for c in "abcdefgh"], dimension=128)


@pytest.mark.parametrize("fill", [close_pairs, like_names, chains])
def test_the_schedule_works_off_what_is_left_with_no_new_activity(start, model, fill):
    bounds = {"consolidation": {"max_compared": 6}, "dream": {"max_work": 1}}
    daemon = start({"model": model, "sleep": {"scheduled": True}, **bounds})
    h = daemon.client()
    expected = fill(h)
    report = h.consolidate()
    assert report.counts["left for later"] and len(list(h.proposals.list())) < expected

    def next_report():
        latest = next(h.admin.sleep_reports())
        return latest.id != report.id and latest.outcome == "completed" and latest

    while "left for later" in report.counts:
        daemon.advance(timedelta(minutes=11))
        report = eventually(next_report, 20)
    assert len(list(h.proposals.list())) == expected

    daemon.advance(timedelta(minutes=11))
    assert not next_report()


@pytest.mark.parametrize("fill", [close_pairs, lambda h: like_names(h, 5), lambda h: chains(h, 0)])
def test_what_a_full_queue_left_out_is_filed_once_there_is_room(start, model, fill):
    h = start({"model": model, "proposals": {"max_pending": 3}}).client()
    expected = fill(h)
    assert h.consolidate().counts["left out"]
    assert h.consolidate().counts == {}
    while pending := list(h.proposals.list()):
        for proposal in pending:
            h.proposals.reject(proposal.id)
        h.consolidate()
    assert len(list(h.proposals.list(status="rejected"))) == expected
