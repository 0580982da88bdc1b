"""Projects get namespaces of their own, and only storing something creates one."""

import json
import subprocess

import grpc
import pytest

from tests.robustness.test_every_rpc import answer, methods
from tests.support import run


def git(folder, *arguments):
    identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def repository(folder, remote=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "first")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def named(folder, *command):
    result = run("hypnoctl", *command or ["init"], "--json", cwd=folder)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["namespace"]


@pytest.mark.parametrize("command", [("init",), ("setup", "claude-code")])
def test_folders_of_one_name_get_namespaces_of_their_own(tmp_path, command):
    plain = [tmp_path / owner / "backend" for owner in ("a", "b")]
    for folder in plain:
        folder.mkdir(parents=True)
    folders = [
        *plain,
        repository(tmp_path / "c/backend"),
        repository(tmp_path / "d/backend"),
        repository(tmp_path / "e/backend", "git@example.com:acme/backend.git"),
        repository(tmp_path / "f/backend", "git@example.com:globex/backend.git"),
        repository(tmp_path / "g/backend", "git@example.org:acme/backend.git"),
    ]
    names = {named(folder, *command) for folder in folders}
    assert len(names) == len(folders)
    assert all(name.startswith("backend-") for name in names)


def test_clones_agree_however_they_were_made(tmp_path):
    remotes = [
        "git@example.com:acme/backend.git",
        "https://ann:hunter2@example.com/Acme/backend/",
        "ssh://git@example.com:2222/acme/backend.git",
    ]
    clones = [repository(tmp_path / str(n), remote) for n, remote in enumerate(remotes)]
    git(tmp_path, "clone", "0", "second-hand")
    assert len({named(folder) for folder in (tmp_path / "second-hand", *clones)}) == 1

    source = repository(tmp_path / "local")
    git(tmp_path, "clone", source.as_uri(), "copy")
    assert named(tmp_path / "copy") == named(source)


def test_bare_repositories_in_one_folder_do_not_mix(tmp_path):
    for name in ("shop", "blog"):
        git(tmp_path, "clone", "--bare", repository(tmp_path / name), f"bare/{name}.git")
        for tree in ("one", "two"):
            git(tmp_path / f"bare/{name}.git", "worktree", "add", tmp_path / f"{name}-{tree}")
    assert named(tmp_path / "shop-one") == named(tmp_path / "shop-two")
    assert named(tmp_path / "shop-one") != named(tmp_path / "blog-one")


def test_a_project_keeps_the_namespace_that_it_has(tmp_path):
    (tmp_path / ".hypnod.toml").write_text('namespace = "backend"')
    for command in ("init", "setup claude-code", "init --force --also personal"):
        assert named(tmp_path, *command.split()) == "backend"


def test_consolidating_a_mistyped_namespace_says_so(start):
    daemon = start()
    result = run("hypnoctl", "--home", daemon.home, "-n", "shpo", "consolidate")
    assert "no namespace 'shpo'" in result.stderr
    assert list(daemon.client().namespaces.list()) == []


def test_no_call_that_reads_or_maintains_creates_a_namespace(start):
    daemon = start()
    h = daemon.client()
    jobs = json.loads(run("hypnoctl", "--home", daemon.home, "jobs", "list", "--json").stdout)
    with grpc.insecure_channel(f"unix://{daemon.socket}") as channel:
        for method in methods(channel):
            fields = method.input_type.fields_by_name
            if "namespace" not in fields:
                continue
            texts = {
                name: '{"a": 1}' if name.endswith("_json") else "billing"
                for name, field in fields.items()
                if field.type == field.TYPE_STRING
                and field.default_value == ""
                and name not in ("request_id", "page_token", "time_zone", "tier", "kind")
            }
            tries = [{}, texts, *({name: text} for name, text in texts.items())]
            if method.name == "RunJob":
                tries = [{"name": job["name"]} for job in jobs]
            for given in tries:
                answer(channel, method, given | {"namespace": method.name})
    stores = ("Add", "Put", "Record", "Remember", "Register", "Start", "Update", "Post", "Publish")
    stores += ("MakePlan", "ScoreText")  # Each keeps its result.
    assert [name for name in h.namespaces.list() if not name.startswith(stores)] == []
