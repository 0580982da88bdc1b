"""A client's direct calls come after its own spooled writes."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import hypnod
from hypnod._api.client import blocking
from hypnod.v1.data_pb2 import DeleteDatumRequest, GetDatumRequest
from tests.support import texts


def test_direct_calls_follow_spooled_writes(h):
    session = h.sessions.start("s")
    h.later.add_message("s", "user", "First")
    session.add_message("user", "Second")
    h.later.add_message("s", "user", "Third")
    assert [each.text for each in session.messages()] == ["First", "Second", "Third"]
    h.later.add_message("s", "user", "Fourth")
    assert session.clear_messages() == 4
    h.later.add_message("s", "user", "Last")
    session.end()
    h.flush()
    assert [each.text for each in session.messages()] == ["Last"]


def test_no_thread_slips_past_while_another_waits(h):
    for n in range(100):
        h.later.put("x", id=str(n))
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(h.data.delete, ["99", "98", "97", "96"]))


def test_in_asyncio_and_through_an_integration(daemon, h):
    async def use():
        async with daemon.async_client(h.namespace) as client:
            session = await client.sessions.start("s")
            await client.later.add_message("s", "user", "Hello")
            assert await session.clear_messages() == 1
            await client.later.remember("Listed")
            assert [each.text async for each in client.memories.list()] == ["Listed"]
            await client.later.put("x", id="d")
            with blocking(client, {}) as twin:
                assert twin.data.delete("d")

    asyncio.run(use())


def test_without_a_daemon_the_call_fails_unsent_and_in_time(start):
    daemon = start()
    h = daemon.client(timeout=1)
    session = h.sessions.start("s")
    daemon.stop()
    h.later.add_message("s", "user", "Kept")
    started = time.monotonic()
    with pytest.raises(hypnod.Unavailable, match="not sent") as raised:
        session.end()
    assert time.monotonic() - started < 1.9
    assert not raised.value.may_have_applied
    daemon.start()
    session.end()
    h.flush()
    assert texts(h.memories.list(kinds=["message"])) == ["Kept"]


def test_a_daemon_that_cannot_write_is_still_read(tmp_path):
    with hypnod.Client(home=tmp_path) as h:
        h.later.put("x", id="d")
        for request, ends in (
            (GetDatumRequest(), StopIteration),
            (DeleteDatumRequest(), hypnod.ResourceExhausted),
        ):
            steps = h._transport.spool().flush_before(request)
            next(steps)
            with pytest.raises(ends):
                steps.throw(hypnod.ResourceExhausted("The disk is full.", "DISK_FULL"))
