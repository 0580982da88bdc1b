import random

import pytest

from tests.support import texts


def edge(source, target, weight=None):
    return {"source": source, "type": "near", "target": target, "weight": weight}


def ends(proposal):
    return frozenset((proposal.evidence[0].text, proposal.evidence[-1].text))


def landscape(seed, bridges, strong, background):
    """1,000 nodes and 5,000 edges with hubs, and ten unjoined pairs that are tied by bridges."""
    pick = random.Random(seed)
    pairs = set()
    while len(pairs) < 5000:
        a, b = pick.randrange(1000), int(1000 * pick.random() ** 3)
        pairs |= {(a, b)} if a != b and (b, a) not in pairs else set()
    edges = [edge(f"n {a}", f"n {b}", pick.uniform(*background)) for a, b in sorted(pairs)]
    free, planted = iter(pick.sample(range(200, 1000), 400)), set()
    while len(planted) < 10:
        a, b = next(free), next(free)
        if not pairs & {(a, b), (b, a)}:
            planted.add(frozenset((f"n {a}", f"n {b}")))
            for bridge in [f"n {next(free)}" for _ in range(bridges)]:
                edges += [edge(f"n {a}", bridge, strong), edge(bridge, f"n {b}", strong)]
    return edges, planted


@pytest.mark.parametrize(
    ("bridges", "strong", "background"), [(1, 0.9, (0.1, 0.4)), (3, 0.9, (0.1, 0.6))]
)
def test_a_dream_finds_what_was_planted_and_does_not_repeat_itself(
    start, bridges, strong, background
):
    h = start().client()
    edges, planted = landscape(bridges, bridges, strong, background)
    h.graph.relate_many(edges)
    assert h.consolidate().counts == {"proposed": 10}
    first = {ends(proposal) for proposal in h.proposals.list()}
    assert len(first & planted) >= 9
    (dream,) = h.graph.dreams()
    assert (dream.omitted, dream.proposed) == (0, 10) and dream.activated > 990

    assert h.consolidate().counts == {}
    for proposal in list(h.proposals.list()):
        h.proposals.reject(proposal.id)
    h.graph.relate_many(edges[5000:])
    h.consolidate()
    assert not first & {ends(proposal) for proposal in h.proposals.list()}


def test_nothing_is_proposed_across_clusters_or_through_a_hub(h):
    pick = random.Random(0)
    h.graph.relate_many(
        edge(f"{side} {pick.randrange(30)}", f"{side} {pick.randrange(30)}", 1)
        for side in ("east", "west")
        for _ in range(60)
    )
    h.graph.relate_many(edge(f"spoke {n}", "hub", 1) for n in range(50))
    h.consolidate()
    sides = [{each.text.split()[0] for each in found.evidence} for found in h.proposals.list()]
    assert len(sides) == 10 and all(side in ({"east"}, {"west"}) for side in sides)


@pytest.mark.parametrize(
    ("first", "last", "kind"),
    [
        ("pattern", "outcome", "new_pattern"),
        ("outcome", "technique", "optimization"),
        ("domain", "domain", "transfer"),
        ("error", "technique", "warning"),
        ("person", "city", "connection"),
    ],
)
def test_an_approved_association_becomes_an_insight(h, first, last, kind):
    h.graph.relate("caching", "leads_to", "fewer queries", weight=1, source_type=first)
    h.graph.relate("fewer queries", "leads_to", "fast pages", weight=1, target_type=last)
    assert h.consolidate(dry_run=True).counts == h.consolidate().counts == {"proposed": 1}
    (proposal,) = h.proposals.list(kind=kind)
    assert proposal.evidence[1].text == "fewer queries"

    h.proposals.approve(proposal.id)
    (text,) = texts(h.recall("caching", kinds=["insight"]))
    assert "fewer queries leads to fast pages" in text
    h.proposals.revert(proposal.id)
    assert h.recall("caching") == []


def test_a_dream_says_what_its_bound_left_out(start):
    h = start({"dream": {"max_work": 1}}).client()
    h.graph.relate_many(edge(f"n {n}", f"n {n + 1}") for n in range(1500))
    assert h.consolidate().counts == {"left for later": 1}
    (dream,) = h.graph.dreams()
    assert dream.omitted > 0 and dream.activated + dream.omitted == 1501
