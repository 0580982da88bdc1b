"""What the hooks record of a session, and what the next one is told."""

import json
import subprocess
import sys

import pytest

from hypnoctl.agents import gemini, opencode
from hypnoctl.agents.connection import locations
from hypnoctl.agents.words import typed_in
from hypnod._contract.paths import Paths
from hypnod._runtime.project import Project
from tests.integrations.hooks import Played, repository
from tests.support import eventually, files_holding, run


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


@pytest.fixture
def play(daemon, shop):
    return lambda folder=shop: Played(daemon.home, folder)


def talk(h, session, *turns, branch="main"):
    for number, text in enumerate(turns):
        h.coding.record_step(session, "reply" if number % 2 else "prompt", text, branch=branch)
    h.coding.record_step(session, "end")


def briefing(h, session="next", branch="main"):
    h.coding.record_step(session, "start", branch=branch)
    return h.coding.advise(session)


def test_a_session_anywhere_in_the_repository_is_told_where_the_last_stopped(daemon, play, shop):
    first = play()
    first.says("Migrate the voucher tables")
    first.replies("Vouchers are migrated. Still to do: voucher_redemptions", model="m-1")
    first.ends()
    (shop / "tests").mkdir()
    told = play(shop / "tests").start()
    assert "Migrate the voucher tables" in told
    assert "- Still open: voucher_redemptions\n" in told
    session = daemon.client(Project.of_agent(shop).namespace).sessions.get(first.id)
    assert (session.title, session.branch, session.model) == (
        "Migrate the voucher tables", "main", "m-1",
    )  # fmt: skip
    assert (
        first.id
        in run("hypnoctl", "--home", daemon.home, "--json", "sessions", "list", cwd=shop).stdout
    )


def test_a_repository_keeps_its_namespace_in_worktrees_and_with_a_new_remote(shop, tmp_path):
    def git(*words):
        who = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        return subprocess.check_output(["git", *who, *words], cwd=shop, text=True)

    project = Project.of_agent(shop)
    git("commit", "--allow-empty", "-m", "Start")
    git("remote", "add", "origin", "git@example.com:acme/shop.git")
    git("worktree", "add", tmp_path / "other")
    assert Project.of_agent(tmp_path / "other") == project
    assert project != Project.of_agent(repository(tmp_path / "elsewhere/shop"))
    assert git("status", "--porcelain") == ""
    (shop / ".hypnod.toml").write_text('namespace = "named"')
    assert Project.of_agent(tmp_path / "other") == Project("named", ("personal",))


def test_finished_items_and_other_branches_stay_out(h):
    steps = "Done.\n\nNext steps:\n1. Backfill the ledger\n2. Document the refund endpoint"
    talk(h, "a", "Build refunds", steps)
    talk(h, "b", "Do the backfill", "The ledger backfill is done. I haven't run the linter yet.")
    talk(h, "c", "Try dark mode", "TODO: the icons", branch="dark")
    still_open = [line for line in briefing(h).splitlines() if "Still open" in line]
    assert still_open == [
        "- Still open: Document the refund endpoint",
        "- Still open: I haven't run the linter yet.",
    ]


def test_a_question_in_between_does_not_move_where_the_work_stopped(h):
    talk(h, "a", "Can you build refunds?", "Refunds work for cards.")
    talk(h, "b", "Where did we stop?", "At refunds.")
    talk(h, "c", "What animal is on the logo?", "A wombat.")
    talk(h, "routine", "run the tests", "All pass.")
    assert "Its last report: Refunds work for cards." in briefing(h)
    talk(h, "d", "Pick up where we stopped", "Refunds work for vouchers too.")
    assert "earlier work.\n- Its last report: Refunds work for vouchers" in briefing(h, "later")


@pytest.mark.parametrize("prompt", ["Continue where we left off", "Where did we leave off?"])
def test_asking_to_go_on_brings_the_briefing(h, prompt):
    talk(h, "a", "Build refunds", "Refunds work for cards.")
    h.coding.record_step("next", "prompt", prompt, branch="main")
    told = h.coding.advise("next", prompt)
    assert "Its last report: Refunds work for cards." in told
    assert prompt not in told


def test_a_prompt_is_not_handed_back_as_the_change_to_an_old_memory(h):
    talk(h, "a", "We use Redis for the job queue.", "Done.")
    h.coding.record_step("next", "prompt", prompt := "Use Postgres for the job queue instead.")
    h.admin.wait_indexed()
    told = h.coding.advise("next", prompt)
    assert "We use Redis" in told
    assert prompt not in told


@pytest.mark.parametrize(
    ("rest", "is_recalled"),
    [("Add the voucher table.", False), ("That cost us the whole voucher table once.", True)],
)
def test_a_message_is_recalled_only_if_it_adds_to_the_briefing(h, rest, is_recalled):
    talk(h, "a", f"We decided to keep the vouchers in Postgres. {rest}", "Done.")
    talk(h, "b", "Fix the footer", "Done.")
    assert "vouchers in Postgres" in briefing(h)
    h.admin.wait_indexed()
    assert (rest in h.coding.advise("next", "Is the voucher table in Postgres?")) == is_recalled


def test_a_prompt_does_not_repeat_a_fact_of_the_briefing(h):
    h.remember("The logo is a wombat")
    h.admin.wait_indexed()
    assert "wombat" in briefing(h)
    assert h.coding.advise("next", "What animal is on the logo?") == ""
    assert "wombat" in h.coding.advise("other", "What animal is on the logo?")


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("Let's use Redis for the job queue.", "Actually, use Postgres for the queue instead."),
        ("We decided to keep sessions in Redis.", "Change of plan: store sessions in Postgres."),
        ("We use Redis for caching.", "Drop Redis, we're going with Postgres for everything."),
    ],
)
def test_a_reversed_decision_stays_out_without_waiting_for_sleep(h, first, then):
    talk(h, "a", f"Set up the worker. {first} Use Ruff for linting.", "Done.")
    talk(h, "b", f"Look at the deploy. {then}", "Done.")
    talk(h, "c", "Fix the footer", "Done.")
    told = briefing(h)
    assert "Postgres" in told
    assert "Ruff for linting" in told
    assert first not in told


def test_a_reversed_decision_is_marked_when_a_prompt_brings_it_up(h):
    talk(h, "a", "Let's use Redis for the job queue.", "Done.")
    talk(h, "b", "Use Postgres for the job queue instead.", "Done.")
    briefing(h)
    h.admin.wait_indexed()
    old, new = h.coding.advise("other", "Does the job queue run on Redis?").splitlines()[2:4]
    assert "(earlier, since changed) Let's use Redis" in old
    assert "] Use Postgres" in new


def test_a_personal_rule_goes_with_every_project_until_it_is_erased(start, shop, tmp_path):
    fresh = start()
    said = Played(fresh.home, shop)
    said.says("The build is slow. In all my repos use uv, never pip.")
    blog = repository(tmp_path / "blog")
    told = Played(fresh.home, blog).start()
    assert "In all my repos use uv, never pip." in told
    assert "slow" not in told
    fresh.client(Project.of_agent(shop).namespace).sessions.delete(said.id)
    eventually(lambda: not files_holding(fresh.home, "never pip"))
    assert Played(fresh.home, blog).start() == ""


def test_after_a_compaction_its_summary_is_kept_and_the_briefing_comes_again(daemon, play, shop):
    h, session = daemon.client(Project.of_agent(shop).namespace), play()
    h.remember("Never force-push", kind="convention")
    assert "force-push" in session.start()
    assert session.start("resume") == ""
    session.event("PostCompact", compact_summary="<summary>The parser is half done.</summary>")
    assert "force-push" in session.start("compact")
    assert [m.text for m in h.sessions.open(session.id).messages()] == ["The parser is half done."]


def test_conclusions_from_the_middle_of_a_turn_are_kept_once(daemon, play, shop, tmp_path):
    cause = "The root cause is that the cache key ignores the locale."
    said = [("assistant", "An old turn's cause was found, because of this."), ("user", "Why?")]
    said += [("assistant", text) for text in ("Let me look at the code first.", cause, "Fixed.")]
    lines = [{"type": who, "message": {"content": [{"text": text}]}} for who, text in said]
    (file := tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, lines)) + '\n{"user"')
    session = play()
    for _ in range(2):
        session.replies("Fixed.", transcript_path=str(file))
    h = daemon.client(Project.of_agent(shop).namespace)
    assert [each.text for each in h.sessions.open(session.id).messages()] == [cause, "Fixed."]


def test_the_other_agents_turns_are_parted_the_same_way(tmp_path):
    said = ["Let me look first.", "The root cause is that the key ignores the locale.", "Fixed."]
    lines = [{"type": "user", "content": [{"text": "Why?"}]}]
    for id, text in enumerate(said[:2]):  # The last is not written yet.
        lines += [{"id": str(id), "type": "gemini", "content": text, "model": "m-1"}] * 2
        lines += [{"type": "user", "content": [{"functionResponse": {}}]}]
    (file := tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, lines)))
    event = {"prompt_response": "\n".join(said), "transcript_path": str(file)}
    steps = gemini.steps_of(event | {"hook_event_name": "AfterAgent"}, "/")
    assert [(each["text"], each["model"]) for each in steps] == [(s, "m-1") for s in said[1:]]
    steps = opencode.steps_of({"hook_event_name": "Stop", "messages": said}, "/")
    assert [each["text"] for each in steps] == said[1:]


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ("<task-notification>\n<status>done</status>\n</task-notification>", ""),
        ("<system-reminder>Be brief.</system-reminder>\nFix the cart", "Fix the cart"),
        ("<hook_context>- a memory</hook_context>\n\nFix the cart", "Fix the cart"),
        ("What is a <system-reminder> tag?", "What is a <system-reminder> tag?"),
        ('"Fix the \\"cart\\" page"', 'Fix the "cart" page'),
        ('"cart" or "basket"', '"cart" or "basket"'),
        ("ok, go ahead!", ""),
        ("/compact", ""),
        ("ok, use Redis", "ok, use Redis"),
    ],
)
def test_only_what_was_typed_is_the_users(prompt, typed):
    assert typed_in(prompt) == typed


@pytest.mark.parametrize(
    "env", [{}, {"XDG_DATA_HOME": "/x"}, {"HYPNOD_HOME": "~/h"}, {"HYPNOD_SOCKET": "/s/a.b"}]
)
def test_a_hook_looks_where_the_daemon_listens(monkeypatch, env):
    for name in ("XDG_DATA_HOME", "HYPNOD_HOME", "HYPNOD_SOCKET"):
        monkeypatch.setenv(name, env.get(name, ""))
    for home in (None, "/given"):
        paths = Paths.resolve(home)
        assert locations(home) == (str(paths.home), str(paths.hook_socket))


def test_a_prompts_hook_imports_nothing_heavy(daemon, play):
    (session := play()).start()
    event = {"session_id": session.id, "cwd": str(session.cwd), "prompt": "Fix the cart"}
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "hypnoctl", "hook", "--home", daemon.home],
        input=json.dumps(event | {"hook_event_name": "UserPromptSubmit"}),
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "hypnoctl.agents.hook" in imported
    assert not imported & {"hypnod", "grpc", "click"}
