"""A cycle gives way to clients, and only to them."""

import asyncio
from types import SimpleNamespace

import pytest

from hypnod_daemon.engine.sleep import pace


@pytest.fixture
def rests_after(monkeypatch):
    """Runs pieces of work of some lengths beside calls at some times, on a clock of its own."""
    clock, rests = SimpleNamespace(now=100.0), []

    async def sleep(seconds):
        rests.append(seconds)
        clock.now += seconds

    async def run(namespace, work):
        return work(None)

    def work_for(seconds):
        def work(_):
            clock.now += seconds
            return seconds

        return work

    async def cycle(lengths, calls):
        paced = pace.Paced(
            SimpleNamespace(read=run, write=run), lambda: max(t for t in calls if t <= clock.now)
        )
        for number, seconds in enumerate(lengths):
            step = paced.write if number % 2 else paced.read
            assert await step("shop", work_for(seconds)) == seconds
        return rests

    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(pace, "asyncio", SimpleNamespace(sleep=sleep))
    return lambda lengths, calls: asyncio.run(cycle(lengths, calls))


def test_calls_from_before_it_began_do_not_slow_it(rests_after):
    assert rests_after([0.002] * 5, calls=[99.999]) == []


def test_it_rests_after_a_call_until_there_is_a_lull(rests_after):
    assert rests_after([0.01] * 5, calls=[100.001]) == pytest.approx([0.03, 0.03])


def test_clients_that_never_pause_cannot_hold_it_up_for_long(rests_after):
    calls = [100 + n / 100 for n in range(1, 2000)]
    assert rests_after([0.02, 5, 0.002], calls) == pytest.approx([0.06, 0.25, 0.006])
