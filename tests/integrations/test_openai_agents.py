import asyncio
import json
import threading

import pytest

import hypnod
from tests.support import ROOT, files_holding, run, texts

ITEMS = [
    {"role": "user", "content": [{"type": "input_text", "text": "half an emoji \ud83c"}]},
    {"type": "function_call", "name": "look", "arguments": '{"city": "Oslo"}', "call_id": "1"},
    {"type": "reasoning", "summary": [], "n": 2**70, "f": 1.0},
    *[{"role": "user", "content": "again"}] * 2,
]


def test_the_runner_continues_a_conversation_in_a_second_process(daemon, h):
    from hypnod.openai_agents import HypnodSession

    from .scripted_agent import turn

    assert turn("I live in Oslo", HypnodSession("chat", h)) == "You said: I live in Oslo"
    env = {"HYPNOD_HOME": daemon.home, "HYPNOD_NAMESPACE": h.namespace}
    second = run("python", ROOT / "tests/integrations/scripted_agent.py", "Where?", env=env)
    assert second.stdout == "You said: I live in Oslo | Where?\n", second.stderr
    assert "I live in Oslo" in texts(h.recall("Oslo"))

    async def use(session):
        assert (await session.get_items(), await session.pop_item()) == ([], None)
        await session.add_items(ITEMS[:2])
        h.sessions.open("other").end()
        await session.add_items(ITEMS[2:])
        assert json.dumps(await session.get_items()) == json.dumps(ITEMS)
        assert (await session.get_items(3), await session.get_items(0)) == (ITEMS[2:], [])
        assert await session.pop_item() == ITEMS[-1]
        await session.clear_session()
        assert await session.get_items() == []

    asyncio.run(use(HypnodSession("other", h)))


CALL = {"type": "function_call", "name": "look", "arguments": "{}", "call_id": "c1"}
OUTPUT = {"type": "function_call_output", "call_id": "c1", "output": "Sunny"}


def said(*parts):
    return {"role": "user", "content": parts[0] if isinstance(parts[0], str) else list(parts)}


def part(text):
    return {"type": "input_text", "text": text}


def image(mib):
    return {"type": "input_image", "image_url": "data:image/png;base64," + "AbC9" * (mib * 2**18)}


def session_with(h, items, **options):
    from hypnod.openai_agents import HypnodSession

    session = HypnodSession("chat", h, **options)
    asyncio.run(session.add_items(items))
    return session


def items_of(session, limit=None):
    return asyncio.run(session.get_items(limit))


def test_text_is_redacted_in_both_copies_and_opaque_fields_are_not(daemon, h):
    def items(secret, tagged, opened, closed):
        shaped = "sk-" + "a1B2" * 8
        return [
            said(f"My PIN {tagged}"),
            said(part(f"a {opened}"), part(f"{closed} b")),
            {"type": "reasoning", "id": shaped, "encrypted_content": shaped, "summary": []},
            CALL | {"arguments": json.dumps({"password": secret, "note": opened, "n": 1})},
            OUTPUT | {"output": f"DB_PASS={secret}"},
            {"type": "shell_call", "action": {"commands": [f"export API_KEY={secret}"]}},
            said({"type": "input_image", "image_url": f"https://example.org/a?sig={shaped}"}),
        ]

    given = items("okapi77", "<private>okapi</private>", "<private>okapi", "okapi</private>")
    before = json.dumps(given)
    session = session_with(h, given)
    assert items_of(session) == items(*["[REDACTED]"] * 4)
    assert (files_holding(daemon.home, "okapi"), json.dumps(given)) == ([], before)


def test_the_privacy_setting_is_followed(start):
    h = start({"privacy": {"redact_secrets": False}}).client()
    session = session_with(h, [said("DB_PASS=okapi77 <private>x</private>")])
    assert items_of(session) == [said("DB_PASS=okapi77 [REDACTED]")]


def test_popping_and_clearing_leave_no_text(daemon, h):
    session = session_with(h, [said("Numbat"), said("Dugong"), said("Quokka")])
    h.forget(h.recall("Dugong")[0].memory.id)
    asyncio.run(session.pop_item())
    assert files_holding(daemon.home, "quokka") == []
    asyncio.run(session.clear_session())
    assert files_holding(daemon.home, "numbat") + files_holding(daemon.home, "dugong") == []


def test_settings_may_be_a_dict(h):
    session = session_with(h, [said("a"), said("b")], session_settings={"limit": 1})
    assert (items_of(session), session.session_settings.limit) == ([said("b")], 1)
    with pytest.raises(hypnod.InvalidArgument, match="limt"):
        session_with(h, [], session_settings={"limt": 1})


def test_a_cancelled_write_has_settled_when_it_returns(h, monkeypatch):
    session, go = session_with(h, [said("a")]), threading.Event()
    add = session._session.add_messages
    monkeypatch.setattr(session._session, "add_messages", lambda new: go.wait(10) and add(new))

    async def use():
        task = asyncio.create_task(session.add_items([said("b")]))
        for _ in range(2):
            await asyncio.sleep(0.02)
            task.cancel()
        asyncio.get_running_loop().call_later(0.1, go.set)
        with pytest.raises(asyncio.CancelledError):
            await task
        assert await session.get_items() == [said("a"), said("b")]

    asyncio.run(use())


def test_a_large_or_deep_item_does_not_lose_its_batch(h, caplog):
    schema = {}
    for _ in range(12):
        schema = {"properties": {"password": schema | {"description": "To log in"}}}
    fit = [said(part("Look"), image(7)), {"type": "mcp_list_tools", "tools": [schema]}, said("b")]
    session = session_with(h, [*fit, said(part("And this"), image(17))])
    assert items_of(session) == [
        *fit,
        said(part("And this"), part("[left out: too large to keep]")),
    ]
    assert "too large" in caplog.text


def test_forgetting_a_call_does_not_orphan_its_output(h):
    thought = {"type": "reasoning", "id": "r1", "summary": []}
    session = session_with(h, [said("a"), said("b"), thought, CALL, OUTPUT])
    assert items_of(session, 1) == [OUTPUT]
    call = list(h.sessions.open("chat").messages())[3]
    h.forget(call.id)
    assert (items_of(session), items_of(session, 1)) == ([said("a"), said("b")], [said("b")])
    h.memories.restore(call.id)
    assert len(items_of(session)) == 5
    h.memories.erase(call.id)
    assert asyncio.run(session.pop_item()) == said("b")
    assert items_of(session) == [said("a")]
