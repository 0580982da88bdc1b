"""What programs can rely on, a line for each thing: Python names, commands and settings."""

import dataclasses
import inspect
import tempfile
from enum import Enum
from pathlib import Path
from typing import get_args

import click

import hypnod
from hypnoctl.main import main as hypnoctl
from hypnod._runtime.calls import Calls
from hypnod_daemon.main import main as daemon
from tests.support import built


def surface():
    with tempfile.TemporaryDirectory() as home:
        settings = [f"setting {key}" for key in built(Path(home)).config.defaults]
        with hypnod.Client("n", home=home) as h:
            python = list(_python(h))
    return sorted(
        {*python, *_command("hypnoctl", hypnoctl), *_command("hypnod", daemon), *settings}
    )


def _python(h):
    from hypnod.langgraph import HypnodStore
    from hypnod.openai_agents import HypnodSession

    yield from (f"hypnod.{name}" for name in hypnod.__all__)
    groups = {name: type(its) for name in _public(h) if isinstance(its := getattr(h, name), Calls)}
    classes = {"h": hypnod.Client, "Session": hypnod.Session, "Daemon": hypnod.testing.Daemon}
    for owner, cls in (classes | {f"h.{name}": cls for name, cls in groups.items()}).items():
        for name in _public(cls):
            yield from _callable(f"{owner}.{name}", getattr(cls, name))
    for cls in (hypnod.Client, hypnod.testing.Daemon, HypnodStore, HypnodSession):
        yield from _callable(cls.__name__, cls.__init__)
    modules = {inspect.getmodule(cls) for cls in (*groups.values(), hypnod.Session, hypnod.Memory)}
    for cls in {cls for module in modules for cls in vars(module).values() if inspect.isclass(cls)}:
        yield from _record(cls)


def _record(cls):
    if cls.__module__.startswith(("hypnod._runtime", "hypnod._contract.paths")):
        return
    if issubclass(cls, Enum):
        yield from (f"{cls.__name__}.{each.name} = {each.value!r}" for each in cls)
    elif dataclasses.is_dataclass(cls):
        yield from (f"{cls.__name__}.{name}" for name in _public(cls))
        for field in dataclasses.fields(cls):
            hint = inspect.get_annotations(cls, eval_str=True).get(field.name)
            yield from (
                line
                for inner in (hint, *get_args(hint))
                if inspect.isclass(inner)
                for line in _record(inner)
            )


def _public(thing):
    return [name for name in dir(thing) if not name.startswith("_")]


def _callable(name, function):
    yield name
    if inspect.isfunction(function):
        for place, each in enumerate(list(inspect.signature(function).parameters.values())[1:]):
            yield f"{name}({each.name})"
            if each.kind == each.POSITIONAL_OR_KEYWORD:
                yield f"{name}({each.name} at {place})"
            if each.default is not each.empty:
                yield f"{name}({each.name}={each.default!r})"


def _command(path, command):
    yield path
    for parameter in command.params:
        is_common = path != "hypnoctl" and parameter.name in ("namespace", "json", "home")
        if not is_common or path.startswith("hypnod"):
            yield from (f"{path} {word}" for word in (*parameter.opts, *parameter.secondary_opts))
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from _command(f"{path} {name}", command.commands[name])
