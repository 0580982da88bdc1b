"""Makes sure that one daemon owns a home and its socket."""

from __future__ import annotations

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.paths import diagnose
from hypnod_daemon.engine.store import reserve


@contextmanager
def own_home(home: Path) -> Iterator[None]:
    """Hold the home's lock. The kernel drops it with the process, so a stale file means nothing."""
    with _open_lock(home) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise FailedPrecondition(
                f"Another hypnod (pid {lock.read().strip() or 'unknown'}) owns {home}. Stop it, "
                "or set HYPNOD_HOME to another folder.",
                "HOME_IN_USE",
            ) from None
        reserve.release(home)  # The disk may have no other room to start in.
        lock.truncate(0)
        with suppress(OSError):  # The pid only improves a message.
            os.write(lock.fileno(), f"{os.getpid()}\n".encode())
        yield


def _open_lock(home: Path) -> TextIO:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = home.stat().st_mode
        if mode & stat.S_ISVTX:
            raise FailedPrecondition(
                f"{home} is shared with other users. Set HYPNOD_HOME to a folder inside it.",
                "HOME_UNUSABLE",
            )
        if mode & 0o077:
            home.chmod(mode & 0o700)  # This mode is the only access control there is.
        return (home / "hypnod.lock").open("a+")
    except OSError as error:
        raise FailedPrecondition(
            f"Cannot use {home} as hypnod's home: {error.strerror}. Make it writable, or set "
            "HYPNOD_HOME to another folder.",
            "HOME_UNUSABLE",
        ) from error


def claim_socket(socket: Path) -> None:
    """grpcio would take a live socket from its owner without a word, so look first."""
    try:
        socket.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if socket.exists() and not socket.is_socket():
            problem = "something else has that name"
        elif diagnose(socket) is None:
            problem = "another program is listening there"
        else:
            socket.unlink(missing_ok=True)
            return
    except OSError as error:
        problem = str(error.strerror).lower()
    raise FailedPrecondition(
        f"Cannot listen at {socket}: {problem}. Set HYPNOD_SOCKET to another path.",
        "SOCKET_UNUSABLE",
    )
