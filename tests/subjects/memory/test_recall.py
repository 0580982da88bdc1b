from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

import hypnod
from tests.support import texts

NOTES = [
    "The shop stores its orders in Postgres",
    "Ann is allergic to peanuts",
    "Releases go out on Tuesdays",
    "pump-7b: won't prime (again)",
    "The worker dies with ECONNRESET under load",
    "getUserById skips the cache",
    "Fixed in commit 3f9a1c27be04d5f6a8b1c2d3e4f5a6b7c8d9e0f1",
    "東京の倉庫は月曜日に閉まります",
    "Склад закрыт по понедельникам",
    "Le café ouvre à sept heures",
    "गोदाम सोमवार को बंद रहता है",
    "The parser is written in C++",
    "See src/billing/invoice_total.py:42",
]


@pytest.fixture(scope="module")
def with_model(fresh):
    h = fresh()
    h.remember_many({"text": text} for text in NOTES)
    return h


@pytest.fixture(scope="module")
def without_model():
    with hypnod.testing.Daemon({"model": {"name": "none"}}) as daemon:
        h = daemon.client()
        h.remember_many({"text": text} for text in NOTES)
        yield h


@pytest.fixture(params=["with_model", "without_model"])
def notes(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def either(notes, h):
    """An empty namespace, once with a model and once without."""
    return notes.scoped(h.namespace)


@pytest.mark.parametrize(
    ("query", "number"),
    [("which database holds purchases?", 0), ("what food must she avoid", 1), ("ship day", 2)],
)
def test_a_paraphrase_is_found_straight_after_the_write(with_model, query, number):
    hits = with_model.recall(query)
    assert (hits[0].memory.text, hits.pending, hits.degraded) == (NOTES[number], 0, None)


@pytest.mark.parametrize(
    ("query", "number"),
    [
        ("releasing", 2),
        ("pump-7b: won't prime (again)", 3),
        ("econnreset", 4),
        ("user by id", 5),
        ("what was 3f9a1c2 for", 6),
        ("倉庫", 7),
        ("СКЛАД", 8),
        ("cafe", 9),
        ("गोदाम", 10),
        ("c++", 11),
        ("invoice_total.py", 12),
    ],
)
def test_keywords_and_identifiers_in_any_script(notes, query, number):
    hit = notes.recall(query)[0]
    assert (hit.memory.text, hit.weak) == (NOTES[number], False)


@pytest.mark.parametrize(
    "query", ['"', "NOT", "the", "a AND (b OR", "x* NEAR/2 ^y", "'; DROP TABLE--", "\0", "😀", "%_"]
)
def test_a_query_is_never_syntax(notes, query):
    assert all("keywords" not in hit.explanation for hit in notes.recall(query))


def test_without_a_model_recall_says_so(without_model):
    hits = without_model.recall("Postgres")
    assert "keyword only" in hits.degraded
    assert ([hit.similarity for hit in hits], hits.pending) == ([None], 0)


def test_a_hit_explains_its_score(with_model):
    hits = with_model.recall("Postgres orders", limit=4)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert all(hit.score == pytest.approx(sum(hit.explanation.values())) for hit in hits)
    assert {"meaning", "keywords"} <= hits[0].explanation.keys()
    assert hits.revision >= hits[0].memory.version


def test_an_off_topic_query_is_all_weak_even_among_few(notes, either):
    either.remember("Ann is allergic to peanuts")
    for h in (notes, either):
        assert all(hit.weak for hit in h.recall("how do glaciers carve valleys?"))
    assert not either.recall("is Ann allergic to anything?")[0].weak


def test_one_ticket_among_a_hundred_alike(either):
    either.remember_many(
        {"text": f"Ticket PAY-{4400 + n} was closed after the refund went through"}
        for n in range(100)
    )
    for number in (4400, 4412, 4499):
        hit = either.recall(f"Can you tell me what happened with PAY-{number} in the end?")[0]
        assert f"PAY-{number}" in hit.memory.text


@pytest.mark.parametrize("query", ["Which Postgres version do we run?", "postgres version"])
def test_the_later_of_two_restatements_comes_first(either, query):
    either.remember("We run Postgres 14")
    either.remember("We moved from Postgres 14 to 16")
    assert either.recall(query, limit=1)[0].memory.text == "We moved from Postgres 14 to 16"


def test_a_fact_that_changes_back_is_the_newest_again(either):
    for hour in (9, 10, 9):
        either.remember(f"The standup is at {hour}:00")
    assert either.recall("when is the standup")[0].memory.text == "The standup is at 9:00"


def test_newer_goes_by_when_it_happened(either):
    either.remember("The standup is at 10:30", at=datetime(2024, 6, 1))
    either.remember("The standup is at 9:15", at=datetime(2024, 1, 1))
    assert either.recall("when is the standup")[0].memory.text == "The standup is at 10:30"


@pytest.mark.parametrize(
    ("older", "newer", "query"),
    [
        ("Ann's locker is 12", "Bob's locker is now 15", "Which locker is Ann's?"),
        ("Ann's locker is 12", "Bob's locker is now 15", "ann locker"),
        ("The staging port is 5432", "The production port is now 6432", "which staging port?"),
        ("Give the mare 15 ml", "Give the foal 5 ml", "how much do I give the mare"),
        ("PAY-1 is about refunds", "PAY-2 is now about refunds", "what is pay-1 about"),
    ],
)
def test_a_newer_memory_about_something_else_does_not_come_first(either, older, newer, query):
    either.remember_many([{"text": older}, {"text": newer}])
    assert either.recall(query)[0].memory.text == older


def test_a_long_text_is_found_by_its_middle_and_shows_it(h):
    filler = "The committee reviewed the minutes and adjourned without a vote. " * 60
    h.remember(f"{filler}\n\n{'The spare key is under the flowerpot by the shed. ' * 12}{filler}")
    h.remember_many({"text": text} for text in NOTES)
    for query in ("flowerpot", "where do they hide something to unlock doors?"):
        excerpt = h.recall(query)[0].excerpt
        assert "spare key" in excerpt and len(excerpt) <= 700


def test_an_answer_is_found_through_its_question(either):
    turns = ["Nice weather", "Indeed", "Have you ever visited Lisbon?", "Yes, twice, with my aunt"]
    either.remember_many({"text": text, "kind": "message", "session": "a"} for text in turns)
    either.remember_many(
        {"text": text, "kind": "message", "session": "b"}
        for text in ("Have you ever baked bread?", "Yes, twice, with my uncle")
    )
    assert "Yes, twice, with my aunt" in texts(either.recall("Has she visited Lisbon?", limit=2))


def test_naming_an_author_prefers_their_words(either):
    for author in ("Ann Lee", "Bob Ray"):
        either.remember("I took up pottery", author=author)
    hit = either.recall("What hobby did Ann take up, pottery?")[0]
    assert hit.memory.author == "Ann Lee"
    assert hit.explanation["author"] > 0


def test_a_date_in_the_query_boosts_and_never_filters(either):
    for month, place in ((3, "lake"), (7, "coast"), (11, "hills")):
        either.remember(f"We hiked to the {place}", at=datetime(2023, month, 10, tzinfo=UTC))
    hits = either.recall("Where did we hike in July 2023?")
    assert (hits[0].memory.text, len(hits)) == ("We hiked to the coast", 3)


def test_today_is_the_callers_today(h):
    auckland = ZoneInfo("Pacific/Auckland")
    midnight = (
        h.status().now.astimezone(auckland).replace(hour=0, minute=0, second=0, microsecond=0)
    )
    h.remember("Fed the goats", at=midnight + timedelta(minutes=20))
    h.remember("Fed the hens", at=midnight - timedelta(minutes=20))
    hits = h.recall("today", time_zone="Pacific/Auckland")
    assert texts(hit for hit in hits if not hit.weak) == ["Fed the goats"]
    assert texts(h.memories.list(since=midnight)) == ["Fed the goats"]
    assert texts(h.recall("fed", since=midnight)) == ["Fed the goats"]


def test_also_ranks_another_namespace_in(with_model, h):
    h.remember("I prefer tabs to spaces")
    hits = with_model.recall("tabs or spaces?", also=[h.namespace])
    assert (hits[0].memory.namespace, len(hits)) == (h.namespace, 5)
    assert with_model.recall("Postgres", also=[h.namespace])[0].memory.text == NOTES[0]


def test_one_namespace_does_not_move_anothers_scores(with_model, h):
    def scores():
        return [hit.score for hit in with_model.recall("Postgres orders", touch=False)]

    before = scores()
    h.remember_many({"text": f"Postgres orders {n}"} for n in range(30))
    assert scores() == before


def test_a_recall_after_a_write_builds_no_index(h):
    first = h.remember("the first")
    h.recall("first")
    loads = h.status().index_loads
    for change in (
        lambda: h.remember("the second"),
        lambda: h.memories.revise(first.id, "the very first"),
        lambda: h.forget(first.id),
        lambda: h.memories.erase(first.id),
    ):
        change()
        assert sorted(texts(h.recall("first second"))) == sorted(texts(h.memories.list()))
    assert h.status().index_loads == loads


def test_an_empty_query_is_refused(h):
    with pytest.raises(hypnod.InvalidArgument, match="empty"):
        h.recall("  ")


def test_a_memory_that_is_being_revised_is_always_recalled_once(without_model):
    h = without_model.scoped("revised")
    h.remember("kiln fires at 0", key="k")
    with ThreadPoolExecutor(1) as pool:
        writes = pool.submit(
            lambda: [h.remember(f"kiln fires at {n}", key="k") for n in range(400)]
        )
        while not writes.done():
            assert len(h.recall("kiln", touch=False)) == 1
        writes.result()


def test_a_very_long_text_holds_up_no_other(h):
    h.remember_many([{"text": "-=*" * 6000}, {"text": "Rolling back takes one command"}])
    assert h.recall("how do I undo a bad deploy?")[0].memory.text.startswith("Rolling")
