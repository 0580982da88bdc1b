"""Commands ask before they destroy, take a day as a whole, and notice an old daemon."""

import json
import os
import pty
import re
from datetime import datetime

import click
import pytest

import hypnod
from hypnoctl.main import main
from tests.support import run


def on_terminal(daemon, h, typed, *arguments):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, typed.encode())
        command = ["hypnoctl", "--home", daemon.home, "-n", h.namespace, *arguments]
        return run(*command, forked=True, terminal=os.ttyname(terminal))
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_every_command_that_destroys_asks_on_a_terminal(daemon, h):
    existing = {
        "memories": h.remember("so that the namespace exists").id,
        "lessons": h.lessons.record_failure("KeyError: 'port'").id,
        "sessions": h.sessions.start().id,
    }
    main.list_commands(None)
    destroying = [
        [group, name]
        + [existing.get(group, h.namespace)]
        * sum(isinstance(each, click.Argument) for each in command.params)
        for group, commands in main.commands.items()
        for name, command in getattr(commands, "commands", {}).items()
        if re.match("delete|erase|clear|unrelate", name)
    ]
    assert len(destroying) >= 11
    for arguments in destroying:
        result = on_terminal(daemon, h, "n\n", *arguments)
        assert (result.returncode, "[y/N]" in result.stderr) == (1, True), arguments


def test_only_a_yes_or_a_script_deletes(daemon, h, ctl):
    for id in ("refused", "agreed", "flag", "script"):
        h.data.put(b"x", id=id)
    on_terminal(daemon, h, "\n", "data", "delete", "refused")
    on_terminal(daemon, h, "y\n", "data", "delete", "agreed")
    on_terminal(daemon, h, "", "data", "delete", "flag", "--yes")
    ctl("data", "delete", "script")
    assert [datum.id for datum in h.data.list()] == ["refused"]


@pytest.mark.parametrize("command", ["recall parcel", "context parcel", "memories list"])
def test_since_and_until_one_day_give_that_day(ctl, h, command):
    times = {"eve": "09T23:59:59", "dawn": "10T00:00", "dusk": "10T23:59:59", "morrow": "11T00:00"}
    for word, time in times.items():
        h.remember(f"parcel {word}", at=datetime.fromisoformat(f"2026-03-{time}"))
    h.remember("parcel fresh")

    def found(since, until):
        printed = ctl(*command.split(), "--since", since, "--until", until, "--json")
        return set(re.findall(r"parcel (\w+)", printed))

    assert found("2026-03-10", "2026-03-10") == {"dawn", "dusk"}
    assert found("2026-03-10", "2026-03-10T12:00") == {"dawn"}
    assert found("today", "today") == {"fresh"}


@pytest.mark.parametrize(("version", "is_noticed"), [("99.0", True), ("0.0.1", False)])
def test_a_daemon_older_than_the_command_is_noticed(
    start, monkeypatch, capsys, version, is_noticed
):
    options = ["--home", str(start().home), "--json"]
    monkeypatch.setattr(hypnod, "__version__", version)
    main(["status", *options])
    assert ("Restart it" in str(json.loads(capsys.readouterr().out)["degraded"])) == is_noticed
    if is_noticed:
        with pytest.raises(SystemExit, match="1"):
            main(["doctor", *options])
        assert "Restart it" in capsys.readouterr().out


def test_metrics_use_no_label_that_prometheus_reserves(ctl):
    text = ctl("metrics")
    assert 'hypnod_job_runs_total{name="prune"}' in text
    assert not re.search(r"[{,](job|instance)=", text)
