from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hypnod
from tests import tiny_model
from tests.robustness.scale import sized
from tests.support import besides_facts, everything, files_holding, let_pass, live, texts

# Five active days then do what takes the defaults about fifty.
BRIEF = {
    "kinds": {"context": {"half_life_days": 0.5}, "note": {"half_life_days": 1}},
    "memory": {"resolution_half_life_days": 0.5},
}


def changes(report):
    return [(change.action, change.subject, change.reason) for change in report.changes]


def test_states_follow_use_and_time(start):
    daemon = start()
    h = daemon.client()
    id = h.remember("the build is red", "context").id
    daemon.advance(timedelta(minutes=6))
    assert h.memories.get(id).state == "dormant"
    h.recall("build", touch=False)
    assert h.memories.get(id).state == "dormant"

    live(daemon, h, days=7)
    assert h.memories.get(id).relevance == pytest.approx(0.4)
    live(daemon, h, days=8)
    assert h.consolidate().counts == {"faded": 1}
    live(daemon, h, days=10)
    faded = h.memories.get(id)
    assert (faded.state, faded.resolution, faded.text) == ("composting", 0.5, "the build is red")
    assert h.recall("build")[0].explanation["faded"] < 0
    revived = h.memories.get(id)
    assert (revived.state, revived.resolution, revived.uses) == ("active", 1, 1)
    daemon.advance(timedelta(minutes=6))
    assert h.consolidate().counts == {}


def test_a_project_left_alone_forgets_nothing(start):
    daemon = start()
    h = daemon.client()
    allergy = h.remember("Ann has a peanut allergy", "context")
    daemon.advance(timedelta(days=200))
    assert h.consolidate().counts == {}
    assert h.recall("allergy")[0].memory.relevance == allergy.relevance


def test_only_the_hidden_and_the_perishable_are_pruned(start):
    daemon = start()
    h = daemon.client()
    kinds = ("context", "seed", "note", "decision", "belief")
    h.remember_many({"text": kind, "kind": kind} for kind in kinds)
    h.forget(h.remember("forgotten", "decision").id)
    h.remember("expiring", ttl=timedelta(hours=1))
    h.cherish(h.remember("cherished", "context").id)
    live(daemon, h, days=15)
    assert besides_facts(h.consolidate()) == {"faded": 2, "expired": 1}
    live(daemon, h, days=33)
    assert h.consolidate().counts == {"pruned": 1}
    live(daemon, h, days=1)
    assert h.consolidate().counts == {"pruned": 3}
    assert sorted(texts(h.memories.list())) == ["belief", "cherished", "decision", "note"]


def test_use_strengthens_once_and_seeds_ripen(h):
    used, seed = h.remember("cache the lookups", "context"), h.remember("try a queue", "seed")
    for _ in range(3):
        h.recall("cache lookups", limit=1)
    assert h.memories.get(used.id).relevance == pytest.approx(0.95)
    assert changes(h.consolidate()) == [("strengthened", used.id, "it was used 3 times")]
    assert (h.memories.get(used.id).relevance, h.consolidate().counts) == (1, {})
    grown = [h.memories.reinforce(seed.id) for _ in range(3)]
    assert [(m.kind, m.relevance) for m in grown] == [
        ("seed", 0.6),
        ("pattern", 0.8),
        ("pattern", 0.95),
    ]


def test_popularity_does_not_outrank_a_better_match(start):
    daemon = start(BRIEF)
    h = daemon.client()
    h.remember("the ferry to Bute leaves at nine")
    live(daemon, h, days=4)
    popular = h.remember("the ferry is blue")
    for _ in range(20):
        h.memories.reinforce(popular.id)
    assert besides_facts(h.consolidate()) == {"faded": 1, "strengthened": 1}
    assert "Bute" in h.recall("ferry Bute")[0].memory.text


def test_near_repeats_merge_into_the_latest(h):
    spellings = ["The café opens at 7.", "the cafe\u0301  opens at 7", "the café opens at 7"]
    first = h.remember(spellings[0])
    h.remember_many({"text": text, "ttl": timedelta(9999)} for text in spellings[1:])
    assert besides_facts(h.consolidate()) == {"merged": 2}
    (survivor,) = h.memories.list()
    assert (survivor.text, survivor.expires_at) == (spellings[2], None)
    assert h.memories.get(first.id).hidden == "merged"
    h.memories.restore(first.id)
    assert h.consolidate().counts == {}


@pytest.mark.parametrize(
    "extra",
    [
        ({"kind": "message"},) * 2,
        ({"kind": "belief"},) * 2,
        ({"key": "a"}, {"key": "b"}),
        ({"tags": ["a"]}, {}),
        ({"at": datetime(2024, 3, 8)}, {"at": datetime(2024, 6, 1)}),
    ],
)
def test_what_has_an_identity_beyond_its_text_is_never_merged(h, extra):
    h.remember("Be on time.", **extra[0])
    h.remember("be on time", **extra[1])
    assert "merged" not in h.consolidate().counts


NAMES = st.permutations(["Ann", "Bob", "the mare", "Dock 14"])
NUMBERS = st.permutations(["15", "50", "1.5", "15.", "-15", "10²", "102", "1 5"])
DRESS = st.sampled_from([str, str.capitalize, "{}.".format, lambda text: text.replace(" ", "  ")])


@settings(max_examples=25)
@given(NAMES, NUMBERS, DRESS)
def test_no_negation_changed_number_or_swapped_role_is_merged(fresh, names, numbers, dress):
    h, say = fresh(), "give {} {}{} ml from {}".format
    variants = [
        say(names[0], "not ", numbers[0], names[1]),
        say(names[0], "", numbers[1], names[1]),
        say(names[1], "", numbers[0], names[0]),
    ]
    h.remember_many(
        {"text": t} for t in [say(names[0], "", numbers[0], names[1]), *map(dress, variants)]
    )
    assert "merged" not in h.consolidate().counts
    assert len(list(h.memories.list())) == 4


@pytest.fixture(scope="module")
def brief(tmp_path_factory):
    model = tiny_model.build(tmp_path_factory.mktemp("tiny"), [("cat", "feline"), ("boat",)])
    config = BRIEF | {
        "model": model,
        "consolidation": {"max_versions": 2},
        "proposals": {"max_pending": 2},
    }
    with hypnod.testing.Daemon(config) as daemon:
        yield daemon
        assert "unexpected error" not in daemon.log


WRITES = st.fixed_dictionaries(
    {
        "text": st.sampled_from(["a cat", "A cat.", "a  cat", "a feline", "boat 1", "boat 2"]),
        "kind": st.sampled_from(["note", "note", "context", "context", "seed", "belief"]),
    },
    optional={"key": st.just("k"), "ttl": st.just(timedelta(hours=30))},
)
STORIES = st.lists(
    st.one_of(
        st.lists(WRITES, min_size=1, max_size=5),
        st.sampled_from(["wait", "wait", "sleep", "use", "forget", "cherish"]),
    ),
    min_size=4,
    max_size=12,
)


def play(daemon, h, story):
    for event in story:
        latest = next((m for m in h.memories.list() if not m.cherished), None)
        if isinstance(event, list):
            h.remember_many(write | {"force": True} for write in event)
        elif event == "wait":
            live(daemon, h, days=2)
        elif event == "sleep":
            h.consolidate()
        elif event == "use":
            for _ in range(3):
                h.recall("cat", limit=2)
        elif latest:
            getattr(h, event)(latest.id)
    daemon.advance(timedelta(minutes=6))


@settings(max_examples=sized(20, 200))
@given(STORIES)
def test_dry_runs_are_true_cycles_are_idempotent_and_undo_restores(brief, fresh, story):
    h = brief.client().scoped(fresh().namespace)
    h.data.put("A namespace that does not exist keeps no report to undo.")
    play(brief, h, story)
    before, revision = everything(h), h.admin.ping()

    rehearsal = h.consolidate(dry_run=True)
    assert (everything(h), h.admin.ping()) == (before, revision)
    report = h.consolidate()
    assert (changes(report), report.counts) == (changes(rehearsal), rehearsal.counts)

    after = everything(h)
    assert [m for m in after[0] if m.cherished] == [m for m in before[0] if m.cherished]
    assert (h.consolidate().counts, everything(h)) == ({}, after)

    undone = h.admin.undo_sleep(report.id)
    assert (everything(h), undone.spared) == (before, 0)
    assert h.admin.undo_sleep(report.id) == undone
    assert sorted(texts(h.recall("cat boat feline", 100, touch=False))) == sorted(
        texts(h.memories.list())
    )


def test_undo_spares_later_edits(start):
    daemon = start(BRIEF)
    h = daemon.client()
    edited, untouched = h.remember_many([{"text": "kiln at dawn"}, {"text": "glaze is blue"}])
    h.forget(h.remember("old value", key="k").id)
    live(daemon, h, days=4)
    report = h.consolidate()
    assert besides_facts(report) == {"faded": 2, "pruned": 1}
    h.memories.revise(edited.id, "kiln at dusk")
    h.remember("new value", key="k")
    undone = h.admin.undo_sleep(report.id)
    assert (undone.reversed - report.counts.get("fact learned", 0), undone.spared) == (1, 2)
    assert h.memories.get(untouched.id).resolution == 1
    assert sorted(texts(h.memories.list())) == ["glaze is blue", "kiln at dusk", "new value"]


def test_undo_is_for_thirty_days_and_its_own_namespace(start):
    daemon = start()
    h = daemon.client()
    h.remember("Something")
    report = h.consolidate(request_id="once")
    assert h.consolidate(request_id="once") == report == h.admin.sleep_report(report.id)
    with pytest.raises(hypnod.NotFound):
        h.scoped("other").admin.undo_sleep(report.id)
    daemon.advance(timedelta(days=29))
    assert [replace(r, changes=[]) for r in h.admin.sleep_reports()] == [report]
    daemon.advance(timedelta(days=2))
    with pytest.raises(hypnod.Error, match="undo_days"):
        h.admin.undo_sleep(report.id)


def test_a_pruned_memory_can_be_erased_and_then_stays_gone(start):
    daemon = start(BRIEF)
    h = daemon.client()
    gone = h.forget(h.remember("zanzibarquux").id)
    live(daemon, h, days=2)
    report = h.consolidate()
    assert h.memories.get(gone.id) is None and files_holding(daemon.home, gone.text)
    h.memories.erase(gone.id)
    h.admin.undo_sleep(report.id)
    assert (h.memories.get(gone.id), files_holding(daemon.home, gone.text)) == (None, [])


@pytest.mark.parametrize("days", [0, 2])
def test_erasing_a_memory_takes_the_repeats_that_were_merged_into_it(start, days):
    daemon = start(BRIEF)
    h = daemon.client()
    _, survivor = h.remember_many([{"text": "Zanzibarquux."}, {"text": "zanzibarquux"}])
    h.consolidate()
    live(daemon, h, days)
    h.consolidate()
    h.memories.erase(survivor.id)
    assert files_holding(daemon.home, survivor.text) == []


def test_over_budget_the_weakest_faded_go_and_never_the_others(start):
    daemon = start(BRIEF | {"consolidation": {"max_memories": 3}})
    h = daemon.client()
    for text in ("weakest", "weak"):
        h.remember(text)
        live(daemon, h, days=3)
    h.remember_many([{"text": "new 1"}, {"text": "new 2"}])
    h.consolidate()
    assert sorted(texts(h.memories.list())) == ["new 1", "new 2", "weak"]
    h.remember_many([{"text": "new 3"}, {"text": "new 4"}])
    assert (h.consolidate().counts, h.status().total) == ({"pruned": 1}, 4)


def test_retention_by_age_and_by_count(start):
    daemon = start({"kinds": {"message": {"keep_count": 2}, "fact": {"keep_days": 10}}})
    h = daemon.client()
    h.remember("old fact", "fact")
    h.remember_many({"text": f"turn {n}", "kind": "message"} for n in range(5))
    let_pass(daemon, 11)
    h.remember("new fact", "fact")
    assert besides_facts(h.consolidate()) == {"pruned": 4}
    assert texts(h.memories.list()) == ["new fact", "turn 4", "turn 3"]


def test_identity(h):
    h.remember("Never deploy on a Friday", "belief")
    h.remember("Cats deserve sunny windows", "belief")
    h.remember("retry on a timer", "seed")
    h.remember("working on refunds", "context", session="s")
    patterns = h.remember_many({"text": f"retry pattern {n}", "kind": "pattern"} for n in range(12))
    h.memories.reinforce(patterns[3].id)
    strongest = h.identity.patterns()
    assert (len(strongest), strongest[0].id) == (10, patterns[3].id)
    assert texts(h.identity.beliefs("shall we ship this Friday?")) == ["Never deploy on a Friday"]
    assert texts(h.identity.session_context("s")) == ["working on refunds"]
    assert "seed" not in {hit.memory.kind for hit in h.identity.recall("retry on a timer", 20)}
    assert h.identity.counts() == {"belief": 2, "context": 1, "pattern": 12, "seed": 1}
