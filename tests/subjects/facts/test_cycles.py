"""Facts as a step of sleep, and as records that are exported."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support import files_holding, query

from .telling import BERLIN, LISBON, OSLO, PEANUTS, fact, homes, lines_of, moved, say, standing


def decide(h, count):
    h.remember_many(
        {"text": f"Ticket T{n}x needs part P{n}y", "kind": "fact"} for n in range(count)
    )


def test_a_dry_run_tells_what_the_cycle_will_and_undo_takes_it_back(h):
    say(h, BERLIN), say(h, LISBON, 10), say(h, f"Hello! {LISBON}", 11)
    dry = h.consolidate(dry_run=True)
    assert (standing(h), homes(h)) == ([], [])
    real = h.consolidate()
    assert dry.changes == real.changes
    assert real.counts == {"fact learned": 2, "fact replaced": 1, "fact confirmed": 1}
    assert sorted(each.text for each in real.changes if each.reason) == [
        BERLIN,
        f"{BERLIN} → {LISBON}",
        LISBON,
        LISBON,
    ]
    learned = list(h.facts.list(history=True))
    assert h.consolidate().counts == {}
    assert h.admin.undo_sleep(real.id).spared == 0
    assert (standing(h, history=True), homes(h, history=True)) == ([], [])
    h.consolidate()
    assert list(h.facts.list(history=True)) == learned


def test_namespaces_keep_their_facts_apart(start):
    daemon = start()
    one, other = daemon.client("one"), daemon.client("other")
    say(one, "I live in Zanzibar."), say(other, LISBON, 10)
    one.consolidate(), other.consolidate()
    assert (standing(one), standing(other)) == (["I live in Zanzibar."], [LISBON])
    assert one.facts.get(fact(other, LISBON).id) is None
    one.namespaces.erase("one")
    assert (files_holding(daemon.home, "zanzibar"), standing(other)) == ([], [LISBON])


def test_a_large_store_is_worked_off_over_several_cycles(start):
    h = start({"facts": {"max_read": 70}}).client()
    decide(h, 150)
    assert [h.consolidate().counts.get("fact learned") for _ in range(4)] == [70, 70, 10, None]


def test_past_the_bound_history_goes_first_and_never_what_a_person_added(start):
    h = start({"facts": {"max_facts": 2}}).client()
    h.facts.add(PEANUTS)
    moved(h)
    assert standing(h, history=True) == [LISBON, PEANUTS]
    say(h, "I love jazz.", 20)
    assert h.consolidate().counts["fact dropped"] == 1
    assert (standing(h), h.status().total) == (["I love jazz.", PEANUTS], 4)


def test_a_kill_in_mid_cycle_loses_no_fact_and_makes_no_twin(start):
    h = (daemon := start()).client()
    decide(h, 400)
    learning = h.events.watch(types=["fact.learned"])
    with ThreadPoolExecutor(1) as pool:
        cycle = pool.submit(h.consolidate)
        next(learning)
        daemon.kill()
        assert 0 < query(daemon, "SELECT count(*) FROM facts")[0][0] < 400
        daemon.start()
        assert cycle.result().counts["fact learned"] == 400
    assert [len(each.sources) for each in h.facts.list()] == [1] * 400


def test_an_export_carries_facts_and_what_people_said_of_them(start):
    h, there = start().client(), start().client()
    moved(h)
    say(h, PEANUTS), say(h, "I love jazz.")
    h.consolidate()
    h.facts.correct(fact(h, PEANUTS).id, "I'm allergic to walnuts.")
    h.facts.reject(fact(h, "I love jazz.").id)
    assert not there.transfer.import_records(lines_of(h)).refused
    for _ in range(2):
        for options in ({"history": True}, {"rejected": True}):
            assert set(map(repr, there.facts.list(**options))) == set(
                map(repr, h.facts.list(**options))
            )
        assert homes(there) == ["Lisbon"]
        assert there.consolidate().counts == {}


def test_an_import_beside_its_own_namespace_neither_copies_nor_harms_facts(daemon, h, fresh):
    moved(h)
    before, other = list(h.facts.list(history=True)), fresh()
    other.transfer.import_records(lines_of(h))
    assert query(daemon, "SELECT text FROM facts WHERE namespace = ?", other.namespace) == []
    assert list(h.facts.list(history=True)) == before


def test_importing_an_older_export_brings_back_nothing_that_was_set_right(h):
    moved(h)
    older = lines_of(h)
    h.facts.reject(fact(h, LISBON).id), h.facts.correct(fact(h, BERLIN).id, OSLO)
    h.transfer.import_records(older)
    h.consolidate()
    assert (standing(h, history=True), homes(h, history=True)) == ([OSLO], ["Oslo"])


def test_a_file_in_which_two_facts_replace_each_other_leaves_one_standing(h, start):
    moved(h)
    records = [json.loads(line) for line in lines_of(h)]
    old, new = (each for each in records if each["record"] == "fact")
    new["successor"] = old["id"]
    there = start().client()
    there.transfer.import_records([json.dumps(each).encode() for each in records])
    assert len(standing(there)) == 1


def test_no_text_takes_long_to_read(start):
    h = start().client()
    for piece in (
        "I ",
        "my ",
        "a",
        " ",
        "'",
        '"a ',
        "A ",
        "1,",
        "so, ",
        "I really ",
        "We use A.",
        "-",
    ):
        say(h, f"I love {piece * 20_000}!")
        h.remember(f"My {piece * (390 // len(piece))}x", "fact")
        began = time.monotonic()
        h.facts.add(f"My {piece * (2000 // len(piece))}x")
        h.consolidate(), h.profile()
        assert time.monotonic() - began < 5, piece
