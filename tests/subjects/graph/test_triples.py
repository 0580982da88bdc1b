import pytest

from hypnod_daemon.subjects.facts.triples import triples_in


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mei has taken over as my manager.", ["Ann reports_to Mei"]),
        ("It is in all the gadgets we use constantly.", []),
        ("We use Redis for queues.", ["shop uses Redis"]),
        ("I really disliked the book 'On the Road'.", ["Ann dislikes On the Road"]),
        ("I'm a big fan of Ursula K. Le Guin", ["Ann likes Ursula K. Le Guin"]),
        ("I love Game of Thrones", ["Ann likes Game of Thrones"]),
        ("I love the garden I've planted.", []),
        ("I love the idea Sam!", []),
        ("Dune's sequels are fine, but I prefer Hyperion.", ["Ann likes Hyperion"]),
        ("I lost my job at Acme.", []),
        ("There were Jo, our Product Manager, Li Wei, and others.", []),
    ],
)
def test_only_whole_names_in_stated_relations_reach_the_graph(text, expected):
    found = triples_in(text, "Ann", "shop")
    assert [f"{each.source} {each.type} {each.target}" for each in found] == expected
