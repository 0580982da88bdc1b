"""Helpers that several test modules use."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import apsw
import grpc

from hypnod._contract.paths import Paths
from hypnod._contract.wire import route

from .forked import Forked, can_fork

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent

NO_MODEL = {"model": {"name": "none"}}
DEFAULT_MODEL = {"model": {}}


def built(home):
    """An engine with every subject wired in, which has opened no file."""
    from hypnod_daemon import app

    return app.build(Paths.resolve(home))


def texts(found):
    return [getattr(each, "memory", each).text for each in found]


def besides_facts(report):
    """A cycle's counts, for a test of another step whose texts happen to state something."""
    return {action: n for action, n in report.counts.items() if not action.startswith("fact ")}


def run(program, *arguments, env=None, forked=None, **options):
    """Run one of the installed commands, and capture its output.

    It is forked, which is quicker, if `env` and `options` allow that. `forked` overrules this.
    """
    env = {name: str(value) for name, value in (env or {}).items()}
    options.setdefault("text", not isinstance(options.get("input"), bytes))
    if forked is None:
        is_plain = can_fork(env) and options.keys() <= {"cwd", "input", "text"}
        forked = program.startswith("hypno") and is_plain
    if forked:
        return _run_forked(program, list(map(str, arguments)), os.environ | env, **options)
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    return subprocess.run(
        [BIN / program, *map(str, arguments)],
        capture_output=True,
        timeout=120,
        env=os.environ | env,
        **options,
    )


def _run_forked(program, arguments, env, text, cwd=None, input=b"", terminal=None):
    with TemporaryDirectory() as folder:
        source, *outputs = (Path(folder, name) for name in ("in", "out", "err"))
        source.write_bytes(input.encode() if isinstance(input, str) else input)
        for file in outputs:
            file.touch()
        status = Forked(program, arguments, env, *outputs, cwd, terminal or source).wait(120)
        printed = (file.read_bytes().decode() if text else file.read_bytes() for file in outputs)
        return subprocess.CompletedProcess(arguments, status, *printed)


def eventually(condition, seconds=60):
    """For what another process does in its own time. The limit only keeps a failure finite."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def files_holding(folder, marker):
    needle = marker.lower().encode()
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "reserve")
    return sorted(path.name for path in files if needle in _content(path).lower())


def _content(path):
    with suppress(FileNotFoundError):  # The daemon may be at work.
        return path.read_bytes()
    return b""


def query(daemon, sql, *values):
    """Read the daemon's file as another tool would."""
    path = str(daemon.home / "hypnod.db")
    with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as connection:
        connection.set_busy_timeout(5000)
        return connection.execute(sql, values).fetchall()


@contextmanager
def raw_channel(daemon):
    """Gives `send(request, raw=None)`, which does none of the client's checks or retries."""
    with grpc.insecure_channel(f"unix://{daemon.socket}") as channel:

        def send(request, raw=None):
            path, reply_type, _ = route(type(request))
            method = channel.unary_unary(path, response_deserializer=reply_type.FromString)
            return method(request.SerializeToString() if raw is None else raw, timeout=30)

        yield send


def live(daemon, h, days):
    """Let active days pass in a namespace, without using any of its memories."""
    for _ in range(days):
        daemon.advance(timedelta(days=1))
        h.recall("anything", until=datetime(1970, 1, 2))
    daemon.advance(timedelta(minutes=6))


def let_pass(daemon, days):
    """Move the clock on so that the daemon believes it. A jump deletes nothing for a week."""
    for step in (days - 7, *[1] * 7):
        daemon.advance(timedelta(days=step))


def exported(h):
    return [json.loads(line) for page in h.transfer.export() for line in page.lines.splitlines()]


def everything(h):
    """All that a client can see of a namespace's memories and pending proposals."""
    memories = sorted([*h.memories.list(), *h.memories.list(hidden=True)], key=lambda m: m.id)
    histories = [list(h.memories.history(memory.id)) for memory in memories]
    return memories, histories, list(h.proposals.list())
