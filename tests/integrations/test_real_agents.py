"""The real CLIs, set up as a user would. What a model saw is read from the mock's log."""

import json
import re
from itertools import pairwise

import pytest

from hypnoctl.setup import claude_code
from tests.hypnoctl.test_projects import git, repository
from tests.support import BIN, ROOT, eventually, texts

from .mock_models import MockModel
from .real_agents import AGENTS, ClaudeCode

DECISION = "We decided to keep the vouchers in Postgres, not in Redis."
PROMPT = f"{DECISION} Now make the check pass."
CAUSE = "The root cause is that the port is read from a missing file."
REPORT = "The check passes. Still to do: voucher_redemptions"
# Of the server's instructions, this is all that Codex shows before a model searches for tools.
SERVER_IS_THERE = "Memory that outlasts this conversation"
CHECK = "test -f port.conf || { echo 'ConfigError: no port is set' >&2; exit 3; }; echo 3 passed"


@pytest.fixture
def shop(tmp_path):
    folder = repository(tmp_path / "shop")
    (folder / "tests").mkdir()
    (folder / "tests/check.sh").write_text(CHECK)
    git(folder, "add", ".")
    git(folder, "commit", "-m", "second")
    git(folder, "worktree", "add", tmp_path / "tree")
    return folder


@pytest.fixture
def launch(tmp_path):
    def launch(kind):
        if not kind.installed():
            pytest.skip(f"{kind.name} is not installed; scripts/agents.sh installs it")
        return kind(tmp_path / "user", model)

    with MockModel() as model:
        yield launch


def decide_and_fix(agent, folder, *first_turns):
    return agent.run(
        folder,
        PROMPT,
        *first_turns,
        agent.shell("sh check.sh", saying="Let me run it first."),
        agent.create(folder / "port.conf", "port=80\n"),
        agent.shell("sh check.sh", saying=CAUSE),
        REPORT,
    )


def assert_both_reach(agent, folder):
    before, after = agent.run(
        folder, "Where do we keep the vouchers?", agent.shell("sh check.sh"), "In Postgres."
    )
    assert DECISION in before
    assert "port.conf" not in before
    assert re.search(r"Fixed this error before \(1 of 1 times\): \w+ tests/port.conf", after)


def recorded(h):
    sessions = [h.sessions.open(each.id) for each in h.sessions.list()]
    return [each.text for one in sessions for each in one.messages()]


@pytest.mark.parametrize("kind", AGENTS, ids=lambda kind: kind.name)
def test_a_decision_and_a_fix_reach_the_next_run(launch, daemon, shop, tmp_path, kind):
    agent = launch(kind)
    h = daemon.client(agent.set_up(daemon.home, shop))
    seen = decide_and_fix(agent, shop / "tests", agent.remember("The logo is a wombat"))
    assert SERVER_IS_THERE in seen[0]
    assert texts(h.memories.list(kinds=["note"])) == ["The logo is a wombat"]
    eventually(lambda: REPORT in recorded(h))
    assert recorded(h) == [PROMPT, CAUSE, REPORT]
    assert [bool(each.model) for each in h.sessions.list()] == [True]
    assert_both_reach(agent, tmp_path / "tree/tests")


@pytest.mark.parametrize("kind", AGENTS, ids=lambda kind: kind.name)
def test_another_project_is_left_alone(launch, daemon, shop, tmp_path, kind):
    agent = launch(kind)
    agent.set_up(daemon.home, shop)
    (seen,) = agent.run(blog := repository(tmp_path / "blog"), DECISION, "Noted.")
    assert SERVER_IS_THERE not in seen
    assert not (blog / ".git/hypnod-namespace").exists()
    assert not any(word in agent.printed.lower() for word in ("fail", "error", "issue"))


def test_they_cross_from_one_agent_to_another(launch, daemon, shop, tmp_path):
    one, other = next(pairwise(kind for kind in AGENTS if kind.installed()), AGENTS[:2])
    one, other = launch(one), launch(other)
    for agent in (one, other):
        agent.set_up(daemon.home, tmp_path, "--user")
    decide_and_fix(one, shop / "tests")
    assert_both_reach(other, tmp_path / "tree/tests")


def test_the_plugin_works_and_nothing_is_recorded_twice(launch, daemon, shop, tmp_path):
    agent = launch(ClaudeCode)
    agent.env |= {"PATH": f"{BIN}:{agent.env['PATH']}", "HYPNOD_HOME": str(daemon.home)}
    for folder in (ROOT, ROOT / "plugins/claude-code"):
        assert "Validation passed\n" in agent.cli("plugin", "validate", folder, cwd=shop)
    agent.cli("plugin", "marketplace", "add", ROOT, cwd=shop)
    agent.cli("plugin", "install", "hypnod@hypnod", cwd=shop)
    assert "suggest_fix" in decide_and_fix(agent, shop / "tests")[0]
    assert_both_reach(agent, tmp_path / "tree/tests")

    h = daemon.client(agent.set_up(daemon.home, shop))
    agent.set_up(daemon.home, shop, "--user")
    (seen,) = agent.run(shop / "tests", "Gift cards expire after two years.", "Noted.")
    assert "mcp__hypnod__recall" in seen
    assert "mcp__plugin_hypnod" not in seen
    assert len(eventually(lambda: [each for each in recorded(h) if "Gift" in each])) == 1


def test_the_plugin_has_the_hooks_that_setup_writes():
    groups = claude_code.hook_groups(["hypnoctl", "hook", "--plugin"], "plugin:hypnod:hypnod")
    shipped = json.loads((ROOT / "plugins/claude-code/hooks/hooks.json").read_text())
    assert shipped["hooks"] == {event: [group] for event, group in groups.items()}
