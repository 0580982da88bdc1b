"""A real PostgreSQL server on loopback, in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from tests.support import eventually

PASSWORD = "quokka-s3cret"


def programs():
    """Their folder, or None. Debian keeps them off PATH."""
    found = shutil.which("pg_ctl") or max(
        Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None
    )
    return found and Path(found).parent


def pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


class Postgres:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="hypnod-pg-", dir="/tmp"))
        # It refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        # Not by Popen's `user`, which forks this process with gRPC's threads in it.
        self._as_user = ["setpriv", f"--reuid={self._user}"] if self._user else []
        self._databases = count()
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)
        self._port = _free_port()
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
        command = [*self._as_user, programs() / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        # Only the process is ever killed, which loses nothing that it has written without a sync.
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync=off -c log_line_prefix=%d:"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", "log")

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "stop", "--mode=immediate", check=False)

    def url(self, database="postgres"):
        return f"postgresql://team:{PASSWORD}@127.0.0.1:{self._port}/{database}"

    def new_database(self):
        sql(self.url(), f"CREATE DATABASE test{(number := next(self._databases))}")
        return self.url(f"test{number}")

    def count_statements(self, url):
        """Gives a function that says how many a database has had, from later connections."""
        database = url.rpartition("/")[2]
        sql(self.url(), f"ALTER DATABASE {database} SET log_statement = 'all'")
        return lambda: (self.folder / "log").read_text().count(f"\n{database}:LOG:")

    @contextmanager
    def pooled(self, url, **settings):
        """Gives the URL of a database behind a PgBouncer that pools by transaction."""
        port, users, config = _free_port(), self.folder / "users", self.folder / "pgbouncer.ini"
        users.write_text(f'"team" "{PASSWORD}"\n')
        config.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self._port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"pool_mode = transaction\nauth_type = scram-sha-256\nauth_file = {users}\n"
            + "".join(f"{name} = {value}\n" for name, value in settings.items())
        )

        def answers():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        with subprocess.Popen([*self._as_user, pgbouncer(), "--quiet", config]) as pooler:
            try:
                eventually(answers)
                yield url.replace(f":{self._port}/", f":{port}/")
            finally:
                pooler.kill()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def sql(url, statement, *values):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else None
