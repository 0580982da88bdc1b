import asyncio
import json
import os
import re
import subprocess

import mcp
import pytest

from hypnoctl.mcp.toolbox import Toolbox
from tests.support import BIN, run, texts


def bridge(home, namespace, *options):
    arguments = ["--home", str(home), "-n", namespace, "mcp", *options]
    command = str(BIN / "hypnoctl")
    return mcp.Client(mcp.StdioServerParameters(command=command, args=arguments, env=os.environ))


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
    assert "bus timetable" in await other("read_memory", id=id)
    assert "Nothing is known" in await one("profile")
    assert "No such facts" in await one("list_facts")
    await one("forget", id=id)
    assert "forgotten" in await other("read_memory", id=id, fails=True)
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


@pytest.fixture
def tool(h):
    """Calls a tool with no transport in between."""

    def call(name, *, fails=False, **arguments):
        result = Toolbox().call(name, arguments, lambda: h)
        assert result["isError"] == fails, result
        return result["content"][0]["text"]

    return call


def request(id, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}) + "\n"


def test_null_is_an_argument_left_out_and_a_wrong_one_is_named(tool, h):
    id = id_in(tool("remember", text="Ferries run", kind=None, key=None, tags=None, personal=None))
    assert (h.memories.get(id).kind, h.memories.get(id).key) == ("note", None)
    assert id in tool("recall", query="ferries", limit=None, tags=None)
    assert "no argument 'content'. It takes text" in tool("remember", content="x", fails=True)
    assert "needs the argument 'query'" in tool("recall", query=None, fails=True)
    assert "limit must be a whole" in tool("recall", query="x", limit="many", fails=True)
    assert "no personal namespace" in tool("remember", text="x", personal=True, fails=True)


def test_a_long_checklist_is_read_whole(tool):
    steps = [f"{n}. Release step: {'check the gauge, ' * 20}and sign" for n in range(1, 41)]
    tool("remember", text="\n".join(steps))
    found = tool("recall", query="release steps")
    assert "read_memory" in found
    head, first = tool("read_memory", id=id_in(found)).split("\n", 1)
    offset = int(re.search(r"offset (\d+)", head)[1])
    head, rest = tool("read_memory", id=id_in(found), offset=offset).split("\n", 1)
    assert ((first + rest).splitlines(), "offset" in head) == (steps, False)
    assert "offset must be" in tool("read_memory", id=id_in(found), offset=-1, fails=True)


def test_a_line_of_the_profile_is_traced_corrected_and_dropped(tool, h):
    fact = h.facts.add("I live in Porto", topic="identity")
    h.facts.add("I prefer tea", topic="taste")
    assert "Porto" in tool("profile")
    assert re.findall("[0-9a-f]{24}", tool("list_facts", containing="porto")) == [fact.id]
    assert fact.sources[0] in tool("read_memory", id=fact.id)
    tool("revise", id=fact.id, text="I live in Braga")
    assert "Braga" in tool("profile")
    tool("forget", id=fact.id)
    assert "Braga" not in tool("profile")


def test_each_tool_says_what_it_may_do():
    hints = {each["name"]: each["annotations"] for each in Toolbox(["sessions", "review"]).listed()}
    assert not any(each["openWorldHint"] for each in hints.values())
    writing = {name: each for name, each in hints.items() if not each["readOnlyHint"]}
    assert {name for name, each in writing.items() if each["destructiveHint"]} == {
        *("revise", "forget", "update_session", "decide_proposal")
    }
    assert {"remember", "relate", "report_fix", "report_failure"} < writing.keys()


def test_repositories_are_apart_but_for_what_is_personal(start, tmp_path):
    home = start().home

    def call(folder, name, **arguments):
        line = request(1, "tools/call", name=name, arguments=arguments)
        done = run("hypnoctl", "mcp", "--home", home, input=line, cwd=tmp_path / folder)
        return json.loads(done.stdout)["result"]["content"][0]["text"]

    for name in ("shop", "blog"):
        subprocess.run(["git", "init", "-q", tmp_path / name], check=True)
    (tmp_path / "shop/tests").mkdir()
    local = id_in(call("shop/tests", "remember", text="Install the till driver first"))
    mine = id_in(call("shop", "remember", text="Install with uv, never pip", personal=True))
    assert local in call("shop", "recall", query="install")
    assert re.findall("[0-9a-f]{24}", call("blog", "recall", query="install")) == [mine]
    assert "Forgot" in call("blog", "forget", id=mine)


def test_calls_that_arrive_together_at_a_cold_start_are_all_answered(daemon, h):
    calls = [("profile", {}), ("list_facts", {}), ("suggest_fix", {"error": "KeyError"})]
    calls += [("remember", {"text": "Ann sails"}), ("look_up_entity", {"name": "Ann"})]
    lines = "".join(
        request(n, "tools/call", name=name, arguments=arguments)
        for n, (name, arguments) in enumerate(calls * 2)
    )
    done = run(
        "hypnoctl", "mcp", "--home", daemon.home, "-n", h.namespace, input=lines, forked=False
    )
    replies = map(json.loads, done.stdout.splitlines())
    assert {each["id"]: each["result"]["isError"] for each in replies} == dict.fromkeys(
        range(10), False
    )


def test_the_tools_are_listed_without_grpc_and_after_a_torn_line():
    script = """
import sys
sys.modules.update(dict.fromkeys(("grpc", "click", "google", "mcp")))
sys.argv[1:] = ["mcp"]
from hypnoctl.launch import main
main()
"""
    lines = '{"id\n' + request(1, "initialize", protocolVersion="2025-06-18")
    said = run("python", "-c", script, input=lines + request(2, "tools/list")).stdout
    torn, hello, listed = map(json.loads, said.splitlines())
    assert (torn["error"]["code"], hello["result"]["protocolVersion"]) == (-32700, "2025-06-18")
    named = set(re.findall(r"call (\w+)", hello["result"]["instructions"]))
    assert {"recall", "remember"} < named < {each["name"] for each in listed["result"]["tools"]}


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
