"""What `hypnoctl setup` does to settings files. test_real_agents.py runs the agents on them."""

import json
import shlex
import subprocess
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypnoctl.setup import jsonc
from tests.hypnoctl.test_projects import git, repository
from tests.support import run

GEMINI = """// Mine.
{
\t"ui": {"theme": "a // b"}, /* dark */
\t"hooks": {
\t\t"AfterAgent": [
\t\t\t{"hooks": [{"type": "command", "command": "say done"}]} // Loud.
\t\t],
\t},
\t"mcpServers": {"other": {"env": {"KEY": "wombat"}}} // Last.
}
"""
CODEX = '# Mine.\nmodel = "x"  # Why not.\n\n[mcp_servers.other]\ncommand = "other"\n'


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A home folder of the test's own."""
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    return tmp_path / "user"


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "my shop")


@pytest.fixture
def hypnoctl(daemon, user, shop):
    def hypnoctl(words, cwd=shop, status=0, home=daemon.home):
        result = run("hypnoctl", *shlex.split(words), "--home", home, cwd=cwd)
        assert result.returncode == status, result.stdout + result.stderr
        return " ".join((result.stdout + result.stderr).split())

    return hypnoctl


def put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in files if file.name != "hypnod-namespace"}


def uncommitted(folder):
    return subprocess.check_output(["git", "status", "--porcelain"], cwd=folder, text=True)


@pytest.mark.parametrize("scope", ["", "--user"])
def test_setup_keeps_the_rest_and_remove_restores_every_byte(hypnoctl, user, shop, tmp_path, scope):
    gemini = put(user / ".gemini/settings.json", GEMINI.replace("\n", "\r\n").encode("utf-8-sig"))
    codex = put(tmp_path / "dotfiles/codex.toml", CODEX)
    (user / ".codex").mkdir()
    (user / ".codex/config.toml").symlink_to(codex)
    put(user / ".config/opencode/opencode.jsonc", '{\n  // Mine.\n  "model": "x",\n}\n')
    put(user / ".claude.json", '{\n  "projects": {\n    "/other": {}\n  }\n}')
    before = contents(tmp_path)
    assert "Would change" in hypnoctl(f"setup all {scope} --dry-run")
    assert contents(tmp_path) == before

    said = hypnoctl(f"setup all {scope}")
    assert said.count("A hook reaches the daemon") == 4
    assert all(part in said for part in ("+ mcp_servers.hypnod", "~ hooks.AfterAgent", "/hooks."))
    assert "wombat" not in said
    assert uncommitted(shop) == ""
    assert codex.read_text().startswith(CODEX)
    assert tomllib.loads(codex.read_text())["mcp_servers"]["hypnod"]["args"][0] == "mcp"
    assert all(comment in gemini.read_text() for comment in ("// Loud.", "/* dark */", "// Last."))
    assert "Nothing had to change" in hypnoctl(f"setup all {scope}")

    hypnoctl(f"setup all {scope} --remove")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("broken", ["{ not JSON", "[]", '{"hooks": 1}', '{"mcpServers": []}'])
def test_one_broken_file_stops_every_change(hypnoctl, user, tmp_path, broken):
    put(user / ".gemini/settings.json", broken)
    before = contents(tmp_path)
    assert "settings.json does not have the form" in hypnoctl("setup all", status=1)
    assert contents(tmp_path) == before


def test_what_the_last_release_wrote_moves_out_of_the_teams_files(hypnoctl, user, shop):
    theirs = {"type": "command", "command": "say"}
    old = {"type": "command", "command": "'/old venv/bin/hypnoctl' hook", "timeout": 10}
    hooks = {"Stop": [{"hooks": [theirs, old]}], "SessionEnd": [{"hooks": [old]}]}
    shared = put(shop / ".claude/settings.json", json.dumps({"hooks": hooks}))
    server = {"command": "/old/hypnoctl", "args": ["mcp", "--tools=all"], "env": {"A": "b"}}
    put(shop / ".mcp.json", json.dumps({"mcpServers": {"hypnod": server}}))
    assert "which is not there" in hypnoctl("doctor", status=1)

    hypnoctl("setup claude-code -n shop")
    assert json.loads(shared.read_text()) == {"hooks": {"Stop": [{"hooks": [theirs]}]}}
    assert not (shop / ".mcp.json").exists()
    moved = json.loads((user / ".claude.json").read_text())["projects"][str(shop)]["mcpServers"]
    assert (moved["hypnod"]["args"][-2:], moved["hypnod"]["env"]) == (
        ["--tools", "all"],
        {"A": "b"},
    )
    assert json.loads(hypnoctl("setup"))["mcpServers"]["hypnod"]["args"][-2:] == ["-n", "shop"]


def test_a_tracked_file_gets_no_personal_path(hypnoctl, user, shop):
    hypnoctl("setup cursor")
    assert (
        "-n" in json.loads((shop / ".cursor/mcp.json").read_text())["mcpServers"]["hypnod"]["args"]
    )
    assert uncommitted(shop) == ""
    hypnoctl("setup cursor --remove")
    put(shop / ".cursor/mcp.json", "{}")
    git(shop, "add", ".")
    assert "Pass --user" in hypnoctl("setup cursor", status=1)
    assert (shop / ".cursor/mcp.json").read_text() == "{}"

    hypnoctl("setup claude-desktop -n notes")
    (file,) = user.rglob("claude_desktop_config.json")
    assert json.loads(file.read_text())["mcpServers"]["hypnod"]["args"][-2:] == ["-n", "notes"]


def test_an_entry_in_the_users_settings_serves_only_its_projects(hypnoctl, user, shop, tmp_path):
    def tools_in(folder):
        entry = tomllib.loads((user / ".codex/config.toml").read_text())["mcp_servers"]["hypnod"]
        asked = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
        answer = run("hypnoctl", *entry["args"], input=asked, cwd=folder).stdout
        return bool(json.loads(answer)["result"]["tools"])

    other, tree = repository(tmp_path / "my shop 2"), tmp_path / "tree"
    git(shop, "worktree", "add", tree)
    hypnoctl("setup codex")
    assert [tools_in(each) for each in (shop, tree, other)] == [True, True, False]
    assert "only one home" in hypnoctl("setup codex", other, status=1, home=tmp_path / "second")
    hypnoctl("setup codex", other)
    hypnoctl("setup codex --remove", tree)
    assert [tools_in(each) for each in (shop, other)] == [False, True]
    hypnoctl("setup codex --user")
    assert tools_in(shop)
    assert "Add --user" in hypnoctl("setup codex --remove", status=1)


def test_setup_and_doctor_say_when_a_hook_cannot_work(hypnoctl, user, tmp_path):
    said = hypnoctl("setup claude-code", home=tmp_path / "none")
    assert said.count("does not reach") == 1
    assert "does not reach" in hypnoctl("doctor", status=1)
    assert "twice" in hypnoctl("setup claude-code --user", status=1)
    hypnoctl("setup claude-code")
    assert "A hook reaches the daemon" in hypnoctl("doctor")
    file = user / ".claude/settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"disableAllHooks": True}))
    assert "disableAllHooks" in hypnoctl("doctor", status=1)


WORDS = st.sampled_from(["a", "b", "//", '"/*', ",]", "é\\"])
VALUES = st.recursive(
    st.none() | WORDS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner)
)


@given(*[st.dictionaries(WORDS, VALUES)] * 2, st.sampled_from(["\n", " // c,\n", " /* ] */ "]))
def test_any_change_to_commented_json_can_be_made(old, new, line_end):
    text = "// Mine.\n" + json.dumps(old, indent=1).replace("\n", line_end)
    rewritten = jsonc.rewritten(text, new)
    assert (jsonc.loads(rewritten), rewritten[:8]) == (new, "// Mine.")
