import threading
from itertools import islice

import grpc
import pytest

import hypnod
from hypnod.v1 import events_pb2


def test_every_change_has_an_event_without_its_text(daemon, h):
    with daemon.client(h.namespace, agent="coder") as coder:
        memory = coder.remember("plum jam", parent="cause")
        coder.memories.revise(memory.id, "plum tart")
        coder.forget(memory.id)
        coder.data.put("plum", id="d")
        coder.data.delete("d")
    events = list(h.events.replay())
    assert [(event.type, event.subject) for event in events] == [
        ("memory.remembered", memory.id),
        ("memory.revised", memory.id),
        ("memory.forgotten", memory.id),
        ("data.put", "d"),
        ("data.delete", "d"),
    ]
    assert (events[0].agent, events[0].parent, events[0].at) == ("coder", "cause", memory.at)
    assert "plum" not in repr(events)
    assert list(h.events.replay(after=events[2].revision)) == events[3:]


def test_a_watch_starts_at_the_call_and_keeps_to_its_namespace_and_types(h, fresh):
    h.events.publish("build.old")
    watch = h.events.watch(types=["build"])
    fresh().events.publish("build.elsewhere")
    h.events.publish("builder")
    payload = {"n": 2**63, "half": "\ud83c", "note": "<private>as given</private>"}
    published = h.events.publish("build.done", payload)
    assert next(watch) == published
    assert published.payload == payload


def test_a_stalled_watcher_delays_no_writer_and_misses_nothing(h):
    watch = h.events.watch()
    h.events.publish("first")
    next(watch)
    data = h.data.put_many({"content": b"", "id": "x" * 500 + str(n)} for n in range(4000))
    assert [event.revision for event in islice(watch, 4000)] == [d.version for d in data]


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_watch_resumes_after_a_restart(start, end):
    daemon = start()
    h = daemon.client()
    watch = h.events.watch()
    h.events.publish("before")
    assert next(watch).type == "before"
    getattr(daemon, end)()
    daemon.start()
    h.events.publish("after")
    assert next(watch).type == "after"


def test_a_watch_fails_when_the_daemon_stays_away(start):
    daemon = start()
    watch = daemon.client(timeout=0.5).events.watch()
    daemon.kill()
    with pytest.raises(hypnod.Unavailable):
        next(watch)


def test_closing_the_client_ends_its_watch(daemon, h):
    client = daemon.client(h.namespace)
    watch = client.events.watch()
    h.events.publish("only")
    next(watch)
    threading.Timer(0.05, client.close).start()
    assert list(watch) == []


def test_a_cursor_from_another_history_is_refused(h):
    for feed in (h.events.replay, h.events.watch):
        with pytest.raises(hypnod.FailedPrecondition) as caught:
            next(feed(after=10**12))
        assert caught.value.reason == "CURSOR_UNKNOWN"


def test_clients_cannot_forge_the_daemons_events(h):
    with pytest.raises(hypnod.InvalidArgument, match="daemon's own"):
        h.events.publish("memory.erased")


def test_a_watcher_that_is_behind_is_sent_small_batches(h, daemon):
    for _ in range(40):
        h.events.publish("bulk", payload="x" * 10_000)
    request = events_pb2.WatchEventsRequest(namespace=h.namespace, after=0)
    with grpc.insecure_channel(f"unix://{daemon.socket}") as channel:
        stream = channel.unary_stream("/hypnod.v1.EventService/WatchEvents")
        assert 10_000 < len(next(stream(request.SerializeToString(), timeout=30))) < 20_000
