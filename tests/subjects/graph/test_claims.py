"""Claims, on a daemon in this process, so that a test can make them as a subject would."""

import asyncio
import json

import pytest

from hypnod.v1 import graph_pb2 as pb
from hypnod.v1 import memory_pb2, proposals_pb2, sleep_pb2
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.frontends.in_process import running
from hypnod_daemon.subjects.graph import Claims, Span
from hypnod_daemon.subjects.graph.settings import GraphSettings
from tests.support import built, exported, files_holding


def span(source, type, target, start=1, until=None):
    return Span(source, "person", type, target, "", start, until)


class Graph:
    def __init__(self, engine, dispatcher, run):
        self.store, self._dispatcher, self.run = engine.store, dispatcher, run

    def claim(self, owner, *spans, **settings):
        """Return whether there was an event."""

        def claim(tx):
            Claims(GraphSettings(**settings)).set(tx, owner, spans)
            return bool(tx.changes.revision)

        async def write():
            return await self.store.write("n", claim)

        return self.run(write())

    def call(self, request, **fields):
        return self.run(self._dispatcher.call(request(namespace="n", **fields)))

    def relate(self, source, type, target, **more):
        new = pb.NewRelation(source=source, type=type, target=target, **more)
        self.call(pb.RelateRequest, relations=[new])

    def names(self):
        return {each.name for each in self.call(pb.ListEntitiesRequest).entities}

    def relations(self):
        sql = (
            "SELECT s.name, t.name, valid_from, valid_until, evidence FROM relations "
            "JOIN entities s ON s.seq = source JOIN entities t ON t.seq = target ORDER BY 3, 2"
        )
        return self.store.peek("n", lambda view: view.rows(sql))


@pytest.fixture
def graph(tmp_path):
    (tmp_path / "config.toml").write_text('[model]\nname = "none"\n')

    async def serve(engine, ready, stop):
        async with running(engine) as dispatcher:
            ready.set_result(dispatcher)
            await stop

    with asyncio.Runner() as runner:
        loop, engine = runner.get_loop(), built(tmp_path)
        ready, stop, run = loop.create_future(), loop.create_future(), loop.run_until_complete
        serving = loop.create_task(serve(engine, ready, stop))
        run(asyncio.wait([ready, serving], return_when=asyncio.FIRST_COMPLETED))
        yield Graph(engine, ready.result(), run)
        stop.set_result(None)
        run(serving)


def test_claims_show_as_one_relation_and_go_without_a_trace(graph, tmp_path):
    assert not graph.claim("a")
    assert graph.claim("a", span("Ann", "lives_in", "Zanzibar", 1, 7))
    assert not graph.claim("a", span("ann ", "lives_in", "Zanzibar", 1, 7))
    graph.claim("b", span("Ann", "lives_in", "ZANZIBAR", 5))
    assert graph.relations() == [("Ann", "Zanzibar", 1, FOREVER, 2)]
    graph.claim("a", span("Ann", "lives_in", "Zanzibar", 1, 3))
    assert graph.relations() == [("Ann", "Zanzibar", 1, 3, 1), ("Ann", "Zanzibar", 5, FOREVER, 1)]
    graph.claim("a")
    assert graph.names() == {"Ann", "Zanzibar"}
    graph.claim("b")
    graph.run(graph.store.scrub())
    assert (graph.names(), files_holding(tmp_path, "zanzibar")) == (set(), [])


def test_what_a_caller_stated_or_adopted_stays_as_it_is(graph):
    ann = pb.NewEntity(name="Ann Lee", type="colleague", aliases=["Ann"])
    graph.call(pb.AddEntitiesRequest, entities=[ann])
    spans = [span("Ann", "likes", each) for each in ("Oslo", "Rome", "Bern")]
    graph.claim("a", *spans)
    graph.relate("Ann", "likes", "Oslo")
    graph.call(pb.AddEntitiesRequest, entities=[pb.NewEntity(name="Rome", type="city")])
    *_, stated = graph.relations()
    graph.claim("b", span("Ann", "likes", "Oslo", 1, 2))
    assert graph.relations()[2:] == [stated]
    graph.claim("a")
    graph.claim("b")
    assert (graph.names(), graph.relations()) == ({"Ann Lee", "Oslo", "Rome"}, [stated])


def test_what_a_caller_deleted_does_not_come_back_from_the_same_owner(graph):
    spans = [span("Ann", "likes", each) for each in ("Oslo", "Rome", "Bern")]
    graph.claim("a", *spans)
    graph.call(pb.UnrelateRequest, source="Ann", type="likes", target="Oslo")
    graph.call(pb.DeleteEntityRequest, entity="Rome")
    graph.claim("a")
    graph.claim("a", *spans, span("Ann", "visited", "Rome"), span("Ann", "likes", "Oslo", 2, 9))
    assert graph.names() == {"Ann", "Bern"}
    graph.claim("b", spans[0])
    assert graph.names() == {"Ann", "Bern", "Oslo"}
    graph.call(pb.DeleteEntityRequest, entity="Ann")
    assert graph.names() == set()


@pytest.mark.parametrize(("entity", "into"), [("Jon", "John"), ("John", "Jon")])
def test_a_merged_name_goes_with_its_claims(graph, tmp_path, entity, into):
    graph.claim("a", span("Jon", "likes", "Zanzibar"))
    graph.claim("b", span("John", "likes", "Rome"))
    graph.call(pb.MergeEntitiesRequest, entity=entity, into=into)
    graph.claim("a")
    assert graph.names() == {"John", "Rome"}
    assert graph.relations() == [("John", "Rome", 1, FOREVER, 1)]


def test_odd_or_ambiguous_names_and_a_full_graph_are_skipped(graph):
    twins = [pb.NewEntity(name="Java", type=type) for type in ("island", "language")]
    graph.call(pb.AddEntitiesRequest, entities=twins)
    odd = ["", " ", "?!", "x" * 600, "a\0b", "\ud800", "ANN", "Java"]
    spans = [span("Ann", "likes", name) for name in odd]
    assert not graph.claim("a", *spans, span("Ann", "", "Oslo"), span("Ann", "likes", "Oslo", 5, 5))
    spans = [span("Ann", "likes", each) for each in ("Oslo", "Rome")]
    assert not graph.claim("a", *spans, max_entities=3)
    graph.claim("a", *spans, max_relations=1)
    assert graph.names() == {"Java", "Ann", "Oslo"}


def test_claims_lead_recall_only_a_step_further_and_never_by_a_speaker(graph):
    def led_to(query):
        hits = graph.call(memory_pb2.RecallRequest, query=query).hits
        return [hit.excerpt for hit in hits if hit.explanation.get("graph")]

    for text in ("Tomasz bought a flat in Gdansk", "Priya is away", "It rains"):
        graph.call(memory_pb2.RememberRequest, text=text, author="Ann")
    graph.claim("a", *(span(who, "managed_by", "Tomasz") for who in ("Priya", "Ann", "user")))
    assert led_to("Where does Priya's manager live?") == ["Tomasz bought a flat in Gdansk"]
    assert led_to("Who is Priya's manager?") == led_to("Where is Priya now?") == []
    for speaker in ("Ann", "the user"):
        assert led_to(f"Where does {speaker}'s manager live?") == []


def test_sleep_proposes_nothing_that_only_rests_on_a_speaker(graph):
    for owner in "abcdef":
        graph.claim(owner, span("John", "lives_in", "Oslo"), span("John", "likes", "John Lennon"))
    shared = ("Bach", "Rome", "Dune", "Lego", "Twain", "Mark Twain")
    graph.claim("g", *(span(who, "likes", what) for who in ("user", "Bea") for what in shared))
    graph.call(sleep_pb2.ConsolidateRequest)
    proposals = graph.call(proposals_pb2.ListProposalsRequest).proposals
    assert [[each.text for each in p.evidence] for p in proposals] == [["Twain", "Mark Twain"]]


def test_facts_fill_the_graph_through_import_undo_and_erasure(start):
    daemon, other = start(), start().client()
    h = daemon.client()

    def relations(h):
        return [(r.source, r.type, r.target) for r in h.graph.relations(history=True)]

    said = h.remember("My sister Ysolde lives in Zanzibar.")
    h.admin.undo_sleep(h.consolidate().id)
    assert list(h.graph.entities()) == []
    h.consolidate()
    learned = {("Ysolde", "lives_in", "Zanzibar"), ("user", "has_sister", "Ysolde")}
    assert set(relations(h)) == learned

    for _ in range(2):
        other.transfer.import_records([json.dumps(each).encode() for each in exported(h)])
        other.consolidate()
        assert sorted(relations(other)) == sorted(learned)
        assert len(list(other.graph.entities())) == 3

    (daemon.home / "backups").mkdir(exist_ok=True)
    h.admin.backup(daemon.home / "backups" / "copy.db")
    assert "copy.db" in files_holding(daemon.home, "zanzibar")
    h.memories.erase(said.id)
    assert (list(h.graph.entities()), files_holding(daemon.home, "zanzibar")) == ([], [])


def test_names_are_compared_in_the_cycle_that_learns_them(h):
    h.remember_many({"text": text} for text in ("I love Mark Twain.", "I admire Twain's wit."))
    h.consolidate()
    assert len(list(h.proposals.list(kind="same_entity"))) == 1
