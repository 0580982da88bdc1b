import socket

import pytest

import hypnod
from tests import tiny_model
from tests.support import eventually, texts

MEANINGS = [("cat", "feline"), ("boat", "ship"), ("bread", "loaf")]
NOTES = [{"text": "a cat"}, {"text": "a boat"}, {"text": "some bread"}]


@pytest.fixture
def tiny(tmp_path):
    return tiny_model.build(tmp_path / "tiny", MEANINGS)


@pytest.mark.parametrize("dimension", [32, 48])
def test_a_change_of_model_re_embeds_and_never_compares_across(start, tiny, tmp_path, dimension):
    daemon = start({"model": tiny})
    h = daemon.client()
    h.remember_many(NOTES + [{"text": f"boat {n}"} for n in range(600)])
    h.admin.wait_indexed()
    assert h.recall("feline")[0].memory.text == "a cat"

    # The same folder, so only the weights tell the two apart.
    tiny_model.build(tmp_path / "tiny", [("cat", "loaf"), ("boat",)], dimension=dimension, seed=1)
    daemon.restart()
    meanwhile = h.recall("cat")
    assert meanwhile[0].memory.text == "a cat"
    assert meanwhile[0].similarity is None or meanwhile[0].similarity > 0.99
    h.admin.wait_indexed()
    hits = h.recall("loaf")
    assert (hits[0].memory.text, hits.pending) == ("a cat", 0)


def test_a_home_keeps_its_model_and_catches_up_after_a_time_without(start, tiny):
    daemon = start({"model": tiny})
    h = daemon.client()
    h.admin.wait_indexed()
    daemon.config = {"model": {"name": "none"}}
    daemon.restart()
    h.remember_many(NOTES)
    h.admin.wait_indexed()
    daemon.config = {}
    daemon.restart()
    assert h.status().model == tiny["name"]
    assert h.recall("ship")[0].memory.text == "a boat"


def test_one_text_that_the_model_fails_on_harms_no_other(start, tiny):
    h = start({"model": tiny}).client()
    h.remember_many([NOTES[0], {"text": f"rat {tiny_model.POISON}"}, NOTES[1]])
    h.admin.wait_indexed()
    status = h.status()
    assert (status.total, status.embedding_failures, status.backlog) == (3, 1, 0)
    assert "failed on 1 text" in status.degraded[0]
    assert h.recall("ship")[0].memory.text == "a boat"
    hits = h.recall(tiny_model.POISON)
    assert texts(hits) == ["rat poison"]
    assert "keyword only" in hits.degraded


def test_a_missing_model_is_shown_and_loaded_once_it_is_there(start, tmp_path):
    h = start({"model": {"name": str(tmp_path / "later")}}).client()
    h.remember_many(NOTES)
    hits = h.recall("cat")
    assert (texts(hits), hits.pending) == (["a cat"], 3)
    assert "tokenizer.json" in hits.degraded
    assert h.status().degraded == [hits.degraded]
    with pytest.raises(hypnod.FailedPrecondition, match="failed to load"):
        h.admin.wait_indexed()
    tiny_model.build(tmp_path / "later", MEANINGS)
    eventually(lambda: h.status().model_state == "ready")
    assert (h.recall("feline")[0].memory.text, h.status().degraded) == ("a cat", [])


def test_the_daemon_serves_and_stops_while_the_model_downloads(start, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{silent_hub.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_ETAG_TIMEOUT": "600",
            "HF_HUB_OFFLINE": "0",
            "no_proxy": "127.0.0.1",
        }
        daemon = start({"model": {}}, env=env)
        h = daemon.client()
        h.remember_many(NOTES)
        hits = h.recall("cat")
        assert texts(hits) == ["a cat"]
        assert "downloading" in hits.degraded
        assert daemon.stop() == 0


def test_a_cached_model_needs_no_network(daemon, start):
    h = start({"model": {}}, env={"HF_HUB_OFFLINE": "1"}).client()
    assert h.status().model_state == "ready"


def test_prefixes_and_pooling_are_settings(start, tiny):
    h = start({"model": tiny | {"pooling": "last", "text_prefix": "bread "}}).client()
    h.remember_many([{"text": "cat then boat"}, {"text": "boat then cat"}])
    hit = h.recall("ship")[0]
    assert (hit.memory.text, hit.similarity) == ("cat then boat", pytest.approx(1, abs=0.01))
    h = start({"model": tiny | {"pooling": "cls", "query_prefix": "feline "}}).client()
    h.remember_many([*NOTES[1:], {"text": "cat"}])
    assert h.recall("anything")[0].memory.text == "cat"


def test_callers_may_supply_vectors(start):
    h = start({"model": {"name": "none", "dimension": 3}}).client()
    h.remember("east", vector=[2, 0, 0])
    h.remember("north", vector=[0, 0.5, 0])
    hits = h.recall("", vector=[0.1, 1, 0])
    assert (texts(hits), hits.degraded) == (["north", "east"], None)
    assert h.remember("east", vector=[0, 0, 1]).id == hits[1].memory.id
    assert h.recall("", vector=[0, 0, 1])[0].similarity == pytest.approx(1)
    for bad in ([1, 0], [0, 0, 0], [float("nan"), 1, 1]):
        with pytest.raises(hypnod.InvalidArgument, match="vector"):
            h.remember("bad", vector=bad)
    with pytest.raises(hypnod.FailedPrecondition, match=r"model\.dimension"):
        start().client().remember("east", vector=[1, 0])
