import asyncio
import multiprocessing
import threading
from datetime import datetime

import pytest

import hypnod
from tests.support import run, texts


def test_importing_the_client_loads_nothing_heavy():
    heavy = "{'apsw', 'numpy', 'onnxruntime', 'click', 'rich', 'hypnod_daemon'}"
    script = f"import hypnod, sys; hypnod.Client().data; print({heavy} & set(sys.modules))"
    assert run("python", "-c", script).stdout == "set()\n"


def test_no_daemon_is_explained(tmp_path):
    with pytest.raises(hypnod.Unavailable) as caught:
        hypnod.Client(home=tmp_path, connect_timeout=0.1).remember("x")
    assert str(tmp_path / "run" / "hypnod.sock") in str(caught.value)
    assert "Start one with `hypnod`" in str(caught.value)
    assert not caught.value.may_have_applied


def test_a_restart_is_invisible_and_a_longer_absence_is_not(start):
    daemon = start()
    patient, hasty = daemon.client(connect_timeout=0), daemon.client(timeout=0.3)
    patient.status(), hasty.status()
    daemon.kill()
    with pytest.raises(hypnod.Unavailable, match="may have been applied") as caught:
        hasty.remember("x")
    assert caught.value.may_have_applied and caught.value.request_id
    restart = threading.Thread(target=daemon.start)
    restart.start()
    assert patient.remember("through the restart").version == 1
    restart.join()


def test_a_client_survives_fork(h):
    h.data.put("parent", id="before")
    children = [
        multiprocessing.get_context("fork").Process(target=h.data.put, args=("child", f"c{n}"))
        for n in range(4)
    ]
    for child in children:
        child.start()
    for child in children:
        child.join(60)
    assert [child.exitcode for child in children] == [0] * 4
    h.data.put("parent", id="after")
    assert h.data.count() == 6


def test_the_async_client_offers_the_same(start):
    daemon = start()

    async def use():
        async with daemon.async_client("a") as h:
            await asyncio.gather(*(h.remember(f"fig {n}") for n in range(150)))
            assert len([memory async for memory in h.memories.list()]) == 150
            assert texts(await h.recall("fig 7", limit=1)) == ["fig 7"]
            assert (await h.scoped("b").status()).total == 0
            with pytest.raises(hypnod.NotFound):
                await h.forget("absent")

            watch = h.events.watch(after=await h.admin.ping())
            await h.data.put("x", id="before")
            assert (await anext(watch)).subject == "before"
            daemon.kill()
            await asyncio.gather(asyncio.to_thread(daemon.start), h.data.put("x", id="after"))
            assert (await anext(watch)).subject == "after"
            waiting = asyncio.ensure_future(anext(watch, "ended"))
            await h.admin.ping()
        assert await waiting == "ended"

    asyncio.run(use())


def test_an_async_client_outlives_an_event_loop(daemon, h):
    client = daemon.async_client(h.namespace)
    asyncio.run(client.data.put("a"))
    assert asyncio.run(client.data.count()) == 1


def test_scoped_refuses_a_missing_name_and_does_not_close_the_channel(h):
    for name in (None, ""):
        with pytest.raises(hypnod.InvalidArgument):
            h.scoped(name)
    with h.scoped("other"):
        pass
    assert h.status().namespace == h.namespace


def test_a_closed_client_says_so(daemon):
    with daemon.client() as h:
        h.status()
    with pytest.raises(hypnod.FailedPrecondition, match="closed"):
        h.status()


@pytest.mark.parametrize(
    ("attempt", "named"),
    [
        (lambda h: h.remember(42), "text"),
        (lambda h: h.remember("x", at="yesterday"), "datetime"),
        (lambda h: h.remember("x", ttl=60), "timedelta"),
        (lambda h: h.remember("x", metadata={"when": datetime.now()}), "metadata"),
        (lambda h: h.remember("x", key="\ud83c"), "key"),
        (lambda h: h.remember_many([{"txt": "x"}]), "txt"),
        (lambda h: h.remember_many(["x"]), "dict"),
        (lambda h: h.recall("x", limit=0), "limit"),
    ],
)
def test_a_wrong_argument_is_named(h, attempt, named):
    with pytest.raises(hypnod.InvalidArgument, match=named):
        attempt(h)


def test_a_naive_time_is_local(daemon, h):
    script = (
        "import hypnod, datetime; h = hypnod.Client(); "
        "print(h.remember('x', at=datetime.datetime(2024, 1, 2, 0, 20)).at.isoformat())"
    )
    env = {"TZ": "Pacific/Auckland", "HYPNOD_HOME": daemon.home, "HYPNOD_NAMESPACE": h.namespace}
    assert run("python", "-c", script, env=env).stdout == "2024-01-01T11:20:00+00:00\n"
