"""Hooks and the MCP server as whole processes."""

import compileall
import json
import subprocess
import sys
from itertools import pairwise
from statistics import median

from tests.hypnoctl.test_projects import repository
from tests.integrations.mock_models import MockModel
from tests.integrations.real_agents import ClaudeCode
from tests.support import BIN, ROOT

from . import stage
from .knowledge import in_turns, output_of


def compile_the_client():
    """As pip does on install. Where Python may not write bytecode, each process would compile."""
    compileall.compile_dir(ROOT / "client", quiet=1)


def hooks(_options):
    """Each event's process in a repository, against one that only imports grpc."""
    compile_the_client()
    count = 60
    texts = stage.queries(1000)

    def hook(home, n, event, **fields):
        given = {"session_id": f"s{n // 5}", "hook_event_name": event, "cwd": str(shop), **fields}
        command = [BIN / "hypnoctl", "hook", "--home", home, "-n", "bench"]
        done = subprocess.run(command, input=json.dumps(given).encode(), capture_output=True)
        assert not done.stderr or home != daemon.home, done.stderr

    with stage.scratch() as folder, stage.daemon_in(folder / "home") as daemon:
        h, home, shop = daemon.client("bench"), daemon.home, repository(folder / "shop")
        h.remember_many({"text": text} for text in texts)
        h.admin.wait_indexed()
        bash = {"tool_name": "Bash", "tool_input": {"command": "make"}}
        steps = {
            "import grpc": lambda n: subprocess.run([sys.executable, "-c", "import grpc"]),
            "import json": lambda n: subprocess.run([sys.executable, "-c", "import json"]),
            "SessionStart": lambda n: hook(home, n, "SessionStart"),
            "UserPromptSubmit": lambda n: hook(home, n, "UserPromptSubmit", prompt=texts[n]),
            "PostToolUseFailure": lambda n: hook(
                home, n, "PostToolUseFailure", error=output_of(n), **bash
            ),
            "PostToolUse": lambda n: hook(home, n, "PostToolUse", **bash),
            "Stop": lambda n: hook(home, n, "Stop", last_assistant_message=texts[-n]),
            "with no daemon": lambda n: hook(
                folder / "none", n, "UserPromptSubmit", prompt=texts[n]
            ),
        }
        took = in_turns(steps, count, at_once=1)
    return {"ms": took, "/ import grpc": {name: took[name] / took["import grpc"] for name in took}}


def mcp(_options):
    """From the start of the server's process to its end, against one that only imports grpc."""
    compile_the_client()
    opening = [
        {"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    recall = {"name": "recall", "arguments": {"query": "the file"}}

    def serve(home, messages):
        lines = "".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in messages)
        command = [BIN / "hypnoctl", "mcp", "--home", home, "-n", "bench"]
        last = json.loads(subprocess.check_output(command, input=lines.encode()).splitlines()[-1])
        assert last["id"] == messages[-1]["id"]
        assert not last["result"].get("isError")

    with stage.scratch() as folder, stage.daemon_in(folder / "home") as daemon:
        calling = [*opening, {"id": 3, "method": "tools/call", "params": recall}]
        steps = {
            "import grpc": lambda n: subprocess.run([sys.executable, "-c", "import grpc"]),
            "tools listed": lambda n: serve(daemon.home, opening),
            "first recall": lambda n: serve(daemon.home, calling),
        }
        took = in_turns(steps, count=15, at_once=1)
    return took | {"tools listed / import grpc": took["tools listed"] / took["import grpc"]}


def tool_calls(_options):
    """From one request of the real Claude Code to the next, around a command that succeeds."""
    if not ClaudeCode.installed():
        print("Claude Code is not installed; scripts/agents.sh installs it.")
        return {}
    compile_the_client()
    with (
        stage.scratch() as folder,
        stage.daemon_in(folder / "home") as daemon,
        MockModel() as model,
    ):
        agent, gaps = ClaudeCode(folder / "user", model), {"bare ms": [], "with hypnod ms": []}
        projects = {name: repository(folder / name) for name in gaps}
        agent.set_up(daemon.home, projects["with hypnod ms"])
        daemon.client().admin.wait_indexed()
        for _ in range(5):
            for name, project in projects.items():
                agent.run(project, "Go", *(agent.shell(f"touch {n}") for n in range(30)), "Done.")
                gaps[name] += [later - earlier for earlier, later in pairwise(model.times)]
    figures = {name: median(seconds) * 1e3 for name, seconds in gaps.items()}
    return figures | {"ratio": figures["with hypnod ms"] / figures["bare ms"]}
