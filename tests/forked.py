"""Starts real processes from one that has imported everything, which takes a fifth of the time."""

import multiprocessing
import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from hypnod.testing import Daemon

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["__main__", "tests.preload"])


class Forked:
    """As much of `Popen` as `Daemon` uses."""

    def __init__(self, program, arguments, env, output, errors, cwd=None, source=os.devnull):
        given = program, arguments, env, output, errors, cwd or Path.cwd(), source
        self._process = CONTEXT.Process(target=_become, args=given, daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def wait(self, seconds):
        self._process.join(seconds)
        assert self.poll() is not None, "it did not end"
        return self.poll()


def _become(program, arguments, env, output, errors, cwd, source):
    from hypnoctl.launch import main as hypnoctl
    from hypnod_daemon.main import main as hypnod

    for descriptor, file in enumerate((source, output, errors)):
        os.dup2(os.open(file, os.O_RDWR | os.O_APPEND | os.O_NOCTTY), descriptor)
    sys.stdin = open(0)  # noqa: SIM115  # multiprocessing has closed the one there was.
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    if "HF_ENDPOINT" in env:
        _retry_downloads_at_once()
    sys.argv = [program, *arguments]
    {"hypnod": hypnod, "hypnoctl": hypnoctl}[program]()


def _retry_downloads_at_once():
    """The hub's library waits 23 seconds in all between its tries of a failing download."""
    from huggingface_hub.utils import _http

    _http.time = SimpleNamespace(**vars(time) | {"sleep": lambda seconds: None})


def can_fork(env):
    """Other variables may be read as a process starts or imports."""
    return all(
        name.startswith(("HYPNOD_", "HF_")) or name.lower().endswith("_proxy") for name in env
    )


class ForkedDaemon(Daemon):
    def _spawn(self, arguments, env, log):
        if not can_fork(self.env):
            return super()._spawn(arguments, env, log)
        return Forked("hypnod", arguments, env, log, log)
