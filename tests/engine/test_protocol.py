from datetime import timedelta

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import hypnod
from hypnod.v1 import admin_pb2, data_pb2, memory_pb2
from tests.support import query, raw_channel

MIB = 2**20


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


@pytest.mark.parametrize(
    ("attempt", "limit"),
    [
        (lambda h: h.remember("é" * (MIB // 2 + 1)), "1 MiB"),
        (lambda h: h.recall("q" * (16 * 1024 + 1)), "16 KiB"),
        (lambda h: h.data.put(b"x" * (16 * MIB + 1)), "16 MiB"),
        (lambda h: h.data.put(b"x" * 33 * MIB), "32 MiB"),
        (lambda h: h.remember("x", metadata={"a": "x" * 65536}), "64 KiB"),
        (lambda h: h.remember("x", metadata=nested(17)), "16 levels"),
        (lambda h: h.events.publish("x", nested(17)), "16 levels"),
        (lambda h: h.remember("x", key="k" * 513), "512 bytes"),
        (lambda h: h.remember("x", tags=["ok", "t" * 513]), r"tags\[1\] .* 512 bytes"),
        (lambda h: h.data.put(b"", id="i" * 513), "512 bytes"),
        (lambda h: h.scoped("n" * 513).remember("x"), "512 bytes"),
        (lambda h: h.recall("x", limit=1001), "1,000"),
        (lambda h: h.remember("x", ttl=timedelta(0)), "above zero"),
        (lambda h: h.remember("x", key="a\0b"), "control character"),
        (lambda h: h.remember(" \n"), "empty"),
    ],
)
def test_past_a_limit_nothing_is_written(h, attempt, limit):
    with pytest.raises(hypnod.InvalidArgument, match=limit):
        attempt(h)
    assert list(h.events.replay()) == []


def test_at_a_limit_all_is_well(start):
    h = start().client("n" * 512)
    text = ("word " * MIB)[:MIB]
    assert h.remember(text, key="k" * 512, metadata=nested(16)).text == text
    assert h.recall("word " * 3276)[0].memory.text == text
    assert len(h.data.get(h.data.put(b"x" * 16 * MIB).id).content) == 16 * MIB


@pytest.mark.parametrize(
    ("request_", "raw", "expected"),
    [
        (memory_pb2.RecallRequest(), b"\x12\x01q\xf8\x07\x01", f"hypnod {hypnod.__version__}"),
        (memory_pb2.RecallRequest(), b"\x12\x01q\x22\x03\xf8\x07\x01", "does not know"),
        (memory_pb2.RecallRequest(), b"\x12\x01\xff", "not a valid RecallRequest"),
        (memory_pb2.RememberRequest(text="x", metadata_json='{"a": NaN}'), None, "finite"),
        (memory_pb2.RememberRequest(text="x", metadata_json="[" * 60_000), None, "16 levels"),
        (memory_pb2.RememberManyRequest(memories=[{"text": "x"}] * 1001), None, "1,000 items"),
        (memory_pb2.ListMemoriesRequest(page_token="nonsense"), None, "page_token"),
        (data_pb2.ListDataRequest(page_size=-1), None, "zero or more"),
        (admin_pb2.EraseNamespaceRequest(), None, "name is empty"),
    ],
)
def test_the_daemon_does_not_rely_on_the_client(daemon, request_, raw, expected):
    with raw_channel(daemon) as send, pytest.raises(grpc.RpcError) as caught:
        send(request_, raw)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert expected in caught.value.details()


def test_health(daemon):
    with grpc.insecure_channel(f"unix://{daemon.socket}") as channel:
        for service in ("", "hypnod.v1.MemoryService"):
            request = health_pb2.HealthCheckRequest(service=service)
            assert health_pb2_grpc.HealthStub(channel).Check(request).status == 1


def test_a_repeated_request_gets_its_first_result_across_a_restart(start):
    daemon = start()
    h = daemon.client()

    def writes(client):
        return [
            client.remember("hello", "message", key="k", tags=["t"], request_id="a"),
            client.remember_many([{"text": "x", "kind": "message"}] * 1001, request_id="b"),
            client.data.put(b"1", id="d", if_version=0, metadata={"m": 1}, request_id="c"),
            client.data.delete("d", request_id="d"),
            client.events.publish("built", {"n": 1}, request_id="e"),
        ]

    first = writes(h)
    h.remember("goodbye", "message", key="k")
    revision = h.admin.ping()
    daemon.kill()
    daemon.start()
    assert writes(daemon.client(agent="a successor")) == first
    assert h.admin.ping() == revision


def test_a_request_id_is_for_one_content_in_one_namespace_for_a_week(start):
    daemon = start()
    h = daemon.client()
    h.remember("quince", request_id="r")
    assert b"quince" not in query(daemon, "SELECT reply FROM receipts")[0][0]
    with pytest.raises(hypnod.Conflict, match="other content"):
        h.remember("pear", request_id="r")
    assert h.scoped("other").remember("pear", request_id="r").text == "pear"
    daemon.advance(timedelta(days=7, seconds=1))
    assert h.remember("pear", request_id="r").text == "pear"


def test_the_log_holds_no_users_text(start):
    daemon = start({"log": {"level": "debug"}})
    h = daemon.client()
    h.remember("quince")
    h.recall("quince")
    with pytest.raises(hypnod.InvalidArgument):
        h.remember("x", kind="quince")
    assert "Recall" in daemon.log and "quince" not in daemon.log
