import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

import hypnod
from hypnod import lenses
from tests.support import texts


def ids(data):
    return [datum.id for datum in data]


def test_bytes_come_back_exactly(h):
    content = bytes(range(256)) + b"<private>kept</private>"
    put = h.data.put(content, id="blob", metadata={"n": 2**60, "f": 1.0})
    assert h.data.get("blob") == put
    assert (put.content, put.tier, put.metadata) == (content, "durable", {"n": 2**60, "f": 1.0})
    assert h.data.put(b"", id="empty").content == h.data.get("empty").content == b""
    assert h.data.get("absent") is None


def test_put_replaces_and_its_version_is_its_revision(h):
    first, second = h.data.put("a", id="x"), h.data.put("b", id="x")
    assert [event.revision for event in h.events.replay()] == [first.version, second.version]
    assert (h.data.get("x").text(), h.data.count()) == ("b", 1)


def test_ids_are_generated_or_the_hash(h):
    assert h.data.put(b"a").id != h.data.put(b"a").id
    assert h.data.put(b"a", content_addressed=True).id == hashlib.sha256(b"a").hexdigest()
    with pytest.raises(hypnod.InvalidArgument, match="not both"):
        h.data.put(b"a", id="x", content_addressed=True)


def test_compare_and_swap_keeps_a_shared_counter_exact(h):
    def add_one(_):
        while True:
            seen = h.data.get("count")
            try:
                value, version = (seen.json(), seen.version) if seen else (0, 0)
                return h.data.put(value + 1, id="count", if_version=version, lens=lenses.JSON)
            except hypnod.Conflict as conflict:
                assert conflict.reason == "VERSION_MISMATCH"

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_one, range(60)))
    assert h.data.get("count").json() == 60


def test_a_lapsed_lock_cannot_be_written_with_its_old_version(daemon, h):
    mine = h.data.put("me", id="lock", ttl=timedelta(minutes=1), if_version=0)
    with pytest.raises(hypnod.Conflict):
        h.data.put("you", id="lock", if_version=0)
    daemon.advance(timedelta(minutes=2))
    assert (h.data.get("lock"), h.data.exists("lock"), h.data.count()) == (None, False, 0)
    assert list(h.data.list()) == []
    h.data.put("you", id="lock", if_version=0)
    with pytest.raises(hypnod.Conflict):
        h.data.put("me", id="lock", if_version=mine.version)
    with pytest.raises(hypnod.Conflict):
        h.data.delete("lock", if_version=mine.version)
    assert h.data.get("lock").text() == "you"


def test_listing_is_newest_first_by_literal_prefix_and_time(daemon, h):
    for id in ("a%1", "ab1", "a_1", "A%2", "a%\U0010ffff"):
        old = h.data.put(b"", id=id)
    daemon.advance(timedelta(seconds=1))
    h.data.put(b"", id="a%3")
    assert ids(h.data.list(prefix="a%")) == ["a%3", "a%\U0010ffff", "a%1"]
    assert ids(h.data.list(after=old.created_at)) == ["a%3"]
    assert h.data.count(prefix="a_") == 1


def test_long_lists_are_split_and_paged(h):
    wanted = [f"n{number}" for number in range(5200)]
    assert ids(h.data.put_many({"content": b"x", "id": id} for id in wanted)) == wanted
    assert ids(h.data.list(prefix="n")) == wanted[::-1]
    assert h.data.get_many(["absent", *wanted])[0] is None
    assert h.data.delete_many(["absent", *wanted]) == [False] + [True] * 5200


def test_large_data_spread_over_several_requests_and_replies(h):
    data = [{"content": bytes([n]) * 12 * 2**20, "id": str(n)} for n in range(3)]
    h.data.put_many(data)
    assert [d.content for d in h.data.get_many(["0", "1", "2"])] == [d["content"] for d in data]
    assert ids(h.data.list()) == ["2", "1", "0"]


def test_a_batch_is_all_or_nothing_and_a_split_list_says_how_far_it_got(h):
    items = [{"content": b"", "id": str(n)} for n in range(1500)]
    items[1200]["if_version"] = 7
    with pytest.raises(hypnod.Conflict, match=r"item 200 .* first 1,000 of 1,500") as caught:
        h.data.put_many(items)
    assert caught.value.completed == h.data.count() == 1000
    del items[1200]["if_version"]
    h.data.put_many(items, request_id=caught.value.request_id)
    assert len(list(h.events.replay())) == 1500


def test_causal_chain_crosses_memories_and_stops_at_gaps_and_cycles(h):
    h.data.put("root", id="root", parent="never-existed")
    thought = h.remember("so we retry", parent="root")
    h.data.put("leaf", id="leaf", parent=thought.id)
    assert [d.text() for d in h.data.causal_chain("leaf")] == ["root", "so we retry", "leaf"]
    assert (h.data.delete("root"), h.data.delete("root")) == (True, False)
    assert ids(h.data.causal_chain("leaf")) == [thought.id, "leaf"]
    h.data.put_many([{"content": b"", "id": a, "parent": b} for a, b in ("xy", "yx")])
    assert ids(h.data.causal_chain("x")) == ["y", "x"]
    assert h.data.causal_chain("absent") == []


def test_a_chain_longer_than_a_page_is_whole(h):
    h.data.put_many({"content": b"", "id": str(n + 1), "parent": str(n)} for n in range(2300))
    assert ids(h.data.causal_chain("2300")) == [str(n + 1) for n in range(2300)]


def test_a_remembered_datum_has_a_memory_that_follows_it(h):
    put = h.data.put("The kiln fires at dawn <private>42</private>", id="plan", remember=True)
    assert "<private>42" in h.data.get("plan").text()
    assert texts(h.recall("kiln")) == ["The kiln fires at dawn [REDACTED]"]
    assert h.data.put("The kiln fires at dusk", id="plan").memory_id == put.memory_id
    assert texts(h.recall("kiln")) == ["The kiln fires at dusk"]
    h.data.delete("plan")
    assert h.recall("kiln") == []


def test_bytes_that_are_not_text_cannot_be_remembered(h):
    with pytest.raises(hypnod.InvalidArgument, match="UTF-8"):
        h.data.put(b"\xff", id="x", remember=True)
    assert not h.data.exists("x")
    h.data.put("kiln", id="x", remember=True)
    h.data.put(b"\xff", id="x")
    assert h.recall("kiln") == []
    h.data.put("kiln again", id="x")
    assert texts(h.recall("kiln")) == ["kiln again"]


def test_one_id_is_not_taken_for_a_list_of_letters(h):
    with pytest.raises(hypnod.InvalidArgument, match="list"):
        h.data.delete_many("ab")


@dataclass
class Step:
    name: str
    due: datetime | None


@dataclass
class Plan:
    steps: list[Step]
    size: tuple[int, int]
    by_number: dict[int, hypnod.Kind]


def test_lenses(h):
    plan = Plan([Step("a", datetime(2030, 1, 1, tzinfo=UTC))], (1, 2), {3: hypnod.Kind.FACT})
    h.data.put(plan, id="plan", lens=lenses.dataclass(Plan))
    assert h.data.get("plan").read(lenses.dataclass(Plan)) == plan
    with pytest.raises(hypnod.InvalidArgument, match="does not read as JSON"):
        h.data.put("not json").json()
    with pytest.raises(hypnod.InvalidArgument, match=r"lenses\.JSON"):
        h.data.put({"a": 1})
