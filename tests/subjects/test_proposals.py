import pytest

import hypnod
from tests import tiny_model
from tests.support import besides_facts, texts

DUPLICATE = ["The office closes at noon on Fridays", "On Fridays our office closes at noon"]


def propose(h, pair):
    memories = h.remember_many({"text": text} for text in pair)
    assert besides_facts(h.consolidate()) == {"proposed": 1}
    (proposal,) = h.proposals.list()
    assert [(e.id, e.text) for e in proposal.evidence] == [(m.id, m.text) for m in memories]
    return proposal


@pytest.mark.parametrize(
    ("pair", "kind", "summary"),
    [
        (DUPLICATE, "duplicate", "say the same"),
        (["Give the mare 15 ml", "Give the mare 50 ml"], "conflict", "numbers differ"),
        (["Ann reports to Bob", "Bob reports to Ann"], "conflict", "changed places"),
        (
            ["The cache is shared by workers", "The cache is not shared by workers"],
            "conflict",
            "denies",
        ),
    ],
)
def test_close_pairs_are_kept_and_proposed_and_approval_can_be_reverted(h, pair, kind, summary):
    proposal = propose(h, pair)
    assert (proposal.kind, h.status().proposals) == (kind, 1)
    assert summary in proposal.summary and 0 < proposal.confidence <= 1
    assert sorted(texts(h.memories.list())) == sorted(pair)

    approved = h.proposals.approve(proposal.id, request_id="r")
    assert h.proposals.approve(proposal.id, request_id="r") == approved
    assert texts(h.memories.list()) == pair[1:]
    with pytest.raises(hypnod.FailedPrecondition, match="is approved"):
        h.proposals.approve(proposal.id)

    reverted = h.proposals.revert(proposal.id)
    assert [decision.verdict for decision in reverted.decisions] == ["approve", "revert"]
    assert sorted(texts(h.memories.list())) == sorted(pair)
    assert (h.consolidate().counts, list(h.proposals.list(status="reverted"))) == ({}, [reverted])


def test_an_opposite_is_a_conflict_and_another_ticket_is_nothing(h):
    h.remember_many({"text": f"PAY-{n} was closed after a refund"} for n in (4412, 4413))
    pair = ["Caching is enabled on the build server", "Caching is disabled on the build server"]
    assert propose(h, pair).kind == "conflict"


def test_the_more_lasting_of_two_duplicates_stays(h):
    decision = h.remember(DUPLICATE[0], "decision")
    h.remember(DUPLICATE[1], "context")
    h.consolidate()
    h.proposals.approve(next(h.proposals.list()).id)
    assert [memory.id for memory in h.memories.list()] == [decision.id]


def test_after_an_undo_the_next_cycle_proposes_again(h):
    propose(h, DUPLICATE)
    h.admin.undo_sleep(next(h.admin.sleep_reports()).id)
    assert (list(h.proposals.list()), besides_facts(h.consolidate())) == ([], {"proposed": 1})


def test_a_rejected_proposal_does_not_come_back(h):
    proposal = h.proposals.reject(propose(h, DUPLICATE).id)
    h.memories.revise(proposal.evidence[1].id, DUPLICATE[1] + "!")
    assert (h.consolidate().counts, list(h.proposals.list())) == ({}, [])


def test_a_proposal_whose_evidence_changed_cannot_be_approved(h):
    proposal = propose(h, DUPLICATE)
    h.memories.revise(proposal.evidence[0].id, "Otters hold hands")
    assert list(h.proposals.list()) == []
    with pytest.raises(hypnod.FailedPrecondition, match="has changed"):
        h.proposals.approve(proposal.id)
    assert h.consolidate().counts == {"withdrawn": 1}


def test_erasing_a_memory_takes_its_proposals(h):
    proposal = propose(h, DUPLICATE)
    h.memories.erase(proposal.evidence[0].id)
    assert h.proposals.get(proposal.id) is None


def test_no_proposal_would_hide_a_cherished_memory(h):
    belief = h.remember(DUPLICATE[0], "belief")
    h.remember(DUPLICATE[1])
    h.consolidate()
    h.proposals.approve(next(h.proposals.list()).id)
    assert [(m.id, m.version) for m in h.memories.list()] == [(belief.id, belief.version)]


def test_a_series_does_not_flood_the_queue(h):
    h.remember_many({"text": f"Ticket PAY-{4400 + n} was closed after a refund"} for n in range(60))
    assert h.consolidate().counts.get("proposed", 0) <= 3


def test_the_queue_is_bounded_and_ranked_and_says_what_it_left_out(start, tmp_path):
    words = [(f"word{letter}",) for letter in "abcdefgh"]
    model = tiny_model.build(tmp_path, words, dimension=128)
    h = start(
        {"model": model, "proposals": {"max_pending": 3}, "consolidation": {"max_compared": 12}}
    ).client()
    h.remember_many({"text": f"{word} {rest}"} for (word,) in words for rest in ("here", "there"))
    report = h.consolidate()
    confidences = [proposal.confidence for proposal in h.proposals.list()]
    assert (len(confidences), confidences) == (3, sorted(confidences, reverse=True))
    assert report.counts == {"proposed": 3, "left out": 3, "left for later": 1}
