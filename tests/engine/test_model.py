import json
import socket

import pytest

import hypnod
from hypnod_daemon.engine.search.model_files import _PINNED, DEFAULT
from tests import tiny_model
from tests.mock_hub import REPOSITORY, MockHub
from tests.support import eventually, run, texts

MEANINGS = [("cat", "feline"), ("boat", "ship"), ("bread", "loaf")]
NOTES = [{"text": "a cat"}, {"text": "a boat"}, {"text": "some bread"}]


@pytest.fixture
def tiny(tmp_path):
    return tiny_model.build(tmp_path / "tiny", MEANINGS)


@pytest.fixture
def hub(tmp_path):
    with MockHub(tmp_path / "cache") as mock:
        yield mock
        mock.shutdown()


def settled(h):
    eventually(lambda: h.status().model_state in ("ready", "failed"))
    return h.status()


def assert_recalls_by_meaning(h):
    assert settled(h).degraded == []
    h.remember_many(NOTES)
    h.admin.wait_indexed()
    assert h.recall("feline")[0].memory.text == "a cat"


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
    h.admin.wait_indexed()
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


@pytest.mark.parametrize("name", [DEFAULT, REPOSITORY])
def test_new_weights_upstream_change_nothing(start, hub, tiny, tmp_path, name):
    hub.publish(tmp_path / "tiny", _PINNED.get(name))
    tiny_model.build(tmp_path / "newer", [("cat", "loaf"), ("boat", "feline")], seed=1)
    if name == DEFAULT:
        hub.publish(tmp_path / "newer")
    daemon = start({"model": {"name": name}}, env=hub.env)
    assert_recalls_by_meaning(h := daemon.client())

    # Another program moves the cache's `main` to a commit of which it has only one file.
    newer = hub.publish(tmp_path / "newer")
    script = f"import huggingface_hub as hub; hub.hf_hub_download({name!r}, 'tokenizer.json')"
    assert run("python", "-c", script, env=hub.env).returncode == 0
    hub.downloads.clear()
    daemon.restart()
    assert_recalls_by_meaning(h)
    assert hub.downloads == []

    daemon.config["model"]["revision"] = newer
    daemon.restart()
    h.admin.wait_indexed()
    assert h.recall("feline")[0].memory.text == "a boat"


def halved(content):
    return content[: len(content) // 2]


def flipped(content):
    return halved(content) + b"\x01" + content[len(content) // 2 + 1 :]


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("model.onnx", halved),
        ("model.onnx", flipped),
        ("config.json", halved),
        ("tokenizer.json", halved),
        ("tokenizer.json", lambda content: content.replace(b"feline", b"felinf")),
    ],
)
def test_a_damaged_cached_file_is_fetched_again(start, hub, tiny, tmp_path, name, damage):
    (tmp_path / "tiny/config.json").write_text('{"max_position_embeddings": 64}')
    hub.publish(tmp_path / "tiny")
    daemon = start({"model": {"name": REPOSITORY}}, env=hub.env)
    h = daemon.client()
    assert settled(h).model_state == "ready"
    daemon.stop()
    hub.cached(name).write_bytes(damage(hub.cached(name).read_bytes()))
    daemon.start()
    assert_recalls_by_meaning(h)


@pytest.mark.parametrize("as_constant", [False, True])
def test_external_weights_are_fetched_by_the_graphs_names(start, hub, tmp_path, as_constant):
    saving = {"save_as_external_data": True, "location": "odd.bin", "convert_attribute": True}
    tiny_model.build(tmp_path / "tiny", MEANINGS, as_constant=as_constant, **saving)
    hub.publish(tmp_path / "tiny")
    daemon = start({"model": {"name": REPOSITORY}}, env=hub.env)
    assert_recalls_by_meaning(h := daemon.client())
    daemon.stop()
    hub.cached("odd.bin").unlink()  # As after a download that was cut short.
    daemon.start()
    assert_recalls_by_meaning(h)


def test_a_refused_download_names_the_status(start, hub):
    hub.refusal = 403
    h = start({"model": {"name": REPOSITORY}}, env=hub.env).client()
    assert "403" in settled(h).degraded[0]


@pytest.mark.parametrize(
    ("variable", "scheme", "cause"),
    [
        ("http_proxy", "http", "refused"),
        ("all_proxy", "socks5", "refused"),
        ("all_proxy", "socks5h", "refused"),
        ("all_proxy", "socks", "scheme"),
    ],
)
def test_a_failed_download_names_the_proxy_but_not_its_password(
    start, hub, variable, scheme, cause
):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = f"{scheme}://ann:hunter@hunter2@127.0.0.1:{deaf.getsockname()[1]}"
        daemon = start({"model": {"name": REPOSITORY}}, env=hub.env | {variable: proxy})
        (problem,) = settled(daemon.client()).degraded
    assert cause in problem
    assert variable in problem
    assert "hunter" not in problem + daemon.log


def test_a_graphs_own_pooling_is_used(start, tmp_path):
    h = start({"model": tiny_model.build(tmp_path, MEANINGS, pools=True)}).client()
    h.remember_many([{"text": "boat cat cat cat"}, {"text": "cat boat boat boat"}])
    h.admin.wait_indexed()
    hit = h.recall("ship")[0]
    assert (hit.memory.text, hit.similarity) == ("boat cat cat cat", pytest.approx(1, abs=0.01))


@pytest.mark.parametrize(
    ("file", "key"),
    [("config.json", "max_position_embeddings"), ("tokenizer_config.json", "model_max_length")],
)
def test_the_token_limit_is_the_models_own(start, tiny, tmp_path, file, key):
    (tmp_path / "tiny" / file).write_text(json.dumps({key: 8}))
    h = start({"model": tiny}).client()
    h.remember("cat " * 8 + "boat " * 20)
    h.admin.wait_indexed()
    assert h.recall("feline")[0].similarity == pytest.approx(1, abs=0.01)


def test_a_bert_without_a_graph_is_converted_and_again_after_damage(start, hub, tmp_path):
    tiny_model.build_bert(tmp_path / "bert")
    hub.publish(tmp_path / "bert")
    daemon = start({"model": {"name": REPOSITORY}}, env=hub.env)
    h = daemon.client()
    h.remember_many([{"text": "cat " * 40}, {"text": "boat"}])  # Longer than it has positions.
    h.admin.wait_indexed()
    daemon.stop()
    (graph,) = (daemon.home / "models").iterdir()
    graph.write_bytes(halved(graph.read_bytes()))
    hub.downloads.clear()
    daemon.start()
    assert (settled(h).degraded, hub.downloads) == ([], [])
    assert h.recall("cat")[0].similarity > 0.9
