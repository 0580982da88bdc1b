"""Coding agents' transcripts and chat exports."""

import json
import os
import pty
import sqlite3
import subprocess
import tracemalloc
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from hypnoctl.importers.transcripts import chats
from hypnoctl.importers.transcripts.transcript import Reading
from hypnoctl.main import main
from hypnod._contract.frame import CLOSING, OPENING
from hypnod._runtime.project import Project
from tests.support import BIN, run

START = datetime(2021, 3, 1, 9, tzinfo=UTC)
ASKED, NARRATED = "Keep vouchers in Postgres, and make the café's check pass", "Let me look."
FOUND, ANSWERED = "The root cause is that port.conf was never created.", "It passes now."
KEPT = [("user", ASKED), ("assistant", FOUND), ("assistant", ANSWERED)]
RECALLED = f"{OPENING}- Deploys are on Fridays\n{CLOSING}"
HOMES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME")


def at(minute):
    return (START + timedelta(minutes=minute)).isoformat()


def write(path, lines, mode="w"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode) as file:
        file.writelines(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines)
    return path


def said(h, session="s"):
    return [(each.role, each.text) for each in h.sessions.open(session).messages()]


def claude_line(minute, role, content, **more):
    about = {"sessionId": "s", "uuid": f"u{minute}", "timestamp": at(minute), "gitBranch": "main"}
    return {"type": role, "message": {"content": content, "model": "m1"}, **about, **more}


def claude_code(home, folder):
    call = {"type": "tool_use", "name": "Bash"}
    lines = [
        {"type": "queue-operation", "sessionId": "s", "content": ASKED},
        claude_line(0, "user", f"<system-reminder>Be brief</system-reminder>{RECALLED}{ASKED}"),
        claude_line(1, "assistant", [{"type": "text", "text": NARRATED}]),
        claude_line(1, "assistant", [call]),
        claude_line(1, "user", [{"type": "tool_result", "content": "3 failed"}]),
        claude_line(2, "assistant", [{"type": "text", "text": FOUND}, call]),
        claude_line(3, "assistant", [{"type": "thinking", "thinking": "Hm"}]),
        claude_line(3, "assistant", [{"type": "text", "text": ANSWERED}]),
        claude_line(4, "user", "<task-notification>Done</task-notification>"),
        claude_line(4, "assistant", [call]),
        claude_line(5, "user", "A skill's instructions", isMeta=True),
        claude_line(5, "user", "<command-name>/model</command-name><command-args>x</command-args>"),
        claude_line(6, "user", "ok"),
        {"type": "ai-title", "aiTitle": "Vouchers", "sessionId": "s"},
    ]
    lines = [line | {"cwd": str(folder)} for line in lines]
    return write(home / ".claude/projects/-shop/s.jsonl", lines)


def codex(home, folder):
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"type": "output_text", "text": text}]}

    typed = {"type": "UserMessage", "content": [{"type": "text", "text": ASKED}]}
    lines = [
        (0, "session_meta", {"id": "s", "cwd": str(folder), "git": {"branch": "main"}}),
        (0, "response_item", message("developer", "Mind the sandbox")),
        (0, "response_item", message("user", "<skill>How to deploy</skill>")),
        (0, "turn_context", {"model": "m1"}),
        (0, "response_item", message("user", ASKED)),
        (0, "event_msg", {"type": "item_completed", "item": typed}),
        (1, "response_item", message("assistant", NARRATED)),
        (1, "response_item", {"type": "function_call"}),
        (1, "response_item", {"type": "function_call_output", "output": "3 failed"}),
        (2, "response_item", message("assistant", FOUND)),
        (2, "response_item", {"type": "custom_tool_call"}),
        (3, "response_item", message("assistant", ANSWERED)),
    ]
    write(home / ".codex/session_index.jsonl", [{"id": "s", "thread_name": "Vouchers"}])
    return write(
        home / ".codex/sessions/2021/03/01/rollout-s.jsonl",
        [{"timestamp": at(n), "type": kind, "payload": payload} for n, kind, payload in lines],
    )


def gemini_message(id, kind, text, **more):
    return {"id": f"{id}", "timestamp": at(id), "type": kind, "content": text, **more}


def gemini(home, folder):
    lines = [
        {"sessionId": "s", "projectHash": "0f"},
        gemini_message(0, "user", [{"text": f"<hook_context>x</hook_context>\n{ASKED}"}]),
        gemini_message(1, "gemini", NARRATED),
        gemini_message(1, "gemini", NARRATED, toolCalls=[{"result": "3 failed"}]),
        gemini_message(2, "gemini", FOUND, toolCalls=[{}]),
        gemini_message(3, "gemini", ANSWERED, model="m1"),
        gemini_message(4, "info", "Update available"),
        gemini_message(5, "user", "Now move them to Redis"),
        gemini_message(6, "gemini", "They are in Redis."),
        {"$rewindTo": "5"},
        {"$set": {"messages": [gemini_message(7, "user", "<state_snapshot>x</state_snapshot>")]}},
        {"$set": {"summary": "Vouchers"}},
    ]
    path = write(home / ".gemini/tmp/shop/chats/session-s.jsonl", lines)
    (path.parent.parent / ".project_root").write_text(str(folder))
    return path


def opencode(home, folder):
    path = write(home / ".local/share/opencode/opencode.db", [])
    tool = {"type": "tool", "state": {"output": "3 failed"}}
    messages = [
        ("user", ASKED, {"type": "text", "text": "A file's contents", "synthetic": True}),
        ("assistant", NARRATED, tool),
        ("assistant", FOUND, tool),
        ("assistant", ANSWERED, {"type": "reasoning", "text": "Hm"}),
    ]
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE session (id, parent_id, directory, title, time_created)")
        db.execute("CREATE TABLE message (id, session_id, time_created, data)")
        db.execute("CREATE TABLE part (id, message_id, data)")
        db.execute("INSERT INTO session VALUES ('s', NULL, ?, 'Vouchers', 0)", (str(folder),))
        for n, (role, text, other) in enumerate(messages):
            time, data = (START.timestamp() + 60 * n) * 1000, {"role": role, "modelID": "m1"}
            db.execute("INSERT INTO message VALUES (?, 's', ?, ?)", (n, time, json.dumps(data)))
            for id, part in enumerate(({"type": "text", "text": text}, other)):
                db.execute("INSERT INTO part VALUES (?, ?, ?)", (id, n, json.dumps(part)))
    return path


@pytest.fixture
def agents(daemon, tmp_path):
    """Runs `hypnoctl import --agents` with the test's folder as the home, and gives its table."""

    def call(*options):
        arguments = ["--home", str(daemon.home), "--json", "import", "--agents", *options]
        env = dict.fromkeys(HOMES) | {"HOME": str(tmp_path)}
        result = CliRunner().invoke(main, arguments, env=env, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)["projects"]

    return call


def repository(folder):
    (folder / ".git").mkdir(parents=True)
    return Project.of_agent(folder, remember=False).namespace


@pytest.mark.parametrize("agent", [claude_code, codex, gemini, opencode])
def test_a_transcript_gives_the_words_and_conclusions_once(agent, tmp_path, h, load_twice):
    assert load_twice(agent(tmp_path, tmp_path)) == {"messages": 3}
    assert said(h) == KEPT
    session = h.sessions.get("s")
    assert (session.status, session.title, session.model) == ("completed", "Vouchers", "m1")
    assert session.agent == agent.__name__.replace("_", "-")
    assert session.branch == ("main" if agent in (claude_code, codex) else "")
    times = [each.at for each in h.sessions.open("s").messages()]
    assert [each.isoformat() for each in times] == [at(0), at(2), at(3)]
    assert (session.started_at, session.ended_at) == (times[0], times[-1])


def test_all_agents_are_found_and_filed_by_project(tmp_path, h, agents):
    names = {}
    for agent in (claude_code, codex, gemini, opencode):
        names[agent] = repository(tmp_path / agent.__name__)
        agent(tmp_path, tmp_path / agent.__name__ / "removed" / "subfolder")
    planned = agents("--dry-run")
    assert not set(names.values()) & set(h.namespaces.list())
    assert agents() == planned and [each["messages"] for each in planned] == [3] * 4
    assert all(said(h.scoped(name)) == KEPT for name in names.values())
    assert [(each["messages"], each["already_there"]) for each in agents()] == [(0, 3)] * 4


def test_a_project_that_is_gone_mixes_with_no_other_and_is_not_filed_twice(start, tmp_path):
    daemon, name = start(), repository(tmp_path / "shop")
    env = dict.fromkeys(HOMES, "") | {"HOME": tmp_path, "HYPNOD_HOME": daemon.home}
    claude_code(tmp_path, tmp_path / "shop")
    path = codex(tmp_path, tmp_path / "gone")
    path.write_text(path.read_text().replace('"id": "s"', '"id": "t"'))
    assert "Imported 6 message(s) of 2" in run("hypnoctl", "import", "--agents", env=env).stdout
    (tmp_path / "shop").rename(tmp_path / "moved")
    assert "Imported 0 message(s)" in run("hypnoctl", "import", "--agents", env=env).stdout
    gone, kept = sorted(daemon.client().namespaces.list())
    assert kept == name and gone.startswith("gone-")


@pytest.mark.parametrize(("answer", "expected"), [(b"n\n", None), (b"y\n", "completed")])
def test_on_a_terminal_it_shows_and_asks(answer, expected, daemon, h, tmp_path):
    claude_code(tmp_path, tmp_path)
    env = dict.fromkeys(HOMES, "") | {"HOME": tmp_path, "HYPNOD_HOME": daemon.home}
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    result = subprocess.run(
        [BIN / "hypnoctl", "-n", h.namespace, "import", "--agents"],
        env=os.environ | {name: str(value) for name, value in env.items()},
        stdin=terminal,
        capture_output=True,
        text=True,
        timeout=60,
    )
    os.close(keyboard), os.close(terminal)
    assert str(tmp_path) in result.stdout and "Import 3 message(s)" in result.stderr
    assert getattr(h.sessions.get("s"), "status", None) == expected


def test_a_grown_transcript_adds_its_new_turns_even_if_they_repeat_old_ones(tmp_path, h, load):
    load(path := claude_code(tmp_path, tmp_path))
    write(path, [claude_line(7, "user", "Use Redis"), claude_line(8, "user", ASKED)], "a")
    load(path)
    assert said(h) == [*KEPT, ("user", "Use Redis"), ("user", ASKED)]
    assert h.sessions.get("s").ended_at.isoformat() == at(8)


@pytest.mark.parametrize("replies", [[FOUND, ANSWERED], [f"{NARRATED}\n{FOUND}\n{ANSWERED}"]])
def test_what_hooks_recorded_is_not_added_and_their_session_stays_open(replies, tmp_path, h, load):
    secret = "Connect with DB_PASS=x8Kq2vLm9ZpT please"
    path = write(claude_code(tmp_path, tmp_path), [claude_line(7, "user", secret)], "a")
    for step, text in [("prompt", ASKED), *(("reply", r) for r in replies), ("prompt", secret)]:
        h.coding.record_step("s", step, text)
    before = said(h)
    assert load(path)["sources"][0]["tables"]["messages"]["imported"] == 0
    assert said(h) == before
    write(path, [claude_line(8, "user", "And add a voucher test")], "a")
    load(path)
    assert len(said(h)) == len(before) + 1 and h.sessions.get("s").status == "active"


def test_secrets_are_redacted_and_what_was_erased_stays_erased(jsonl, h, load):
    secret = "Connect with DB_PASS=x8Kq2vLm9ZpT please"
    title = {"type": "custom-title", "customTitle": secret}
    load(path := jsonl(claude_line(0, "user", secret), title))
    assert "x8Kq2vLm9ZpT" not in f"{said(h)}{h.sessions.get('s')}" and len(said(h)) == 1
    h.sessions.delete("s")
    load(path)
    assert h.sessions.get("s") is None


def test_a_subagent_is_kept_apart_without_its_instructions(tmp_path, h, agents):
    apart = {"isSidechain": True, "agentId": "a1"}
    write(
        claude_code(tmp_path, tmp_path).parent / "s/subagents/agent-a1.jsonl",
        [claude_line(1, "user", "Find it", **apart), claude_line(2, "assistant", "None.", **apart)],
    )
    agents("-n", h.namespace)
    assert said(h) == KEPT and said(h, "s/a1") == [("assistant", "None.")]
    assert h.sessions.get("s/a1").parent == "s"


def test_commands_and_words_typed_in_mid_turn_are_kept_as_typed(jsonl, h, load):
    command = (
        "<command-message>fix</command-message><command-name>/fix</command-name>"
        "<command-args>the vouchers</command-args>"
    )
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Not in Redis"}
    load(
        jsonl(claude_line(0, "user", command), claude_line(1, "attachment", "", attachment=queued))
    )
    assert said(h) == [("user", "/fix the vouchers"), ("user", "Not in Redis")]


def test_old_sessions_outlast_the_pruning_that_follows(start, tmp_path):
    daemon = start({"sessions": {"prune_every": 1}})
    h = daemon.client("shop")
    path = claude_code(tmp_path, tmp_path)
    run("hypnoctl", "-n", "shop", "import", path, env={"HYPNOD_HOME": daemon.home})
    h.sessions.start("today").end()
    h.consolidate()
    assert h.sessions.get("s") and said(h) == KEPT


def test_claude_codes_notes_are_filed_and_an_edit_is_a_new_version(tmp_path, h, agents):
    project = h.scoped(repository(folder := tmp_path / "my.shop"))
    flat = "".join(each if each.isalnum() else "-" for each in str(folder))
    (notes := tmp_path / ".claude/projects" / flat / "memory").mkdir(parents=True)
    (notes / "MEMORY.md").write_text("- [Tests](tests.md) — how to run them\n- CI is slow\n")
    for tool in ("tox", "tox", "uv"):
        (notes / "tests.md").write_text(f"---\nname: Tests\n---\nUse {tool}.\n\n**Why:** speed\n")
        agents()
        texts = sorted(each.text for each in project.memories.list())
        assert texts == ["CI is slow", f"Use {tool}.\n\n**Why:** speed"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("agent", [claude_code, codex, gemini])
def test_a_transcript_reads_as_saved_and_with_a_torn_last_line(agent, encoding, tmp_path, h, load):
    path = agent(tmp_path, tmp_path)
    path.write_bytes(f'{path.read_text()}{{"text": "é'.replace("\n", "\r\n").encode(encoding)[:-1])
    load(path)
    assert said(h) == KEPT


def test_damage_is_reported_and_stops_nothing_else(jsonl, h, load):
    path = jsonl(
        "{oops",
        claude_line(0, "user", {"text": 5}, timestamp=[], cwd="\0"),
        claude_line(1, "user", ASKED, sessionId="x" * 600),
        claude_line(2, "user", "word " * 60_000),
    )
    (source,) = load(path, status=1)["sources"]
    assert [each["table"] for each in source["problems"]] == ["lines", "sessions"]
    assert "cut to its first" in source["adjusted"][0]["reason"] and len(said(h)) == 1


def test_an_older_gemini_chat_is_one_document(tmp_path, h, load):
    messages = [gemini_message(0, "user", ASKED), gemini_message(1, "gemini", ANSWERED)]
    chat = {"sessionId": "s", "projectHash": "0f", "messages": messages}
    (path := tmp_path / "chat.json").write_text(json.dumps(chat, indent=2))
    load(path)
    assert said(h) == [KEPT[0], KEPT[2]]


# Each is its parent, its role and its text. The first question was edited.
EDITED = {
    "1": ("0", "user", "Keep vouchers in Redis"),
    "2": ("1", "assistant", "Redis it is."),
    "3": ("0", "user", ASKED),
    "4": ("3", "assistant", ANSWERED),
}


def chatgpt(id="s", nodes=EDITED):
    mapping = {
        name: {
            "parent": parent,
            "message": {
                "author": {"role": role},
                "create_time": START.timestamp() + int(name),
                "content": {"content_type": "text", "parts": [f"{text}\ue200cite\ue202x\ue201"]},
            },
        }
        for name, (parent, role, text) in nodes.items()
    }
    mapping["0"] = {"parent": None, "message": None}
    return {"title": "Vouchers", "mapping": mapping, "current_node": "4", "id": id}


def claude(id="s"):
    messages = [
        {
            "uuid": name,
            "parent_message_uuid": parent,
            "sender": role.replace("user", "human"),
            "created_at": at(int(name)),
            "text": f"Hm {text}",
            "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": text}],
        }
        for name, (parent, role, text) in EDITED.items()
    ]
    return {"uuid": id, "name": "Vouchers", "chat_messages": messages}


@pytest.mark.parametrize("chat", [chatgpt, claude])
def test_a_chat_export_gives_only_the_live_branch(chat, tmp_path, h, load, load_twice):
    (path := tmp_path / "conversations.json").write_text(json.dumps([chat(), chat("t")])[:-40])
    assert "cut short in item 2" in load(path, status=1)["sources"][0]["error"]
    assert said(h) == [KEPT[0], KEPT[2]] and h.sessions.get("s").title == "Vouchers"
    path.write_text(json.dumps([chat(), chat("t")], indent=1))
    assert load_twice(path) == {"messages": {"already imported": 2}}
    assert said(h, "t") == said(h)


def test_a_chat_export_is_streamed(tmp_path):
    long = EDITED | {"4": ("3", "assistant", "word " * 10_000)}
    path = tmp_path / "conversations.json"
    path.write_text(json.dumps([chatgpt(f"{n}", long) for n in range(600)]))
    tracemalloc.start()
    try:
        count = sum(1 for _ in chats.read(Reading(path, None, pytest.fail, lambda share: None)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 600 and peak < path.stat().st_size / 4


@pytest.mark.parametrize("arguments", [[], [".", "--agents"]])
def test_it_needs_a_path_or_agents_but_not_both(arguments, ctl):
    assert "either a PATH or --agents" in ctl("import", *arguments, status=1)
