"""What `inspect`, `mock`, type checkers and `help` see of the client."""

import ast
import asyncio
import inspect
import re
import typing
from collections.abc import AsyncIterator, Iterator
from unittest import mock

import pytest

import hypnod
from hypnod._api.later import Spooled
from hypnod._runtime.calls import Calls
from tests.support import ROOT, run

# The methods that talk to no daemon, and so are never awaited.
LOCAL = {"scoped", "sessions.open"}


def public(owner):
    return {name: getattr(owner, name) for name in dir(owner) if not name.startswith("_")}


def methods(client):
    """Every public method of a client, its groups and a session, by its path."""
    groups = {f"{name}.": its for name, its in public(client).items() if isinstance(its, Calls)}
    owners = {"": client, "session.": client.sessions.open("s"), **groups}
    return {
        prefix + name: member
        for prefix, owner in owners.items()
        for name, member in public(owner).items()
        if inspect.ismethod(member)
    }


@pytest.fixture
def blocking(tmp_path):
    return hypnod.Client("n", home=tmp_path)


@pytest.fixture
def awaiting(tmp_path):
    return hypnod.AsyncClient("n", home=tmp_path)


def test_each_async_call_is_the_async_def_of_the_blocking_one(blocking, awaiting):
    plain, twins = methods(blocking), methods(awaiting)
    assert plain.keys() == twins.keys() and len(plain) > 150
    for path in plain.keys() - LOCAL:
        method, twin = plain[path], twins[path]
        assert not inspect.iscoroutinefunction(method), path
        assert inspect.signature(method).parameters == inspect.signature(twin).parameters, path
        result, async_result = (typing.get_type_hints(each)["return"] for each in (method, twin))
        if typing.get_origin(result) is Iterator:
            assert inspect.isasyncgenfunction(twin), path
            assert async_result == AsyncIterator[typing.get_args(result)], path
        else:
            assert inspect.iscoroutinefunction(twin) and async_result == result, path


def test_signatures_show_true_arguments_and_results(blocking, awaiting):
    for path, method in (*methods(blocking).items(), *methods(awaiting).items()):
        assert not re.search(r"Steps|Feed|\*\w", str(inspect.signature(method))), path
    assert inspect.signature(awaiting.remember, eval_str=True).return_annotation is hypnod.Memory
    assert typing.get_type_hints(blocking.status)["return"] is hypnod.Status
    assert typing.get_type_hints(blocking.later.put)["return"] is Spooled


def test_later_takes_the_arguments_of_the_direct_calls(blocking):
    direct = {
        "remember": "remember",
        "put": "data.put",
        "add_message": "session.add_message",
        "record_failure": "lessons.record_failure",
        "record_success": "lessons.record_success",
        "record_experience": "learning.record",
        "record_step": "coding.record_step",
    }
    calls = methods(blocking)
    for name, method in public(blocking.later).items():
        spooled = list(inspect.signature(method).parameters.values())
        expected = list(inspect.signature(calls[direct[name]]).parameters.values())
        assert (spooled[1:] if name == "add_message" else spooled) == expected, name


@pytest.mark.parametrize("spec", ["class", "instance"])
def test_an_autospec_of_the_async_client_can_be_awaited(spec, awaiting):
    fake = (
        mock.create_autospec(hypnod.AsyncClient)()
        if spec == "class"
        else mock.create_autospec(awaiting)
    )
    fake.data.exists.return_value = True
    fake.memories.list.return_value.__aiter__.return_value = ["one"]

    async def use():
        await fake.remember("text", key="k")
        await fake.later.put("x", id="d")
        return await fake.data.exists("d"), [each async for each in fake.memories.list()]

    assert asyncio.run(use()) == (True, ["one"])
    fake.remember.assert_awaited_once_with("text", key="k")
    with pytest.raises(TypeError):
        fake.data.exists(name="d")
    assert not hasattr(fake.data, "no_such_call")


def test_an_autospec_of_the_blocking_client_checks_arguments():
    fake = mock.create_autospec(hypnod.Client, instance=True)
    assert not inspect.isawaitable(fake.branches.merge("b"))
    with pytest.raises(TypeError):
        fake.branches.merge()


def test_a_group_can_be_patched_and_stays_with_its_namespace(blocking):
    with mock.patch.object(blocking.data, "exists", return_value=True):
        assert blocking.data.exists("d")
    assert blocking.scoped("other").data._scope.project.namespace == "other"
    assert blocking.data._scope.project.namespace == "n"


@pytest.mark.parametrize("arguments", [{}, {"name": "b", "page_size": 1}])
def test_a_call_without_a_body_refuses_wrong_arguments(blocking, arguments):
    with pytest.raises(TypeError, match="merge"):
        blocking.branches.merge(**arguments)


PROGRAM = """
from collections.abc import AsyncGenerator, Generator
from typing import assert_type

import hypnod

def blocking(h: hypnod.Client) -> None:
    assert_type(h.remember("text"), hypnod.Memory)
    assert_type(h.lessons.get("id"), hypnod.Lesson | None)
    assert_type(h.lessons.list(), Generator[hypnod.Lesson, None, None])
    assert_type(h.later.put("x").request_id, str)
    with h.sessions.start() as session:
        assert_type(session.add_message("user"), str)
    h.later.remember(txt="x")  # type: ignore[call-arg]
    h.forget(1)  # type: ignore[arg-type]

async def awaiting(h: hypnod.AsyncClient) -> None:
    assert_type(await h.status(), hypnod.Status)
    assert_type(await h.lessons.get("id"), hypnod.Lesson | None)
    assert_type(h.lessons.list(), AsyncGenerator[hypnod.Lesson, None])
    assert_type((await h.later.put("x")).request_id, str)
    async with await h.sessions.start() as session:
        assert_type(await session.add_message("user"), str)
"""


def test_mypy_sees_true_arguments_and_results():
    checked = run(
        "python",
        "-m",
        "mypy",
        "--config-file=",
        "--strict",
        "--follow-imports=silent",
        "-c",
        PROGRAM,
        cwd=ROOT / "client",
    )
    assert checked.returncode == 0, checked.stdout


def test_every_public_class_and_call_has_a_docstring_that_stands_alone():
    package = ROOT / "client/hypnod"
    files = [*package.glob("_api/*.py"), package / "testing.py", package / "lenses.py"]
    nodes = [node for file in files for node in ast.parse(file.read_text()).body]
    classes = [node for node in nodes if isinstance(node, ast.ClassDef) and node.name[0] != "_"]
    named = [(cls.name, cls) for cls in classes] + [
        (f"{cls.name}.{node.name}", node)
        for cls in classes
        for node in cls.body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name[0] != "_"
    ]
    # Fewer words make a fragment, such as "Newest first.", that needs the code beside it.
    assert [name for name, node in named if len((ast.get_docstring(node) or "").split()) < 5] == []


def test_help_shows_the_docstrings(blocking, awaiting):
    for path, method in (*methods(blocking).items(), *methods(awaiting).items()):
        assert method.__doc__, path
