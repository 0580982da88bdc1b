import json
import pkgutil
import subprocess
from datetime import datetime
from importlib import import_module

import click
import pytest
from prometheus_client.parser import text_string_to_metric_families

from hypnoctl import commands
from hypnoctl.main import EVERYDAY, GROUPS
from tests.support import BIN, run, texts


def test_a_memorys_life(ctl, h):
    id = json.loads(ctl("remember", "We", "run", "MySQL", "--tag", "db", "--json"))["id"]
    ctl("memories", "revise", id, "We run Postgres")
    assert "We run Postgres" in ctl("recall", "database", "--tag", "db", "--since", "1d")
    assert "keywords +" in ctl("recall", "postgres", "--explain")
    assert "We run Postgres" in ctl("context", "postgres")
    assert "MySQL" in ctl("memories", "history", id)
    ctl("cherish", id)
    assert "cherished" in ctl("forget", id, status=1)
    ctl("uncherish", id)
    ctl("forget", id)
    assert "forgotten" in ctl("memories", "list", "--hidden")
    ctl("memories", "restore", id)
    ctl("memories", "reinforce", id)
    assert "hypnoctl" in ctl("memories", "get", id)
    assert "--yes" in ctl("memories", "erase", id, status=1)
    ctl("memories", "erase", id, "--yes")
    assert h.status().total == 0


def test_common_options_work_before_and_after_the_command(ctl, fresh):
    other = fresh()
    ctl("-n", other.namespace, "remember", "one")
    ctl("remember", "two", "-n", other.namespace)
    before = json.loads(ctl("--json", "-n", other.namespace, "memories", "list"))
    assert before == json.loads(ctl("memories", "-n", other.namespace, "list", "--json"))
    assert [memory["text"] for memory in before] == ["two", "one"]
    reply = json.loads(ctl("recall", "two", "--json", "-n", other.namespace))
    assert (reply["hits"][0]["memory"]["text"], reply["degraded"]) == ("two", None)


def test_stored_text_cannot_act_on_the_terminal(ctl, h):
    text = "alarm \x1b[2J\x07\x9b\u202e [bold]x[/nope] :smile:"
    id = h.remember(text, metadata={"m": text}).id
    h.events.publish("note", text)
    for command in (["recall", "alarm"], ["memories", "get", id], ["events", "replay"]):
        for shown in (ctl(*command), ctl(*command, "--json")):
            assert not set(shown) & set("\x1b\x07\x9b\u202e")
            assert "[bold]x[/nope] :smile:" in shown
    assert json.loads(ctl("memories", "get", id, "--json"))["text"] == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_piped_text_reads_as_editors_save_it(ctl, h, encoding):
    ctl("remember", input="café\r\nopens\r\n".encode(encoding))
    assert texts(h.memories.list()) == ["café\nopens"]


def test_data_passes_through_pipes_unchanged(ctl):
    content = bytes(range(256))
    ctl("data", "put", "--id", "root", input=content)
    ctl("data", "put", "text", "--id", "leaf", "--parent", "root", "--ttl", "2w")
    assert ctl("data", "get", "root", text=False) == content
    assert [d["id"] for d in json.loads(ctl("data", "chain", "leaf", "--json"))] == ["root", "leaf"]
    assert "leaf" in ctl("data", "list", "--prefix", "le")
    ctl("data", "delete", "root")
    assert ctl("data", "count") == "1\n"
    assert "no datum" in ctl("data", "get", "root", status=1)


def test_status_and_namespaces(ctl, h):
    h.remember("x", "fact")
    assert "indexed" in ctl("wait")
    assert "1 fact" in ctl("status")
    assert h.namespace in ctl("namespaces", "list").splitlines()
    assert "no namespace" in ctl("namespaces", "erase", "typo", "--yes", status=1)
    ctl("namespaces", "erase", h.namespace, "--yes")
    assert json.loads(ctl("status", "--json"))["total"] == 0


def test_watch_prints_each_event_as_it_comes(ctl, daemon, h):
    command = [BIN / "hypnoctl", "watch", "--json", "--after", "0", "-n", h.namespace]
    with subprocess.Popen([*command, "--home", daemon.home], stdout=subprocess.PIPE) as watcher:
        try:
            ctl("events", "publish", "built", '{"n": 1}')
            assert json.loads(watcher.stdout.readline())["payload"] == {"n": 1}
        finally:
            watcher.kill()


def test_failures_exit_1_with_a_sentence(ctl, tmp_path):
    assert "Start one with" in ctl("status", "--home", tmp_path, status=1)
    assert "such as 90s" in ctl("remember", "x", "--ttl", "soon", status=1)
    assert "No such command" in ctl("remembr", status=1)
    assert b"UTF-8" in ctl("remember", input=b"caf\xc3\xa9 \xe9", status=1)


def test_init_names_the_project_for_every_worktree(tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
        subprocess.run(["git", *identity, *arguments], cwd=project, check=True, capture_output=True)

    project = tmp_path / "my shop"
    (project / "src").mkdir(parents=True)
    git("init")
    git("commit", "--allow-empty", "-m", "first")
    git("worktree", "add", tmp_path / "branch")
    assert run("hypnoctl", "init", cwd=project / "src").returncode == 0
    script = "import hypnod; print(hypnod.Client().namespace)"
    assert run("python", "-c", script, cwd=tmp_path / "branch").stdout.startswith("my shop-")
    assert "--force" in run("hypnoctl", "init", "other", cwd=project).stderr
    assert run("hypnoctl", "init", cwd=project).returncode == 0


def test_the_help_fits_one_screen_and_has_every_command_in_one_group(ctl):
    defined = {
        value
        for module in pkgutil.iter_modules(commands.__path__)
        for value in vars(import_module(f"{commands.__name__}.{module.name}")).values()
        if isinstance(value, click.Command)
    }
    nested = {inner for each in defined for inner in getattr(each, "commands", {}).values()}
    grouped = [*EVERYDAY, *" ".join(GROUPS.values()).split()]
    assert sorted(grouped) == sorted(each.name for each in defined - nested)
    shown = ctl("--help")
    assert set(grouped) <= set(shown.split())
    assert len(shown.splitlines()) <= 24
    assert max(map(len, shown.splitlines())) <= 80
    assert shown.index("remember") < shown.index("init")


def test_as_of_a_day_means_the_end_of_that_day(ctl, h):
    for city, at in (("Oslo", datetime(2024, 3, 1, 23, 59, 59)), ("Rome", datetime(2024, 3, 2))):
        h.remember(f"Ann lives in {city}", key="home", at=at)
        h.graph.relate("Ann", "lives_in", city, valid_from=at, exclusive=True)
    for command in (["recall", "Ann"], ["graph", "relations"], ["graph", "neighbours", "Ann"]):
        shown = ctl(*command, "--as-of", "2024-03-01")
        assert "Oslo" in shown and "Rome" not in shown
        assert "Oslo" not in ctl(*command, "--as-of", "2024-03-01T12:00")
    assert "lives_in" in ctl("graph", "path", "Ann", "Oslo", "--as-of", "2024-03-01")


def test_shell_completion():
    env = {"_HYPNOCTL_COMPLETE": "bash_complete", "COMP_WORDS": "hypnoctl rec", "COMP_CWORD": "1"}
    assert run("hypnoctl", env=env).stdout == "plain,recall\n"


def test_sleeping_and_undoing(ctl, h):
    h.remember_many([{"text": "One note."}, {"text": "one note"}])
    assert "never slept" in ctl("status")
    assert "Dry run completed: 1 merged" in ctl("consolidate", "--dry-run")
    id = json.loads(ctl("consolidate", "--json"))["id"]
    assert "it repeats" in ctl("sleep", "get", id)
    assert "Reversed 1 " in ctl("sleep", "undo", id)
    assert "undone" in ctl("sleep", "list")
    assert "not asleep" in ctl("wake")
    assert "last at" in ctl("status")


def test_review_walks_the_queue(ctl, h):
    pairs = [
        "Ann reports to Bob",
        "Bob reports to Ann",
        "Give the mare 15 ml",
        "Give the mare 50 ml",
    ]
    h.remember_many({"text": text} for text in pairs)
    h.consolidate()
    assert "2 to review" in ctl("status")
    shown = ctl("review", input="a\nr\n")
    assert all(text in shown for text in pairs)
    assert "Nothing to review" in ctl("review")
    (approved,) = json.loads(ctl("proposals", "list", "--status", "approved", "--json"))
    ctl("proposals", "revert", approved["id"])
    assert "revert by hypnoctl" in ctl("proposals", "get", approved["id"])


def test_notes_jobs_and_identity(ctl, h):
    ctl("notes", "add", "Ann likes tea", "--section", "People & Entities")
    ctl("notes", "replace", "Pets", "A cat", "A dog")
    ctl("notes", "remove", "A dog")
    assert "No note has" in ctl("notes", "remove", "tea", status=1)
    assert "## Pets\n\n- A cat\n" in ctl("notes", "show")
    assert "People & Entities" in ctl("notes", "list")
    assert "Ran prune" in ctl("jobs", "run", "prune")
    assert "1:00:00" in ctl("jobs", "list")
    assert "enabled" in ctl("jobs", "hooks")
    h.remember("Test before release", "pattern")
    assert "Test before release" in ctl("identity", "patterns")


def test_metrics(ctl, h):
    h.remember("Counted")
    assert "no job" in ctl("jobs", "run", "absent", status=1)
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(ctl("metrics"))
        for sample in family.samples
    }
    assert samples["hypnod_calls_total", "NOT_FOUND", "RunJob"] >= 1
    assert samples["hypnod_call_seconds_count", "Remember"] >= 1
    assert samples["hypnod_database_bytes",] > 0
    assert {("hypnod_wal_bytes",), ("hypnod_job_runs_total", "prune")} <= samples.keys()
