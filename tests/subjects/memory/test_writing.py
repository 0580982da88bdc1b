from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hypnod
from tests.support import files_holding, query, texts


def day(number):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=number)


def test_a_memory_keeps_all_that_it_was_given(h):
    given = {
        "key": "k",
        "tags": ["b", "a"],
        "metadata": {"big": 2**70, "nested": {"x": [1.5, None, True]}},
        "author": "Ann",
        "session": "s1",
        "at": day(3),
        "parent": "p",
    }
    memory = h.remember("text\n  with ☃ layout", "fact", **given)
    assert {name: getattr(memory, name) for name in given} == given
    assert (memory.kind, memory.state, memory.namespace) == ("fact", "active", h.namespace)
    assert h.memories.get(memory.id) == h.memories.get(key="k") == memory


def test_namespaces_are_sealed(h, fresh):
    memory, other = h.remember("only mine", key="k"), fresh()
    assert other.memories.get(memory.id) is other.memories.get(key="k") is None
    assert other.recall("only mine") == h.scoped(h.namespace.upper()).recall("only mine") == []
    with pytest.raises(hypnod.NotFound):
        other.forget(memory.id)


def test_a_repeat_reinforces(h):
    first = h.remember("try caching", "context", tags=["a", "b"])
    again = h.remember("try caching", "context", tags=["b", "a"])
    assert (again.id, again.relevance) == (first.id, pytest.approx(0.9))


@pytest.mark.parametrize(
    "difference",
    [
        {"kind": "fact"},
        {"key": "k"},
        {"author": "Ann"},
        {"session": "s"},
        {"tags": ["t"]},
        {"metadata": {"a": 1}},
    ],
)
def test_any_difference_makes_another_memory(h, difference):
    assert h.remember("same").id != h.remember("same", **difference).id


def test_messages_and_forgotten_memories_are_not_repeated_into(h):
    assert h.remember("ok", "message").id != h.remember("ok", "message").id
    assert h.forget(h.remember("note").id).id != h.remember("note").id


def test_a_repeat_never_shortens_a_life(daemon, h):
    h.remember("for good", ttl=timedelta(minutes=1))
    h.remember("for good")
    h.remember("for good", ttl=timedelta(minutes=1))
    h.remember("for now", ttl=timedelta(minutes=1))
    daemon.advance(timedelta(minutes=2))
    assert texts(h.memories.list()) == texts(h.recall("for good or now")) == ["for good"]


def test_a_key_keeps_one_id_and_its_history(h):
    oslo = h.remember("Ann lives in Oslo", key="home", at=day(1))
    rome = h.remember("Ann lives in Rome", key="home", at=day(9))
    late = h.remember("Ann lives in Bern", key="home", at=day(5))
    assert (oslo.id, late.text, late.version) == (rome.id, rome.text, rome.version)
    assert [(v.text[-4:], v.at, v.until) for v in h.memories.history(oslo.id)] == [
        ("Oslo", day(1), day(5)),
        ("Bern", day(5), day(9)),
        ("Rome", day(9), None),
    ]
    held = [texts(h.recall("where does Ann live", as_of=day(n))) for n in (0, 1, 5, 9)]
    assert held == [[], ["Ann lives in Oslo"], ["Ann lives in Bern"], ["Ann lives in Rome"]]
    assert texts(h.recall("Oslo")) == ["Ann lives in Rome"]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 8)), min_size=1, max_size=7))
def test_the_latest_text_is_current_whatever_the_order_of_arrival(fresh, writes):
    h = fresh()
    for text, number in writes:
        memory = h.remember(text, key="k", at=day(number))
    latest = max(number for _, number in writes)
    assert memory.text == [text for text, number in writes if number == latest][-1]
    history = list(h.memories.history(memory.id))
    assert all(earlier.until == later.at for earlier, later in pairwise(history))
    assert (history[-1].until, history[-1].text) == (None, memory.text)
    assert {version.text for version in history} == {text for text, _ in writes}


def test_revise_changes_only_the_text(h):
    old = h.remember("kiln fires at dawn", "fact", tags=["t"], author="Ann", ttl=timedelta(9999))
    new = h.memories.revise(old.id, "kiln fires at dusk", if_version=old.version)
    assert (new.id, new.kind, new.tags, new.author) == (old.id, "fact", ["t"], "Ann")
    assert new.expires_at == old.expires_at
    assert texts(h.recall("kiln")) == ["kiln fires at dusk"]
    with pytest.raises(hypnod.Conflict):
        h.memories.revise(old.id, "kiln fires at noon", if_version=old.version)


def test_a_keyed_write_can_be_a_compare_and_swap(h):
    first = h.remember("one", key="k", if_version=0)
    h.recall("one")
    for stale in (0, first.version + 10**6):
        with pytest.raises(hypnod.Conflict):
            h.remember("two", key="k", if_version=stale)
    assert h.remember("two", key="k", if_version=first.version).text == "two"


def test_a_write_still_wins_after_the_clock_steps_back(start):
    daemon = start()
    h = daemon.client()
    h.remember("old", key="k")
    daemon.stop()
    daemon.advance(timedelta(hours=-5))
    daemon.start()
    assert h.remember("new", key="k").text == "new"


def test_a_cherished_memory_resists(h):
    belief = h.remember("Be kind", "belief", key="creed")
    for attempt in (
        lambda: h.forget(belief.id),
        lambda: h.memories.revise(belief.id, "Be quick"),
        lambda: h.remember("Be quick", "belief", key="creed"),
    ):
        with pytest.raises(hypnod.FailedPrecondition, match="cherished"):
            attempt()
    assert h.memories.revise(belief.id, "Be fair", force=True).cherished
    h.uncherish(belief.id)
    assert h.forget(belief.id).state == "composting"


def test_a_forgotten_memory_is_gone_by_every_route_until_restored(h):
    _, locker, _ = h.remember_many(
        {"text": text, "kind": "message", "session": "s", "key": text}
        for text in ("Good morning", "My locker is 4471", "See you")
    )
    assert h.recall("locker 4471")[0].memory.id == locker.id
    h.forget(locker.id)
    for hits in (h.recall("locker 4471"), h.recall("locker 4471", as_of=locker.at)):
        assert "4471" not in repr(texts(hits))
        assert all("keywords" not in hit.explanation for hit in hits)
    assert "4471" not in h.context("locker 4471").text + repr(texts(h.memories.list()))
    assert h.memories.get(key=locker.key) is None
    assert h.memories.get(locker.id).hidden == "forgotten"
    assert texts(h.memories.list(hidden=True)) == [locker.text]
    with pytest.raises(hypnod.FailedPrecondition, match="Restore it first"):
        h.memories.reinforce(locker.id)
    assert h.memories.restore(locker.id).state == "active"
    assert h.recall("locker 4471")[0].memory.id == locker.id


def test_private_text_and_secrets_never_reach_the_disk(start):
    daemon = start()
    token = "ghp_" + "a1B2" * 9
    memory = daemon.client().remember(
        f"pin <private>wombat77</private> and {token}", metadata={"env": [token]}
    )
    assert (memory.text, memory.redactions) == ("pin [REDACTED] and [REDACTED]", 3)
    assert files_holding(daemon.home, token) == files_holding(daemon.home, "wombat77") == []


def test_secret_detection_can_be_switched_off(start):
    h = start({"privacy": {"redact_secrets": False}}).client()
    assert (
        h.remember("password=abc12345 <private>x</private>").text == "password=abc12345 [REDACTED]"
    )


def test_broken_text_is_cleaned(daemon, h):
    assert h.remember("lunch \ud83c").text == "lunch \ufffd"
    log = h.remember("boot" + "\0" * 9000 + "failed")
    assert h.recall("failed")[0].memory.text == log.text == "boot" + "\ufffd" * 9000 + "failed"
    assert query(daemon, "PRAGMA integrity_check") == [("ok",)]


def test_remember_many_keeps_the_order_and_listing_pages(start):
    h = start().client()
    items = [{"text": f"note {n}", "at": day(n // 7)} for n in range(1300)]
    assert texts(h.remember_many(items)) == [item["text"] for item in items]
    assert texts(h.memories.list()) == [item["text"] for item in reversed(items)]
    with pytest.raises(hypnod.InvalidArgument, match=r"nearest is 'note'.* item 1 "):
        h.remember_many([{"text": "fine"}, {"text": "typo", "kind": "nite"}])
    assert h.status().total == 1300


def test_a_late_arrival_at_a_forgotten_key_is_refused_rather_than_hidden(h):
    h.forget(h.remember("old", key="k", at=day(5)).id)
    with pytest.raises(hypnod.FailedPrecondition, match="forgotten"):
        h.remember("older", key="k", at=day(1))
    assert h.remember("new", key="k", if_version=0).hidden is None
