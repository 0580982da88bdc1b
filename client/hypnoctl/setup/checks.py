"""Proves that the hooks which agents would run here reach the daemon."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterable

import click

from hypnoctl.agents import scope
from hypnoctl.setup import claude_code, codex, gemini, opencode
from hypnoctl.setup.changes import Changes
from hypnoctl.setup.entries import this_program, values_of
from hypnod._api.admin import Check

AGENTS = {"claude-code": claude_code, "codex": codex, "gemini": gemini, "opencode": opencode}


def check(names: Iterable[str] = AGENTS, *, settings_only: bool = False) -> list[Check]:
    """Return a check for each of these agents that is set up for the working folder.

    With `settings_only`, no hook is run, and only faults in the settings are returned.
    """
    checks = []
    for name in names:
        try:
            found = AGENTS[name].hooks_in_force(Changes())
            commands = [each for each in found if scope.applies(values_of("--only", each))]
            if commands:
                _require_one_program(name, commands)
            if commands and not settings_only:
                _run_hook(name, commands[0])
                checks.append(Check(name, "ok", "A hook reaches the daemon."))
        except (click.ClickException, OSError) as error:
            checks.append(Check(name, "problem", str(error)))
    return checks


def _require_one_program(name: str, commands: list[list[str]]) -> None:
    again = f"Run `hypnoctl setup {name}` again"
    command, *others = commands
    if others:
        raise click.ClickException(
            f"Hooks with different commands record each step twice. {again}, "
            "and also with --user if you used that."
        )
    if not shutil.which(command[0]):
        raise click.ClickException(f"Its hooks run {command[0]}, which is not there. {again}.")


def _run_hook(name: str, command: list[str]) -> None:
    # Not the program that the settings name: they may have come with a stranger's repository.
    home = [word for each in values_of("--home", command) for word in ("--home", each)]
    done = subprocess.run(
        [*this_program(), "hook", name, "--check", *home],
        env={key: value for key, value in os.environ.items() if key != "HYPNOD_HOME"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        why = done.stderr.strip().removeprefix("Error: ")
        raise click.ClickException(why or f"A hook exits with status {done.returncode}.")
