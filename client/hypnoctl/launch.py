"""Where `hypnoctl` starts. A hook runs at each step of an agent, so it goes around click."""

from __future__ import annotations

import sys

from hypnoctl.agents import scope

_TAKE_A_VALUE = {"-n": "namespace", "--namespace": "namespace", "--home": "home"}


def main() -> None:
    words, only, options = [], [], {}
    arguments = iter(sys.argv[1:])
    for argument in arguments:
        name, has_value, value = argument.partition("=")
        if name in _TAKE_A_VALUE:
            options[_TAKE_A_VALUE[name]] = value if has_value else next(arguments, "")
        elif name == "--only":
            only.append(value if has_value else next(arguments, ""))
        elif argument not in ("--json", "--plugin"):
            words.append(argument)
    is_plugin = "--plugin" in sys.argv
    if words[:1] == ["hook"] and not {"-h", "--help", "--check"} & set(words):
        from hypnoctl.agents import hook

        agent = next((each for each in words if each in hook.AGENTS), hook.AGENTS[0])
        hook.run(agent, **options, is_wanted=scope.applies(only, is_plugin))
    if words[:1] == ["mcp"]:
        from hypnoctl.mcp import command

        command.run(words[1:], **options, is_wanted=scope.applies(only, is_plugin))
    from hypnoctl.main import main as commands

    commands(prog_name="hypnoctl")
