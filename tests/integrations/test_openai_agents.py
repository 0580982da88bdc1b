import asyncio
import json

from tests.support import ROOT, run, texts

ITEMS = [
    {"role": "user", "content": [{"type": "input_text", "text": "token=abcdef123456 \ud83c"}]},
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
