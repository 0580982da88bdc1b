"""Where hypnod's files are, for client and daemon alike."""

from __future__ import annotations

import os
import socket
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hypnod._contract.errors import InvalidArgument

SOCKET_PATH_BYTES = 103 if sys.platform == "darwin" else 107

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Paths:
    home: Path
    socket: Path

    @classmethod
    def resolve(cls, home: PathLike | None = None, socket: PathLike | None = None) -> Paths:
        """Arguments beat the environment, so naming a home also sets HYPNOD_SOCKET aside."""
        if home:
            home_path = Path(home).expanduser().absolute()
            socket_path = None
        else:
            home_path = _from_environment("HYPNOD_HOME") or _platform_home()
            socket_path = _from_environment("HYPNOD_SOCKET")
        if socket:
            socket_path = Path(socket).expanduser().absolute()
        return cls(home_path, socket_path or home_path / "run" / "hypnod.sock")

    @property
    def database(self) -> Path:
        return self.home / "hypnod.db"

    @property
    def hook_socket(self) -> Path:
        """Where the daemon answers hooks, which cannot afford to import gRPC."""
        return self.socket.with_name(self.socket.name.removesuffix(".sock") + ".hook")

    @property
    def direct_socket(self) -> Path:
        """Where the daemon answers the Python client's single calls, without gRPC."""
        return self.socket.with_name(self.socket.name + ".direct")

    @property
    def config(self) -> Path:
        return self.home / "config.toml"

    @property
    def backups(self) -> Path:
        return self.home / "backups"

    @property
    def reports(self) -> Path:
        return self.home / "reports"

    @property
    def spool(self) -> Path:
        return self.home / "spool"

    @property
    def test_clock(self) -> Path:
        return self.home / "test-clock"

    def socket_address(self) -> str:
        """The socket as gRPC names it."""
        from urllib.parse import quote

        path = os.fsencode(self.socket)
        if len(path) > SOCKET_PATH_BYTES:
            raise InvalidArgument(
                f"The socket path {self.socket} has {len(path)} bytes, and this system allows "
                f"{SOCKET_PATH_BYTES}. Set HYPNOD_SOCKET to a shorter one.",
                "SOCKET_PATH_TOO_LONG",
            )
        return "unix://" + quote(path)


def _from_environment(name: str) -> Path | None:
    value = os.environ.get(name)
    if not value:
        return None
    path = Path(value).expanduser()
    if not path.is_absolute():
        raise InvalidArgument(
            f"{name} is {value!r}, which would name another place in each working directory. "
            "Set it to an absolute path.",
            "RELATIVE_PATH",
        )
    return path


def _platform_home() -> Path:
    import platformdirs

    return platformdirs.user_data_path("hypnod")


def read_toml(file: Path) -> dict[str, Any]:
    import tomllib

    from hypnod._contract.decoding import decode

    try:
        return tomllib.loads(decode(file.read_bytes()))
    except (OSError, ValueError) as error:
        raise InvalidArgument(f"Cannot read {file}: {error}.", "BAD_CONFIG") from error


def diagnose(path: Path) -> str | None:
    """Why nothing answers on a socket, or None if something does."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except BlockingIOError:
            pass  # Its accept queue is full, so it is there.
        except FileNotFoundError:
            return "there is no such socket"
        except ConnectionRefusedError:
            return "the daemon that made it has gone"
        except PermissionError:
            return "it belongs to another user"
        except OSError as error:
            return str(error.strerror).lower()
    return None
