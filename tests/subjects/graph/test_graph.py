import random
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hypnod
from hypnod_daemon.subjects.graph.names import phrase
from hypnod_daemon.subjects.graph.sleep.likeness import likeness
from tests.support import files_holding, live, texts


def day(number):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=number)


def triples(relations):
    return sorted((each.source, each.type, each.target) for each in relations)


def test_names_equal_but_for_form_are_one_entity_unless_their_types_differ(h):
    cafe = h.graph.add_entity("Café  Zoë", description="On the corner", properties={"a": 1, "b": 2})
    again = h.graph.add_entity(" CAFE\u0301 zoë", "place", properties={"b": None}, aliases=["CZ"])
    assert (again.id, again.name, again.type) == (cafe.id, "Café Zoë", "place")
    assert (again.description, again.properties) == ("On the corner", {"a": 1})
    assert h.graph.get("cz") == h.graph.get(cafe.id) == again

    planet, metal = h.graph.add_entity("Mercury", "planet"), h.graph.add_entity("mercury", "metal")
    assert planet.id != metal.id
    with pytest.raises(hypnod.InvalidArgument, match=planet.id):
        h.graph.relate("Mercury", "orbits", "Sun")
    assert h.graph.relate("Mercury", "orbits", "Sun", source_type="Planet").source_id == planet.id
    assert h.graph.get("Sun").type == ""
    assert [each.id for each in h.graph.entities("metal")] == [metal.id]


def test_a_repeat_adds_weight_and_evidence(h):
    stated = [h.graph.relate("Ann", "knows", "Bob") for _ in range(7)]
    assert [each.weight for each in stated] == [0.5, 0.6, 0.7, 0.8, 0.9, 1, 1]
    assert list(h.graph.relations("ann")) == list(h.graph.relations(target="Bob")) == stated[-1:]
    assert stated[-1].evidence == 7
    once = h.graph.relate("Ann", "likes", "Cy", request_id="r")
    assert h.graph.relate("Ann", "likes", "Cy", request_id="r") == once


@given(
    st.lists(
        st.tuples(st.integers(0, 12), st.sampled_from("ABC")), max_size=8, unique_by=lambda f: f[0]
    )
)
def test_exclusive_facts_give_one_value_in_any_order(fresh, facts):
    h = fresh()
    h.graph.relate_many(
        {"source": "Ann", "type": "in", "target": city, "valid_from": day(n), "exclusive": True}
        for n, city in facts
    )
    history = list(h.graph.relations("Ann", history=True))
    assert sum(each.evidence for each in history) == len(facts)
    for moment in range(-1, 14):
        so_far = sorted(fact for fact in facts if fact[0] <= moment)
        found = [each.target for each in h.graph.relations("Ann", "in", as_of=day(moment))]
        assert found == [city for _, city in so_far[-1:]]


def test_of_two_facts_for_one_instant_the_later_to_arrive_holds(h):
    for city in ("Oslo", "Rome"):
        h.graph.relate("Ann", "lives_in", city, day(1), exclusive=True)
    assert [each.target for each in h.graph.relations("Ann", as_of=day(1))] == ["Rome"]


def test_a_relation_can_be_ended_and_deleted(h):
    h.graph.relate("Ann", "works_at", "Acme", day(0))
    assert h.graph.relate("Ann", "works_at", "Acme", valid_until=day(5)).valid_from == day(0)
    assert list(h.graph.relations("Ann")) == list(h.graph.relations("Ann", as_of=day(5))) == []
    assert h.graph.unrelate("Ann", "works_at", "Acme")
    assert list(h.graph.relations("Ann", history=True)) == []


def test_neighbours_and_paths(h):
    for source, target, weight in ["AB1", "CA2", "BD1", "DE1", "XY1"]:
        h.graph.relate(source, "to", target, weight=int(weight) / 2)
    near = h.graph.neighbours("A")
    assert [(n.entity.name, n.distance) for n in near] == [("C", 1), ("B", 1), ("D", 2)]
    assert len(h.graph.neighbours("A", depth=3, limit=2)) == 2
    assert [(r.source, r.target) for r in h.graph.path("D", "C")] == [
        ("B", "D"),
        ("A", "B"),
        ("C", "A"),
    ]
    assert h.graph.path("D", "C", directed=True) is h.graph.path("A", "X") is None
    assert h.graph.path("A", "A") == []
    with pytest.raises(hypnod.NotFound):
        h.graph.neighbours("nobody")


def test_paths_are_as_short_as_a_plain_search_finds(h):
    pick = random.Random(1)
    edges = {(pick.randrange(60), pick.randrange(60)) for _ in range(90)}
    h.graph.relate_many({"source": f"n{a}", "type": "to", "target": f"n{b}"} for a, b in edges)
    start = min(edges)[0]
    distances, frontier = {start: 0}, [start]
    for node in frontier:
        for other in {a + b - node for a, b in edges if node in (a, b)} - distances.keys():
            distances[other] = distances[node] + 1
            frontier.append(other)
    assert {node: len(h.graph.path(f"n{start}", f"n{node}")) for node in distances} == distances


def test_search_goes_by_meaning_and_type(h):
    h.graph.add_entity("Postgres", "service", description="Stores the orders in tables")
    h.graph.add_entity("Ann", "person", description="Plays the cello")
    assert h.graph.search("relational database")[0].entity.name == "Postgres"
    assert h.graph.search("musician")[0].entity.name == "Ann"
    assert [hit.entity.name for hit in h.graph.search("database", type="person")] == ["Ann"]
    h.graph.delete("Ann")
    assert [hit.entity.name for hit in h.graph.search("cello")] == ["Postgres"]


def test_a_short_name_is_proposed_merged_and_split_again(h):
    h.graph.add_entity("John", "person", description="From sales")
    h.graph.relate("John", "lives_in", "Oslo", day(0), exclusive=True)
    h.graph.relate("John Smith", "lives_in", "Rome", day(5), exclusive=True)
    h.graph.relate("Ann", "knows", "John")
    h.graph.relate("Dock 14", "faces", "Dock 15")
    before = list(h.graph.entities()), list(h.graph.relations(history=True))
    assert h.consolidate(dry_run=True).counts == h.consolidate().counts == {"proposed": 1}

    (proposal,) = h.proposals.list()
    assert [each.text for each in proposal.evidence] == ["John (person): From sales", "John Smith"]
    h.proposals.approve(proposal.id)
    john = h.graph.get("john")
    assert (john.name, john.type, john.aliases) == ("John Smith", "person", ["John"])
    assert len(list(h.graph.relations(history=True))) == 4
    assert [each.target for each in h.graph.relations("John")] == ["Rome"]
    assert triples(h.graph.relations("Ann")) == [("Ann", "knows", "John Smith")]

    assert [each.name for each in h.graph.split("John Smith")] == ["John Smith", "John"]
    assert (list(h.graph.entities()), list(h.graph.relations(history=True))) == before
    assert h.consolidate().counts == {}


def test_a_split_gives_each_what_was_said_of_it_meanwhile(h):
    for name in ("Bob", "Bobby", "Robert"):
        h.graph.relate(name, "owns", f"{name}'s bike")
    h.graph.merge("Bobby", into="Bob")
    h.graph.merge("Bob", into="Robert")
    h.graph.relate("Bobby", "likes", "tea")
    h.graph.split("Bob")
    assert {each.target for each in h.graph.relations("Bob")} == {
        "Bob's bike",
        "Bobby's bike",
        "tea",
    }
    h.graph.split("Bobby")
    assert {each.target for each in h.graph.relations("Bobby")} == {"Bobby's bike", "tea"}
    with pytest.raises(hypnod.FailedPrecondition):
        h.graph.split("Robert")


ALIKE = "John/John Smith;Smith/John Smith;Jon Smith/John Smith;Postgers/Postgres;J. Doe/Jane Doe"
DIFFERENT = (
    "Dock 14/Dock 15;Dock/Dock 1;Henry VII/Henry VIII;Plan A/Plan B;cat/car;C/C++;Pier six/Pier"
)


def test_which_names_are_alike():
    def alike(pairs):
        return [bool(likeness(*map(phrase, pair.split("/")))) for pair in pairs.split(";")]

    assert all(alike(f"{ALIKE};New York/NewYork"))
    assert not any(alike(f"{DIFFERENT};Ann Smith/Bob Smith"))


def test_a_typo_is_found_among_thousands_of_names(start):
    h, pick = start().client(), random.Random(2)
    h.graph.add_entities(
        {"name": "".join(pick.choices("abcdefghijklmnop", k=12))} for _ in range(2000)
    )
    h.graph.add_entity("kubernetes")
    assert h.consolidate().counts == {}
    h.graph.add_entities([{"name": "cubernetes"}, {"name": "kubernetez"}])
    assert h.consolidate().counts == {"proposed": 2}


def test_memories_are_linked_whichever_came_first(h):
    early = h.remember("We met in New York")
    h.remember("York has a new mayor")
    h.graph.add_entity("New York", aliases=["NYC", "纽约"])
    h.remember("NYC's subway is loud")
    h.remember("我住在纽约附近")
    assert texts(h.graph.memories("nyc")) == ["我住在纽约附近", "NYC's subway is loud", early.text]
    h.remember("github is down")
    assert texts(h.graph.memories(h.graph.add_entity("GitHub"))) == ["github is down"]
    h.forget(early.id)
    assert len(list(h.graph.memories("New York"))) == 2


NOTES = [
    *(f"Priya {does}" for does in ("drinks green tea", "lives near the harbour", "bikes to work")),
    "Priya asked her team where the new hires will live",
    *(
        f"{who} lives in {where}"
        for who, where in zip(
            ("Mei", "Jonas", "Sara", "The office manager", "Anil", "Her sister", "Lucas", "Emma"),
            ("Lyon", "Bergen", "Turin", "Leeds", "Pune", "Delhi", "Porto", "Ghent"),
            strict=True,
        )
    ),
    "Tomasz bought a flat in Gdansk last spring",
    "Tomasz drinks black coffee",
    *(f"Invoice {n} was paid by the customer" for n in range(30)),
]


@pytest.mark.parametrize("with_model", [True, False])
def test_one_hop_finds_what_plain_recall_misses(h, start, with_model):
    h = h if with_model else start().client()
    h.remember_many({"text": text} for text in NOTES)
    question, answer = (
        "Where does Priya's manager live?",
        "Tomasz bought a flat in Gdansk last spring",
    )
    assert answer not in texts(h.recall(question))

    h.graph.relate("Priya", "managed_by", "Tomasz", day(0))
    (hit,) = (hit for hit in h.recall(question) if hit.memory.text == answer)
    assert hit.explanation["graph"] > 0 and not hit.weak
    assert texts(h.recall("What does Priya drink?"))[0] == "Priya drinks green tea"

    h.graph.relate("Priya", "managed_by", "Mei", day(9), exclusive=True)
    assert answer not in texts(h.recall(question))


def test_only_concepts_that_nothing_refers_to_are_pruned(start):
    daemon = start({"graph": {"prune_after_days": 4}})
    h = daemon.client()
    h.graph.add_entity("Lonely")
    h.lessons.record_success("KeyError: 'token'", "log in first")
    (edge,) = h.graph.relations("log in first")
    h.graph.unrelate(edge.source, edge.type, edge.target)
    concept = h.graph.get("log in first")
    live(daemon, h, 4)
    report = h.consolidate()
    assert report.counts == {"entity pruned": 2}
    assert [each.name for each in h.graph.entities()] == ["Lonely"]
    h.admin.undo_sleep(report.id)
    assert h.graph.get("log in first") == concept


def test_a_deleted_entity_leaves_the_disk(start):
    daemon = start()
    h = daemon.client()
    h.graph.relate("Zebracorn", "eats", "hay")
    h.graph.relate("Zebracorn Rex", "eats", "oats")
    h.consolidate()
    h.proposals.approve(next(h.proposals.list()).id)
    assert h.graph.delete("zebracorn") and not h.graph.delete("zebracorn")
    assert files_holding(daemon.home, "zebracorn") == []
    assert h.status().records == {"entities": 2}


def test_bounds_and_bad_input(start):
    h = start({"graph": {"max_entities": 3, "max_relations": 1}}).client()
    h.graph.relate("a", "to", "b")
    h.graph.relate("a", "to", "b")
    for source, target, setting in (("b", "a", "max_relations"), ("c", "d", "max_entities")):
        with pytest.raises(hypnod.ResourceExhausted, match=setting):
            h.graph.relate(source, "to", target)
    for bad in ({"weight": 2}, {"valid_until": day(0), "valid_from": day(1)}, {"type": " "}):
        with pytest.raises(hypnod.InvalidArgument):
            h.graph.relate(**{"source": "a", "type": "to", "target": "new"} | bad)
    assert h.status().records == {"entities": 2, "relations": 1}


NAMED_FACTS = st.tuples(st.integers(0, 9), st.sampled_from(["Jo", "Joanna"]), st.sampled_from("AB"))


@given(st.lists(NAMED_FACTS, max_size=7, unique_by=lambda fact: fact[0]), st.integers(0, 7))
def test_merged_histories_give_one_value_and_part_again(fresh, facts, before_the_merge):
    def state(some):
        h.graph.relate_many(
            {"source": who, "type": "in", "target": city, "valid_from": day(n), "exclusive": True}
            for n, who, city in some
        )

    def check(name, its_facts):
        history = list(h.graph.relations(name, history=True))
        assert sum(each.evidence for each in history) == len(its_facts)
        for n, _, city in its_facts:
            holding = (r for r in history if r.valid_from <= day(n) < (r.valid_until or day(99)))
            assert [each.target for each in holding] == [city]
        spans = [(each.valid_from, each.valid_until) for each in history]
        assert [end for _, end in spans] == [*(start for start, _ in spans[1:]), None][: len(spans)]

    h = fresh()
    h.graph.add_entities([{"name": "Jo"}, {"name": "Joanna"}])
    state(facts[:before_the_merge])
    h.graph.merge("Jo", "Joanna")
    state(facts[before_the_merge:])
    check("Joanna", facts)
    h.graph.split("Jo")
    for name in ("Jo", "Joanna"):
        check(name, [fact for fact in facts if fact[1] == name])


def test_twin_relations_stay_two_and_end_together(h):
    for name in ("Jo", "Joanna"):
        h.graph.relate(name, "works_at", "Acme", day(0))
    h.graph.merge("Jo", "Joanna")
    h.graph.relate("Joanna", "works_at", "Acme", valid_until=day(3))
    assert list(h.graph.relations("Jo")) == []
    assert len(list(h.graph.relations("Jo", as_of=day(1)))) == 2


def test_deleting_a_mistake_revives_what_it_ended(h):
    for n, city in enumerate(("Oslo", "Rome")):
        h.graph.relate("Ann", "lives_in", city, day(n), exclusive=True)
    h.graph.unrelate("Ann", "lives_in", "Rome")
    assert [each.target for each in h.graph.relations("Ann")] == ["Oslo"]


def test_a_deleted_entity_does_not_come_back_under_its_id(h):
    ann = h.graph.add_entity("Ann")
    h.graph.delete(ann)
    with pytest.raises(hypnod.NotFound):
        h.graph.relate(ann, "knows", "Bob")
