from datetime import UTC, datetime

import pytest

import hypnod
from tests.support import texts

BOATS = {
    "a": {"metadata": {"n": 1, "s": "x"}, "tags": ["red", "old"], "author": "Ann"},
    "b": {"metadata": {"n": 2.5, "s": "y", "a.b'\"": 1}, "tags": ["red"], "kind": "fact"},
    "c": {"metadata": {"n": True, "s": ["x"]}, "session": "s"},
    "d": {"metadata": {"n": "1", "big": 2**53 + 1}, "at": datetime(2020, 1, 1, tzinfo=UTC)},
    "e": {},
}


@pytest.fixture(scope="module")
def harbour(fresh):
    h = fresh()
    h.remember_many({"text": f"boat {name}", **rest} for name, rest in BOATS.items())
    return h


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({"kinds": ["fact", "seed"]}, "b"),
        ({"tags": ["red"]}, "ab"),
        ({"tags": ["red", "old"]}, "a"),
        ({"tags": "old"}, "a"),
        ({"author": "Ann"}, "a"),
        ({"session": "s"}, "c"),
        ({"until": datetime(2020, 1, 1, tzinfo=UTC)}, ""),
        ({"since": datetime(2020, 1, 1, tzinfo=UTC), "until": datetime(2021, 1, 1)}, "d"),
        ({"where": {"n": 1}}, "a"),
        ({"where": {"n": 1.0}}, "a"),
        ({"where": {"n": True}}, "c"),
        ({"where": {"n": None}}, "e"),
        ({"where": {"s": ["x"]}}, "c"),
        ({"where": {"a.b'\"": 1}}, "b"),
        ({"where": {"big": 2**53}}, ""),
        ({"where": {"n": {"$ne": 1}}}, "bcde"),
        ({"where": {"n": {"$gt": 1}}}, "b"),
        ({"where": {"n": {"$gte": 1, "$lt": 2.5}}}, "a"),
        ({"where": {"s": {"$lte": "x"}}}, "a"),
        ({"where": {"n": {"$in": [2.5, "1"]}, "s": {"$eq": "y"}}}, "b"),
    ],
)
def test_listing_and_recall_filter_alike(harbour, wanted, expected):
    for found in (harbour.memories.list(**wanted), harbour.recall("boat", 10, **wanted)):
        assert sorted(texts(found)) == [f"boat {name}" for name in expected]


@pytest.mark.parametrize(
    "where", [{"n": {"$like": 1}}, {"$or": []}, {"n": {"$in": 1}}, {"n": {"$gt": None}}, [1]]
)
def test_a_filter_that_is_not_understood_is_refused(harbour, where):
    with pytest.raises(hypnod.InvalidArgument, match="where"):
        harbour.recall("boat", where=where)


def test_filters_apply_before_the_limit_and_follow_later_writes(h):
    h.remember_many({"text": f"the ferry leaves from pier {n}"} for n in range(40))
    assert h.recall("ferry pier", where={"mine": True}) == []
    h.remember("soup of the day", metadata={"mine": True})
    assert texts(h.recall("ferry pier", 1, where={"mine": True})) == ["soup of the day"]
