import asyncio
import re

import mcp

from tests.support import BIN, run, texts


def bridge(home, namespace, *options):
    arguments = ["--home", str(home), "-n", namespace, "mcp", *options]
    return mcp.Client(mcp.StdioServerParameters(command=str(BIN / "hypnoctl"), args=arguments))


def caller(client, used):
    async def call(tool, *, fails=False, **arguments):
        used.add(tool)
        result = await client.call_tool(tool, arguments)
        assert result.is_error == fails, result.content
        return result.content[0].text

    return call


def id_in(text):
    return re.search("[0-9a-f]{24}", text)[0]


async def use_the_default_tools(one, other):
    id = id_in(await one("remember", text="Ann keeps the ferry timetable", tags=["ops"]))
    await other("revise", id=id, text="Ann keeps the bus timetable")
    assert re.match(rf"\[{id} note \d{{4}}-\d\d-\d\d\] Ann", await other("recall", query="bus"))
    assert "bus timetable" in await one("context", query="bus timetable")
    await one("relate", source="Ann", type="works_at", target="Acme")
    assert re.search("(?s)works_at Acme.*bus", await other("look_up_entity", name="Ann"))
    assert "Acme" in await one("look_up_entity", name="Acme Inc")
    await one("report_failure", error="KeyError: 'port'", attempted_fix="restart")
    await one("report_fix", error="KeyError: 'port'", fix="set PORT")
    assert re.search(
        "(?s)set PORT.*Avoid: restart", await other("suggest_fix", error="KeyError: 'port'")
    )
    await one("forget", id=id)
    assert "no memory" in await one("forget", id="absent", fails=True)


async def use_the_further_tools(call, h):
    await call("start_session", id="s", model="small")
    await call("update_session", session="s", completed=["tests"], decision="Use cursors")
    await call("observe", session="s", title="Slow start")
    await call("end_session", session="s", tests_passing=True)
    assert h.sessions.get("s").work.completed == ["tests"]
    assert "delve" in await call("audit_style", text="Let us delve into it.")
    await call("report_outcome", task="fix", strategy="bisect", reward=1)
    assert await call("choose_strategy", task="fix", strategies=["bisect"]) == "bisect"
    h.evolution.propose_draft("rule", "Tabs", "Use tabs")
    id = id_in(await call("list_proposals"))
    assert "rejected" in await call("decide_proposal", id=id, verdict="reject")


def test_two_bridges_drive_every_tool_and_share_one_memory(daemon, h):
    async def drive():
        async with (
            bridge(daemon.home, h.namespace) as plain,
            bridge(daemon.home, h.namespace, "--tools", "all") as full,
        ):
            used = set()
            one, other = caller(plain, used), caller(full, used)
            await use_the_default_tools(one, other)
            listed = await plain.list_tools()
            assert used == {tool.name for tool in listed.tools}
            assert len(listed.model_dump_json(by_alias=True, exclude_none=True)) < 6000
            await use_the_further_tools(other, h)
            assert used == {tool.name for tool in (await full.list_tools()).tools}
            await asyncio.gather(
                *(
                    (one, other)[n % 2]("remember", text=f"Route {n}", kind="fact")
                    for n in range(70)
                )
            )

    asyncio.run(drive())
    assert len(set(texts(h.memories.list(kinds=["fact"])))) == 70


def test_with_the_daemon_down_the_model_is_told_how_to_start_it(tmp_path):
    async def ask():
        async with bridge(tmp_path, "any") as client:
            return await caller(client, set())("recall", query="anything", fails=True)

    assert "Start one with `hypnod`" in asyncio.run(ask())


def test_a_missing_framework_gives_the_install_command():
    script = """
import sys
sys.modules.update(dict.fromkeys(("langgraph", "agents")))
for module in ("hypnod.langgraph", "hypnod.openai_agents"):
    try:
        __import__(module)
    except ImportError as error:
        print(error, file=sys.stderr)
"""
    found = re.findall(r"pip install 'hypnod\[(.*?)\]'", run("python", "-c", script).stderr)
    assert found == ["langgraph", "openai-agents"]
