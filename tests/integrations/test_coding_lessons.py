"""What counts as a failure, a pass and a fix in a coding agent's session."""

import json

import pytest

from hypnoctl.agents import claude_code
from tests.integrations.hooks import Played, repository

PORT = "KeyError: 'API_PORT'"
TOTAL = "FAILED tests/test_cart.py::test_total - AssertionError: assert 3 == 4\n1 failed, 9 passed"
EDIT = "Edited cart.py: `a` to `b`"


class Direct(Played):
    """Goes through the adapter and the daemon, without a process for each step."""

    def __init__(self, h):
        super().__init__(None, "/shop")
        self.h = h

    def event(self, name, **fields):
        given = {"hook_event_name": name, "cwd": self.cwd, **fields}
        for step in claude_code.steps_of(given, self.cwd):
            self.h.coding.record_step(self.id, **step)

    def fixes(self):
        return [fix.text for each in self.h.lessons.list() for fix in each.fixes if fix.successes]


@pytest.fixture
def agent(h):
    return Direct(h)


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("python serve.py", "API_PORT=80 python serve.py"),
        ("python serve.py", "python3 serve.py"),
        ("pytest", "uv run pytest -q"),
        ("pytest", ".venv/bin/python -m pytest"),
        ("npm install", "npm install --legacy-peer-deps"),
        ("./run.sh", "bash run.sh"),
    ],
)
def test_a_fix_may_lie_in_the_command_itself(agent, failed, passed):
    agent.fails(failed, PORT)
    agent.runs(passed)
    agent.fails(failed, PORT)
    assert agent.fixes() == [f"Run it as `{passed}`"]
    assert [each.avoid for each in agent.h.lessons.suggest(f"Exit code 1\n{PORT}")] == [False]


@pytest.mark.parametrize(
    ("again", "is_a_pass"),
    [
        ("pytest", True),
        ("cd /shop && timeout 60 pytest -x -q 2>&1 | tail -3", True),
        ("pytest tests/test_cart.py", True),
        ("pytest tests/test_cart.py::test_total", True),
        ("pytest tests/test_login.py", False),
        ("pytest --deselect tests/test_cart.py::test_total", False),
        ("pytest -k 'not total'", False),
        ("pytest --version", False),
        ("cd api && pytest", False),
        ("pytest &", False),
    ],
)
def test_only_a_run_of_what_failed_ends_a_failure(agent, again, is_a_pass):
    agent.runs("pytest 2>&1 | tail", TOTAL)
    agent.edits("cart.py")
    agent.runs(again, "3 passed, 0 failed")
    assert agent.fixes() == [EDIT] * is_a_pass


def test_an_error_is_the_same_behind_a_pipe_unless_it_was_killed(agent):
    agent.fails("make", "ConfigError: no port", status=2)
    agent.runs("make | tail", "ConfigError: no port")
    agent.fails("make", "ConfigError: no port", status=137)
    assert {each.error for each in agent.h.lessons.list()} == {
        "ConfigError: no port", "ConfigError: no port\nexit status 137",
    }  # fmt: skip


def test_a_command_that_goes_to_the_background_has_not_passed(agent):
    agent.fails("npm run build", "Error: out of memory")
    agent.edits("cart.py")
    agent.runs("npm run build", backgroundTaskId="b1")
    assert agent.fixes() == []
    agent.runs("npm run build")
    assert agent.fixes() == [EDIT]


def test_looking_waiting_and_prose_are_never_the_fix(agent):
    agent.fails("make check", "ConnectionRefusedError: port 5432")
    for command in (
        "sleep 5",
        "ls -la && cat a | grep b",
        "git add -A",
        "docker ps",
        "pytest a.py",
    ):
        agent.runs(command)
    agent.edits("README.md")
    agent.runs("sleep 2 && make check")
    assert agent.fixes() == []
    agent.fails(". env && make check", "ConnectionRefusedError: port 5432")
    agent.runs("docker compose up -d db; sleep 3; . env && make check")
    assert agent.fixes() == ["Ran `docker compose up -d db`"]


def test_installing_something_else_is_no_pass(agent):
    agent.fails("pip install psycopg2", "Error: pg_config executable not found")
    agent.edits("cart.py")
    agent.runs("pip install requests")
    assert agent.fixes() == []


def test_failures_that_teach_nothing_are_left_out(agent):
    agent.fails("grep -r 'a|b' src", "")
    agent.fails("ls nope", "ls: cannot access 'nope': No such file or directory")
    agent.runs("grep -r Error logs | head", "ValueError: old news")
    agent.event("PostToolUseFailure", tool_input={"command": "make"}, is_interrupt=True)
    agent.fails("make check", "")
    assert ["make check" in each.error for each in agent.h.lessons.list()] == [True]


def test_an_edit_keeps_no_secret(agent):
    agent.fails("make", PORT)
    agent.edits(".env", "A=1", "A=plain")
    agent.edits("conf.py", "x", 'password = "hunter2hunter2"')
    agent.runs("make")
    assert agent.fixes() == ['Edited .env; Edited conf.py: `x` to `password = "[REDACTED]"`']


def test_a_fix_for_a_similar_error_says_so_and_scores_lower(agent):
    agent.fails("make", "ModuleNotFoundError: No module named 'yaml'")
    agent.runs("pip install pyyaml && make")
    for name in ("yaml", "toml"):
        error = f"Exit code 1\nModuleNotFoundError: No module named '{name}'"
        assert ("similar error" in agent.h.coding.advise("s", error=error)) == (name == "toml")
    similar, same = (each.hits[0].score for each in agent.h.coding.injections("s"))
    assert similar < same


def test_subagents_are_kept_apart(daemon, tmp_path):
    parent = Played(daemon.home, repository(tmp_path / "shop"))
    builder, writer = parent.subagent("builder"), parent.subagent("writer")
    builder.fails("make", "ld: library not found")
    writer.edits("README.md")
    writer.edits("notes.txt")
    builder.edits("Makefile")
    builder.runs("make")
    assert ": Edited Makefile: `a` to `b`\n" in parent.fails("make", "ld: library not found")


@pytest.mark.parametrize("has_transcript", [True, False])
def test_codex_gives_no_exit_code(daemon, tmp_path, has_transcript):
    file = tmp_path / "rollout.jsonl"
    codex = Played(daemon.home, repository(tmp_path / "shop"), "codex", transcript_path=str(file))
    error = "the port is taken" if has_transcript else "ConfigError: no port"

    def ran(tool, command, output, status=0):
        if has_transcript:
            file.write_text(json.dumps({"payload": {"item": {"id": "c", "exit_code": status}}}))
        given = {"tool_input": {"command": command}, "tool_response": output}
        return codex.event("PostToolUse", tool_name=tool, tool_use_id="c", **given)

    ran("Bash", "sh check.sh", error, 3)
    ran("apply_patch", "*** Begin Patch\n*** Update File: port.conf\n-80\n+81\n*** End Patch", "")
    ran("Bash", "sh check.sh", "3 passed")
    assert "Edited port.conf: `80` to `81`" in ran("Bash", "sh check.sh", error, 3)
