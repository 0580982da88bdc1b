"""A real daemon in a temporary home, for the tests of programs that use hypnod."""

from __future__ import annotations

import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

import tomli_w

from hypnod._api.client import AsyncClient, Client
from hypnod._contract.errors import FailedPrecondition, InvalidArgument, Unavailable
from hypnod._contract.namespaces import DEFAULT_NAMESPACE
from hypnod._contract.paths import PathLike, Paths

_TIMEOUT_SECONDS = 60


class Daemon:
    """A daemon process that `with` starts, and removes with its files afterwards.

    Args:
        config: The tables of config.toml, such as ``{"model": {"name": "none"}}``. They are
            written at each start, so a test may change `config` in between.
        home: A folder to use, and keep, instead of a temporary one.
        env: Further environment variables for the daemon.
        test_clock: Whether `advance` can move the daemon's time.
    """

    def __init__(
        self,
        config: Mapping[str, Any] | None = None,
        *,
        home: PathLike | None = None,
        env: Mapping[str, str] | None = None,
        test_clock: bool = True,
    ) -> None:
        # Not TMPDIR, which on macOS is too long a path for a socket.
        self._scratch = Path(tempfile.mkdtemp(prefix="hypnod-", dir="/tmp"))
        self._paths = Paths.resolve(home or self._scratch / "home")
        self._log = self._scratch / "log"
        self._test_clock = test_clock
        self._process: subprocess.Popen[bytes] | None = None
        self._clients: list[Client] = []
        self.config = dict(config or {})
        self.env = dict(env or {})
        self.home = self._paths.home
        self.socket = self._paths.socket

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        """Whether the daemon's process is alive."""
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int | None:
        """The id of the process that was started last, or None before the first start."""
        return self._process.pid if self._process else None

    @property
    def log(self) -> str:
        """Everything that the daemon has logged so far."""
        return self._log.read_text(errors="replace")

    def client(self, namespace: str = DEFAULT_NAMESPACE, **options: Any) -> Client:
        """Return a `Client` for this daemon, which is closed with it."""
        client = Client(namespace, home=self.home, **options)
        self._clients.append(client)
        return client

    def async_client(self, namespace: str = DEFAULT_NAMESPACE, **options: Any) -> AsyncClient:
        """Return an `AsyncClient` for this daemon, which the caller must close."""
        return AsyncClient(namespace, home=self.home, **options)

    def start(self, *, wait: bool = True) -> None:
        """Start the daemon, or start it again, and `wait` until it answers."""
        if self.running:
            return
        if not importlib.util.find_spec("hypnod_daemon"):
            raise FailedPrecondition(
                "hypnod.testing runs a real daemon, and hypnod-client has none. Install the full "
                "hypnod distribution in this environment.",
                "NO_DAEMON",
            )
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.config or self._process:
            self._paths.config.write_text(tomli_w.dumps(_plain(self.config)), encoding="utf-8")
        arguments = ["--home", str(self.home), *(["--test-clock"] if self._test_clock else [])]
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("HYPNOD_", "NOTIFY_SOCKET", "WATCHDOG_"))
        }
        self._log.touch()
        self._process = self._spawn(arguments, inherited | self.env, self._log)
        if wait:
            self._wait_until_serving()

    def _spawn(
        self, arguments: list[str], env: dict[str, str], log: Path
    ) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", "hypnod_daemon", *arguments]
        with log.open("ab") as out:
            return subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=out, stderr=out, env=env
            )

    def _wait_until_serving(self) -> None:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while self.running and time.monotonic() < deadline:
            with Client(DEFAULT_NAMESPACE, home=self.home, timeout=2, connect_timeout=0) as probe:
                try:
                    probe.admin.ping()
                    return
                except Unavailable:
                    time.sleep(0.02)
        self.kill()
        raise Unavailable(f"The daemon did not start:\n{self.log[-4000:]}", "NO_DAEMON")

    def stop(self) -> int | None:
        """Stop the daemon cleanly, and return its exit status."""
        return self._end(signal.SIGTERM)

    def kill(self) -> None:
        """End the daemon at once, as a crash would."""
        self._end(signal.SIGKILL)

    def restart(self) -> None:
        """Stop the daemon cleanly, and start it again on the same home."""
        self.stop()
        self.start()

    def _end(self, how: signal.Signals) -> int | None:
        if self._process is None:
            return None
        self._process.send_signal(how)
        return self._process.wait(_TIMEOUT_SECONDS)

    def advance(self, by: timedelta) -> None:
        """Move the daemon's time on, whether it is running or not."""
        if not self._test_clock:
            raise FailedPrecondition("This daemon has no test clock.", "NO_TEST_CLOCK")
        if self.running:
            with Client(DEFAULT_NAMESPACE, home=self.home, timeout=600) as client:
                client.admin.advance_clock(by)
        else:
            file = self._paths.test_clock
            offset = int(file.read_text()) if file.exists() else 0
            file.write_text(str(offset + by // timedelta(microseconds=1)))

    def close(self) -> None:
        """Close the clients, stop the daemon, and remove its temporary files."""
        for client in self._clients:
            client.close()
        try:
            self.stop()
        finally:
            self.kill()
            shutil.rmtree(self._scratch, ignore_errors=True)


def _plain(setting: Any) -> Any:
    """Return a setting, or a table of them, with its paths as strings, which TOML can hold."""
    if setting is None:
        raise InvalidArgument("TOML has no None; leave the setting out.", "BAD_CONFIG")
    if isinstance(setting, Mapping):
        return {key: _plain(value) for key, value in setting.items()}
    if isinstance(setting, list | tuple):
        return list(map(_plain, setting))
    return os.fspath(setting) if isinstance(setting, os.PathLike) else setting
