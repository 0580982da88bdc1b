"""Runs the examples in the docs, and checks that the docs cover what there is."""

import os
import re
import shutil
import subprocess
import tomllib

import pytest

from hypnoctl.main import main

from .support import BIN, DEFAULT_MODEL, ROOT, built, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- ([\w ]+) -->\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def examples(page, language, marked=""):
    """A comment above a block, such as "not run", sets it apart."""
    found = BLOCK.findall(page.read_text())
    return [code for mark, named, code in found if (named, mark) == (language, marked)]


def shell(script, daemon):
    env = {"HYPNOD_HOME": str(daemon.home), "PATH": f"{BIN}:{os.environ['PATH']}"}
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env=os.environ | env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.usefixtures("daemon")  # It has downloaded the model.
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples(page, "python") + examples(page, "sh")],
    ids=lambda page: page.name,
)
def test_the_examples_run(start, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Some write files.
    daemon = start(DEFAULT_MODEL)
    result = run(
        "python", "-c", "\n".join(examples(page, "python")), env={"HYPNOD_HOME": daemon.home}
    )
    assert result.returncode == 0, result.stderr
    shell("\n".join(code for code in examples(page, "sh") if "grpcurl" not in code), daemon)


@pytest.mark.skipif(
    not shutil.which("grpcurl"), reason="grpcurl is not on PATH; .ci/run installs it"
)
def test_the_readmes_grpcurl_commands(daemon):
    (script,) = (code for code in examples(PAGES[0], "sh") if "grpcurl" in code)
    printed = shell(script, daemon)
    assert "\nhypnod.v1.MemoryService\n" in printed
    assert "rpc Recall (" in printed
    assert '"excerpt": "Orders are kept in Postgres"' in printed
    assert '"status": "SERVING"' in printed


def configured(home):
    engine = built(home)
    engine.config.refuse_unknown()
    return engine.config


def test_every_setting_is_documented_with_its_default(tmp_path):
    page = (ROOT / "docs" / "configuration.md").read_text()
    documented = dict(re.findall(r"^\| `(\w+\.[\w.]+)` \| `?(.*?)`? \|", page, re.MULTILINE))
    defaults = configured(tmp_path).defaults
    for key in [key for key in defaults if key.startswith("kinds.")]:
        del defaults[key]
        assert all(f"`{part}`" in page for part in key.split(".")[1:])
    defaults["postgres.namespaces"] = list(defaults["postgres.namespaces"])
    assert defaults == {
        key: None if shown == "unset" else tomllib.loads(f"x = {shown}")["x"]
        for key, shown in documented.items()
    }


def test_the_example_settings_are_valid(tmp_path):
    for example in examples(ROOT / "docs" / "configuration.md", "toml"):
        (tmp_path / "config.toml").write_text(example)
        assert configured(tmp_path)


def test_every_command_is_documented():
    page = (ROOT / "docs" / "operations.md").read_text()
    assert len(main.list_commands(None)) > 30
    for name, command in main.commands.items():
        assert all(f"`{each}`" in page for each in (name, *getattr(command, "commands", ()))), name


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.usefixtures("daemon")
def test_the_demo():
    result = run("python", ROOT / "examples" / "demo.py")
    assert "make revert  (from operator)" in result.stdout, result.stderr
    assert "All 9 memories" in result.stdout


@pytest.mark.usefixtures("daemon")
def test_weeks_of_chat_become_a_profile():
    result = run("python", ROOT / "examples" / "chat_to_profile.py")
    profile = result.stdout.partition("The profile")[2]
    assert all(word in profile for word in ("nurse", "Lisbon", "peanuts", "baking")), result.stderr
    assert not any(word in profile for word in ("Berlin", "pasta", "van"))


def test_every_type_of_record_is_documented(tmp_path):
    page = (ROOT / "docs" / "export.md").read_text()
    assert [name for name in built(tmp_path).records.types if f"`{name}`" not in page] == []
