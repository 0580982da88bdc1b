"""Runs each command of the knowledge and session groups once, for people and as JSON."""

import json
import shlex

import pytest
from click.testing import CliRunner

from hypnoctl.main import main

# `$` is the id that the last line ending in `>` printed. After `=`, a part of the output.
SCRIPTS = {
    "graph": """
        add Ann --type person --alias Annie --description 'Plays the cello'
        relate Annie works_at Acme --from 2020-01-01 --exclusive = Ann -works_at-> Acme
        relations Ann --history = 2020-01-01
        get annie = cello
        list --type person = Ann
        search musician = Ann
        neighbours Acme = Ann
        path Acme Ann = works_at
        memories Ann = No memory
        dreams = No dreams
    """,
    "learning": """
        record deploy '{"slow": true}' --reward 1 --episode e = 0.100
        choose deploy fast '{"slow": true}' --best = slow
        values = deploy
        experiences --episode e = deploy
        tables = 30%
        replay = 32
    """,
    "patterns": """
        add Bisect first --domain debugging >
        use $ = 1 of 1
        get $ = debugging
        list = Bisect first
    """,
    "planner": """
        add-action build --then '{"built": true}'
        actions = build
        plan '{"built": true}' >
        report $ --failed-step 0 = build succeeds 90%
        plans = build
    """,
    "agents": "register --type tester --can sql\nlist --can sql = active",
    "hints": "post a/b cold --ttl 5m\nlist a/ = cold",
    "sessions": """
        start --branch b --model m --domain d >
        update $ --error 'KeyError: 1' 'add it' --decision cents --pending later
        /observations add $ Stale 'The cache is old' --fact ttl
        /observations search cache = Stale
        /branches promote $ = Folded into b
        /branches update b --feature Pay
        /branches get b = later
        /branches list = Pay
        end $ --tests-passing --compliance 80
        get $ = Fix: add it
        list = completed
        messages $ = No messages
        /analytics models = 80.00
        /analytics recommend d = m (10% sure)
        /analytics health = overall
        /evolution run = sessions
        /evolution rules = No rules
        /evolution draft rule Tabs Use tabs >
        /proposals get $ = .hypnod/rules/tabs.md
        /insights = Tabs
    """,
    "permanent": "decision Cents --reasoning drift\nmistake Oops --fix undo\nconvention Tabs",
    "workflows": "start Pay >\nadvance $ --notes read = plan\nget $ = read\nlist = Pay",
    "style": """
        add synergy --hint 'Say how.' >
        audit --model m Such synergy = 1:6: "synergy" Say how.
        score Such synergy = pass
        stats = synergy
        false-positive $ = 0.85
        list = delve
    """,
}


@pytest.mark.parametrize("group", SCRIPTS)
def test_a_group_of_commands(daemon, h, group):
    def invoke(namespace, words):
        result = CliRunner().invoke(main, ["--home", str(daemon.home), "-n", namespace, *words])
        assert result.exit_code == 0, (words, result.output)
        return result.stdout

    ids = {}
    for line in SCRIPTS[group].strip().splitlines():
        command, _, expected = line.strip().partition(" = ")
        command = command[1:] if command.startswith("/") else f"{group} {command}"
        for mode, flags in (("people", []), ("json", ["--json"])):
            words = shlex.split(command.removesuffix(">").replace("$", ids.get(mode, "")))
            printed = invoke(f"{h.namespace}-{mode}", [*words, *flags])
            value = json.loads(printed) if flags else None
            assert flags or expected in printed, line
            if command.endswith(">"):
                ids[mode] = value["id"] if flags else max(printed.split(), key=len)
