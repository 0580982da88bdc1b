"""What the rules keep, and what they take to replace what. The cases are model-labelled."""

from datetime import UTC, datetime, timedelta

import pytest

from hypnod.testing import Daemon
from tests.support import DEFAULT_MODEL

MONDAY = datetime(2026, 3, 2, 12, tzinfo=UTC)


@pytest.fixture(scope="module")
def with_model():
    with Daemon(DEFAULT_MODEL) as daemon:
        yield daemon


@pytest.fixture
def say(with_model, request):
    """Store a message for each day from a Monday on, sleep, and return the client."""

    def say(*texts):
        h = with_model.client(f"case-{abs(hash(request.node.name))}")
        h.remember_many(
            {"text": text, "kind": "message", "author": "user", "session": str(day), "at": at}
            for day, text in enumerate(texts)
            for at in [MONDAY + timedelta(days=day)]
        )
        h.consolidate()
        return h

    return say


def standing(h):
    return [fact.text for fact in h.facts.list()][::-1]


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Oh, by the way, I'm allergic to sesame. What's for dinner?", ["I'm allergic to sesame."]),
        ("I'm the treasurer of our choir.", ["I'm the treasurer of our choir."]),
        ("I'm the worst at names.", []),
        ("I'm a nurse, and I live in Graz.", ["I'm a nurse", "I live in Graz."]),
        ("I'm flying to Oslo next Tuesday.", ["I'm flying to Oslo next Tuesday (2026-03-10)."]),
        ("Could you write a card for my sister Ines?", ["my sister Ines"]),
        ("invoices are stored in minio, add a bucket for drafts", ["invoices are stored in minio"]),
        ("Always answer in metric units.", ["Always answer in metric units."]),
        ("If I lived in Rome I would eat more pasta.", []),
        ("Maybe I'll move to Rome one day.", []),
        ("Do I like olives?", []),
        ("Way to go, Ines! Always good to hear!", []),
        ("I'd appreciate any advice on this. Thanks, I have to run for now.", []),
        ('She wrote "I live in Rome" on the form.', []),
    ],
)
def test_what_is_kept(say, said, kept):
    assert standing(say(said)) == kept


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Berlin.", "I moved to Lisbon."),
        ("We deploy on Tuesdays.", "We deploy on Thursdays now, not Tuesdays."),
        ("I'm vegetarian.", "I started eating meat again."),
        ("I love jazz.", "I can't stand jazz anymore."),
        ("My manager is Priya.", "Tom is my manager now."),
        ("Can you draft a note to my boss, Priya?", "I report to Tom."),
        ("We use MySQL for orders.", "We migrated orders from MySQL to Postgres."),
        ("Standup is at 9:30.", "Standup moved to 10:00."),
        ("My rent is 900 euros.", "My rent went up to 1,050 euros."),
        ("I go to the gym on Mondays.", "I cancelled my gym membership."),
        ("I cycle to work.", "I take the train to work now."),
        ("I need to renew my passport.", 'I no longer need to track "Renew passport".'),
    ],
)
def test_what_is_replaced(say, old, new):
    h = say(old, new)
    newer, older = h.facts.list(history=True)
    assert (older.replaced_by, newer.replaced_by) == (newer.id, None)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I play tennis.", "I also play chess now."),
        ("I have two dogs.", "I'm allergic to cats, not dogs."),
        ("I live in Berlin.", "My friend Ana moved to Lisbon."),
        ("I live in Berlin.", "I used to live in Paris."),
        ("I live in Berlin.", "We moved to Postgres."),
        ("I'm allergic to peanuts.", "I'm allergic to shellfish."),
        ("My grocery budget is 400 euros.", "My travel budget is now 900 euros."),
        ("The API listens on port 8080.", "The admin panel listens on port 9090."),
        ("I smoke a pipe.", "My dad quit smoking."),
        ("I love running.", "I stopped running late for meetings."),
        ("I need to book the car service.", 'I no longer need to track "Book the boiler service".'),
        ("Two shops still run API v1.", "We doubled the RAM to 8 GB, and the job still died."),
    ],
)
def test_what_stands_beside_the_other(say, old, new):
    assert old in standing(say(old, new))


def test_a_context_leaves_out_an_old_value_that_was_said_in_passing(say):
    h = say("do it, and log with bunyan like the rest", "ripped out bunyan, we use pino now")
    (line,) = h.context("do we log with bunyan or pino?").text.splitlines()[2:-1]
    assert line.endswith("ripped out bunyan, we use pino now")


def test_a_suggestion_gets_no_former_taste(say):
    h = say("I really like westerns.", "I used to like westerns, but now I prefer comedies.")
    text = h.context("Suggest a film for me").text
    assert "comedies" in text
    assert "I really like westerns" not in text


def test_what_is_outdated_and_beside_the_point_takes_no_room_in_a_context(say):
    allergies = [
        f"I'm allergic to {each}." for each in ("sesame", "cats", "dust", "latex", "wasps")
    ]
    h = say(*allergies, "I live in Berlin.", "I live in Lisbon.")
    shown = h.context("What am I allergic to?").text
    assert "Lisbon" in shown and "Berlin" not in shown
    assert "(earlier): I live in Berlin." in h.context("Where do I live?").text


def test_a_line_that_still_holds_in_part_names_what_has_changed(say):
    h = say("I'm vegetarian. My dog is called Biscuit.", "I'm not vegetarian any more.")
    line = (
        "user: I'm vegetarian. My dog is called Biscuit. [earlier, since changed: I'm vegetarian.]"
    )
    assert line in h.context("What is my dog called?").text


@pytest.fixture
def moved(say):
    return say(
        "I live in Leeds.",
        "I drive a Fiat Panda.",
        "I like strong coffee.",
        "I moved to Bristol.",
        "I sold the Panda and bought a Skoda.",
    )


@pytest.mark.parametrize(
    ("query", "new", "old"),
    [("Where do I live?", "Bristol", "Leeds"), ("What car do I drive?", "Skoda", "Fiat")],
)
def test_recall_puts_what_holds_above_what_it_replaced(moved, query, new, old):
    first, second = moved.recall(query, 2)
    assert new in first.memory.text and not first.weak
    assert old in second.memory.text


@pytest.mark.parametrize("query", ["Leeds", "I live in Leeds.", "Where did I use to live?"])
def test_a_replaced_memory_still_comes_first_when_it_is_asked_for(moved, query):
    assert moved.recall(query)[0].memory.text == "I live in Leeds."


def test_what_holds_is_not_brought_in_past_a_filter(moved):
    hits = moved.recall("Where do I live?", session="0")
    assert [hit.memory.text for hit in hits] == ["I live in Leeds."]
