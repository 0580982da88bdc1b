"""The direct socket is a short cut, and a client behaves the same with it and without."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

import hypnod
from hypnod._contract import direct, limits
from hypnod._contract.paths import Paths
from hypnod._runtime.transport import BlockingTransport
from hypnod.v1 import memory_pb2
from tests.support import texts


def socket_of(daemon):
    return Paths.resolve(daemon.home).direct_socket


def outcomes(h):
    found = [h.data.put(b"x" * 3 * limits.MIB, id="d").id, len(h.data.get("d").content)]
    for attempt in (
        lambda: h.data.put(b"", id="d", if_version=0, request_id="r"),
        lambda: h.remember("x", kind="é" * 200, request_id="s"),
        lambda: h.memories.revise("absent", "x", request_id="t"),
    ):
        with pytest.raises(hypnod.Error) as caught:
            attempt()
        found.append((caught.type, str(caught.value), vars(caught.value)))
    return found


def test_replies_and_errors_are_the_same_both_ways(start, monkeypatch):
    one, other = start(), start()
    socket_of(other).unlink()
    through_grpc = outcomes(other.client())
    monkeypatch.delattr(BlockingTransport, "_open_channel")
    assert outcomes(one.client()) == through_grpc


def test_it_goes_with_the_daemon(start):
    path = socket_of(daemon := start())
    daemon.client().admin.ping()
    assert daemon.stop() == 0
    assert not path.exists()


def test_a_daemon_serves_where_it_cannot_have_that_socket(start):
    daemon = start()
    daemon.stop()
    socket_of(daemon).write_text("somebody's file")
    daemon.start()
    assert daemon.client().remember("quince").text == "quince"
    assert "calls will be slower" in daemon.log


def test_a_write_whose_reply_is_lost_counts_once(start):
    path = socket_of(daemon := start())
    real = path.rename(path.with_name("real"))

    def lose_the_reply():
        with listener.accept()[0] as client, socket.socket(socket.AF_UNIX) as onward:
            onward.connect(str(real))
            onward.sendall(client.recv(65536))
            return onward.recv(65536)

    with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
        with ThreadPoolExecutor(1) as pool:
            lost = pool.submit(lose_the_reply)
            memory = daemon.client().remember("quince", "message")
        assert memory.id.encode() in lost.result()
    assert texts(daemon.client().memories.list()) == ["quince"]


def test_a_late_reply_is_not_taken_for_the_next_calls(start):
    path = socket_of(daemon := start())
    path.unlink()
    h = daemon.client(timeout=0.5)
    with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
        with pytest.raises(hypnod.DeadlineExceeded) as caught:
            h.remember("quince")
        assert caught.value.may_have_applied
        with listener.accept()[0] as client:
            assert b"quince" in client.recv(65536)
            assert client.recv(1) == b""


def test_a_call_that_waits_holds_up_no_other_thread_and_ends_with_its_client(start):
    path = socket_of(daemon := start())
    path.unlink()
    h = daemon.client()
    with (
        socket.create_server(str(path), family=socket.AF_UNIX) as listener,
        ThreadPoolExecutor(1) as pool,
    ):
        waiting = pool.submit(h.remember, "quince")
        with listener.accept()[0] as client:
            assert client.recv(65536)
            assert h.remember("pear").text == "pear"
            h.close()
            assert waiting.exception(20).reason == "CLIENT_CLOSED"


REMEMBER = memory_pb2.RememberRequest(text="quince").SerializeToString()


@pytest.mark.parametrize(
    "sent",
    [
        direct.frame(b"Nonsense\xff"),
        direct.frame(b"WatchEvents"),
        direct.frame(b"Remember", b"\xff"),
        direct.frame(b"Remember", REMEMBER + b"\xf8\x07\x01"),
        direct.frame(b"Remember", REMEMBER) + b"more",
        direct.HEADER.pack(8, limits.REQUEST_BYTES),
    ],
    ids=["unknown call", "stream", "damaged", "unknown field", "two at once", "too large"],
)
def test_at_anything_unusual_it_hangs_up_and_does_nothing(daemon, sent):
    h = daemon.client()
    before = list(h.memories.list())
    with socket.socket(socket.AF_UNIX) as line:
        line.settimeout(20)
        line.connect(str(socket_of(daemon)))
        line.sendall(sent)
        assert line.recv(1) == b""
    assert list(h.memories.list()) == before
