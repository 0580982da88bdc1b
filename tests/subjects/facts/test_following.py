"""What is done to a memory is done at once to what came from it."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest

import hypnod
from tests.support import eventually, files_holding, let_pass, query

from .telling import BERLIN, LISBON, OSLO, PEANUTS, fact, homes, moved, profile_file, say, standing


def test_forgetting_and_restoring_reach_the_profile_the_graph_and_the_reports(start):
    h = (daemon := start()).client()
    _, new = moved(h)
    id, (cycle,) = fact(h, LISBON).id, h.admin.sleep_reports()
    eventually(lambda: "Lisbon" in profile_file(daemon))
    h.forget(new.id)
    assert (standing(h, history=True), homes(h), h.facts.get(id)) == ([BERLIN], ["Berlin"], None)
    assert "Lisbon" not in f"{h.profile()} {h.admin.sleep_report(cycle.id)} {h.context('live')}"
    eventually(lambda: "Berlin" in profile_file(daemon))
    h.memories.restore(new.id)
    assert (standing(h), homes(h), fact(h, LISBON).id) == ([LISBON], ["Lisbon"], id)


@pytest.mark.parametrize("hidden", [0, 1])
def test_what_changed_while_a_memory_was_forgotten_holds_when_it_is_back(h, hidden):
    id = moved(h)[hidden].id
    h.forget(id)
    say(h, OSLO, 20)
    h.consolidate()
    assert standing(h) == [OSLO]
    h.memories.restore(id)
    assert standing(h) == [OSLO]


@pytest.mark.parametrize("before", ["nothing", "cherish", "correct", "forget", "revise", "undo"])
def test_erasing_leaves_no_trace_and_the_older_stands_again(start, before):
    h = (daemon := start()).client()
    old, new = say(h, BERLIN), say(h, "I live in Zanzibar.", 10)
    if before == "cherish":
        h.cherish(old.id)
    cycle = h.consolidate()
    id = fact(h, new.text).id
    h.facts.reject(id), h.facts.restore(id), h.facts.add("Zanzibar is home", [new.id])
    h.admin.backup(daemon.home / "backups" / "daily-1.db")
    eventually(lambda: "Zanzibar" in profile_file(daemon))
    {
        "correct": lambda: h.facts.correct(id, "I live in Zanzibar City."),
        "forget": lambda: h.forget(new.id),
        "revise": lambda: h.memories.revise(new.id, OSLO),
        "undo": lambda: h.admin.undo_sleep(cycle.id),
    }.get(before, str)()
    h.memories.erase(new.id)
    assert files_holding(daemon.home, "zanzibar") == []
    h.consolidate()
    assert (standing(h, history=True), homes(h)) == ([BERLIN], ["Berlin"])
    assert list(h.proposals.list()) == []


def test_erasing_one_source_leaves_none_of_its_words_in_a_fact_that_lives_on(start):
    h = (daemon := start()).client()
    first = say(h, "I live in Zanzibar.")
    h.consolidate()
    id = h.facts.correct(fact(h, first.text).id, BERLIN).id
    say(h, BERLIN, 5), say(h, LISBON, 10)
    h.consolidate()
    h.memories.erase(first.id)
    assert files_holding(daemon.home, "zanzibar") == []
    assert (standing(h), h.facts.get(id).text) == ([LISBON], BERLIN)


def test_erasing_the_middle_of_a_history_joins_its_ends(h):
    _, middle = moved(h)
    say(h, OSLO, 20)
    h.consolidate()
    h.memories.erase(middle.id)
    assert fact(h, BERLIN).replaced_by == fact(h, OSLO).id


def test_revising_changes_the_fact_at_once(h):
    _, new = moved(h)
    h.memories.revise(new.id, OSLO)
    assert (standing(h), homes(h)) == ([OSLO], ["Oslo"])
    h.memories.revise(new.id, "Never mind")
    h.consolidate()
    assert standing(h, history=True) == [BERLIN]


def test_a_keyed_memory_has_only_its_present_fact(h):
    for text in (BERLIN, LISBON, BERLIN):
        h.remember(text, key="home")
        h.consolidate()
        assert standing(h, history=True) == [text]


def test_repeats_that_are_merged_are_one_fact(h):
    h.remember(PEANUTS, tags=["a"])
    h.consolidate()
    h.remember("i'm allergic to  peanuts", tags=["a"])
    h.consolidate()
    (found,), (kept,) = h.facts.list(), h.memories.list()
    assert found.sources == [kept.id]
    h.forget(kept.id)
    assert standing(h) == []


def test_a_note_that_is_stored_again_after_it_was_replaced_stands_again(start):
    h = (daemon := start()).client()
    for text in (BERLIN, LISBON, BERLIN):
        h.remember(text)
        h.consolidate()
        daemon.advance(timedelta(days=1))
        assert standing(h) == [text]
    assert homes(h) == ["Berlin"]


def test_a_memory_that_was_hidden_during_sleep_is_read_when_it_is_back(h):
    hidden = h.forget(say(h, PEANUTS).id)
    h.consolidate()
    assert standing(h) == []
    h.memories.restore(hidden.id)
    h.consolidate()
    assert standing(h) == [PEANUTS]


def test_a_memory_with_a_ttl_bears_no_fact_until_it_is_cherished(h):
    passing = h.remember(BERLIN, ttl=timedelta(days=3))
    h.consolidate()
    assert standing(h) == []
    h.cherish(passing.id)
    h.consolidate()
    assert standing(h) == [BERLIN]


@pytest.mark.parametrize("how", ["pop_message", "clear_messages", "delete"])
def test_deleting_a_sessions_messages_deletes_their_facts(start, how):
    h = (daemon := start()).client()
    session = h.sessions.start("s")
    session.add_message("user", "I live in Zanzibar.")
    h.consolidate()
    eventually(lambda: "Zanzibar" in profile_file(daemon))
    h.sessions.delete("s") if how == "delete" else getattr(session, how)()
    assert (standing(h, history=True), homes(h)) == ([], [])
    assert query(daemon, "SELECT * FROM fact_sources") == []
    eventually(lambda: not profile_file(daemon))


def test_the_facts_of_a_pruned_memory_leave_the_file_with_it(start):
    h = (daemon := start()).client()
    h.forget(moved(h)[1].id)
    for _ in range(35):
        daemon.advance(timedelta(days=1))
        h.remember("Hm")
    assert h.consolidate().counts["pruned"]
    let_pass(daemon, 60)
    let_pass(daemon, 8)
    eventually(lambda: query(daemon, "SELECT text FROM facts") == [(BERLIN,)], 10)


@pytest.mark.parametrize("seed", range(12))
def test_whatever_happens_facts_rest_on_visible_memories_and_history_has_no_loop(h, seed):
    rng, ids, cycles = random.Random(seed), [say(h, BERLIN).id], [h.consolidate().id]
    told = [BERLIN, LISBON, OSLO, PEANUTS, "I love jazz.", "I don't like jazz anymore.", "Hm"]

    def any_fact():
        found = [*h.facts.list(history=True), *h.facts.list(rejected=True)]
        return rng.choice(found).id if found else "absent"

    def approve():
        for each in list(h.proposals.list(kind="replacement")):
            h.proposals.approve(each.id)

    steps = [
        *[lambda: ids.append(say(h, rng.choice(told), rng.randrange(30)).id)] * 4,
        *[lambda: cycles.append(h.consolidate().id)] * 3,
        lambda: ids.append(h.remember(rng.choice(told)).id),
        lambda: h.forget(rng.choice(ids)),
        lambda: h.cherish(rng.choice(ids)),
        lambda: h.memories.restore(rng.choice(ids)),
        lambda: h.memories.revise(rng.choice(ids), rng.choice(told)),
        lambda: h.memories.erase(rng.choice(ids)),
        lambda: h.admin.undo_sleep(rng.choice(cycles)),
        lambda: h.facts.add(rng.choice(told), [rng.choice(ids)]),
        lambda: h.facts.correct(any_fact(), rng.choice(told)),
        lambda: h.facts.reject(any_fact()),
        lambda: h.facts.restore(any_fact()),
        approve,
    ]
    for _ in range(70):
        with suppress(hypnod.NotFound, hypnod.FailedPrecondition, hypnod.Conflict):
            rng.choice(steps)()
        visible = {memory.id for memory in h.memories.list()}
        facts = {each.id: each for each in h.facts.list(history=True)}
        for each in facts.values():
            assert each.sources
            assert set(each.sources) <= visible
            assert each.replaces == [] or {facts[id].replaced_by for id in each.replaces} == {
                each.id
            }
            assert not each.replaced_by or each.id in facts[each.replaced_by].replaces
            passed = [each.id]
            while later := facts[passed[-1]].replaced_by:
                assert later not in passed
                passed.append(later)
    assert h.context("Where do I live?") is not None
