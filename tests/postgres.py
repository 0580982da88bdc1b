"""A real PostgreSQL server on loopback, in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

PASSWORD = "quokka-s3cret"


def programs():
    """Their folder, or None. Debian keeps them off PATH."""
    found = shutil.which("pg_ctl") or max(
        Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None
    )
    return found and Path(found).parent


class Postgres:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="hypnod-pg-", dir="/tmp"))
        # It refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._databases = count()
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self._run(
            "initdb",
            "--no-sync",
            "-U",
            "team",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--no-locale",
        )
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments, check=True):
        # Not by Popen's `user`, which forks this process with gRPC's threads in it.
        as_user = ["setpriv", f"--reuid={self._user}"] if self._user else []
        command = [*as_user, programs() / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        # Only the process is ever killed, which loses nothing that it has written without a sync.
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", "log")

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "stop", "--mode=immediate", check=False)

    def url(self, database="postgres"):
        return f"postgresql://team:{PASSWORD}@127.0.0.1:{self._port}/{database}"

    def new_database(self):
        sql(self.url(), f"CREATE DATABASE test{(number := next(self._databases))}")
        return self.url(f"test{number}")


def sql(url, statement, *values):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else None
