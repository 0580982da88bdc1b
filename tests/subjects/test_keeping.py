"""What a person stored, or still reads, is not pruned, overwritten or lost from the past."""

from datetime import UTC, datetime, timedelta

from tests.support import live, texts

MARCH, SEPTEMBER = datetime(2025, 3, 4, tzinfo=UTC), datetime(2025, 9, 4, tzinfo=UTC)


def test_what_is_read_or_was_told_outlasts_sleep(start):
    short = {"prune_after_days": 5}
    daemon = start(
        {
            "lessons": short,
            "graph": short,
            "sessions": short | {"prune_every": 1},
            "memory": {"resolution_half_life_days": 2},
            "kinds": {"context": {"half_life_days": 1}},
        }
    )
    h = daemon.client()
    avoid = h.lessons.record_failure("KeyError: 'port'", attempted_fix="restart it")
    unfixed = h.lessons.record_failure("OSError: no route")
    h.remember("Working on billing", "context", key="focus")
    read, unread = (h.remember(text, "context") for text in ("Read by its id", "Never read"))
    h.graph.add_entity("Harbour Office")
    session = h.sessions.start()
    session.update(decisions=["Use Postgres"])
    session.end()
    h.remember("Lives in Leeds", key="home")
    moved = h.remember("Staying in Rome", key="home", ttl=timedelta(days=2))
    for _ in range(20):
        live(daemon, h, 1)
        h.lessons.suggest("OSError: no route")
        assert h.memories.get(read.id)
        h.consolidate()
        h.sessions.start().end()
    assert h.memories.get(unread.id) is None
    assert {each.id for each in h.lessons.list()} == {avoid.id, unfixed.id}
    assert h.memories.get(key="focus") and h.graph.get("Harbour Office")
    assert h.sessions.get(session.id)
    assert "Lives in Leeds" in texts(h.memories.history(moved.id))


def test_a_key_that_is_dated_ahead_takes_later_writes(h):
    h.remember("The rent is 800", key="rent")
    h.remember("The rent is 900", key="rent", at=datetime.now(UTC) + timedelta(days=60))
    latest = h.remember("The rent is 950", key="rent")
    assert texts([latest, h.memories.get(key="rent"), *h.recall("rent")]) == [latest.text] * 3
    assert latest.text == "The rent is 950" and latest.at <= h.status().now
    assert [text[-3:] for text in texts(h.memories.history(latest.id))] == ["800", "900", "950"]


def test_a_repeat_on_another_date_is_found_by_that_date(h):
    text = "Gave the dog its worming pill"
    for at in (MARCH, SEPTEMBER, SEPTEMBER, None):
        h.remember(text, at=at)
    h.consolidate()
    for day in (MARCH, SEPTEMBER, datetime.now(UTC)):
        around = {"since": day - timedelta(days=9), "until": day + timedelta(days=9)}
        assert texts(h.recall("worming", **around)) == texts(h.memories.list(**around)) == [text]


def test_as_of_gives_what_held_then_whatever_happened_since(start):
    daemon = start()
    h = daemon.client()
    forgotten = h.remember("The office is in Leeds")
    h.remember("The office code is 12", ttl=timedelta(hours=2))
    h.remember("The office opens at 9", key="hours", ttl=timedelta(hours=2))
    erased = h.remember("The office has a safe")
    daemon.advance(timedelta(hours=1))
    then = h.status().now
    daemon.advance(timedelta(hours=3))
    h.forget(forgotten.id)
    h.memories.erase(erased.id)
    for _ in ("before sleep", "after"):
        held = sorted(texts(h.recall("office", as_of=then)))
        assert held == ["The office code is 12", "The office opens at 9"]
        assert h.recall("office", as_of=h.status().now) == h.recall("office") == []
        h.consolidate()


def test_a_keys_repeat_keeps_its_date_against_a_late_arrival(h):
    for city, year in (("Rome", 2020), ("Rome", 2022), ("Bern", 2024), ("Oslo", 2021)):
        h.remember(f"Ann lives in {city}", key="home", at=datetime(year, 1, 1))
    assert texts(h.recall("Ann lives", as_of=datetime(2022, 6, 1))) == ["Ann lives in Rome"]


def test_a_spooled_write_follows_a_key_that_is_dated_ahead(start):
    h = start().client()
    h.remember("The rent is 900", key="rent", at=datetime.now(UTC) + timedelta(days=60))
    h.later.remember("The rent is 950", key="rent")
    assert h.memories.get(key="rent").text == "The rent is 950"


def test_a_condition_far_down_a_note_is_shown_with_what_it_limits(h):
    filler = " ".join(f"The {n}th floor was painted in the spring of that year." for n in range(14))
    h.remember(f"You may restart the payments database. {filler} But never during settlement.")
    assert "never during" in h.context("may I restart the payments database?", 200).text
