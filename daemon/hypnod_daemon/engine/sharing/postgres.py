"""All the SQL that goes to Postgres."""

from __future__ import annotations

import asyncio
import hashlib
import os
import re
import socket
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from hypnod._contract.errors import Error, FailedPrecondition
from hypnod._contract.extras import install_advice
from hypnod_daemon.engine.health import describe
from hypnod_daemon.engine.sharing.links import BATCH
from hypnod_daemon.engine.sharing.sending import BATCH_BYTES
from hypnod_daemon.engine.sharing.taking import Item

T = TypeVar("T")

_VERSION = 1
_SCHEMA = f"""
CREATE SCHEMA IF NOT EXISTS hypnod;
CREATE TABLE hypnod.version AS SELECT {_VERSION} AS version;
CREATE TABLE hypnod.namespaces (
    name        text PRIMARY KEY,
    -- Numbers are given out under this row's lock. A sequence's would commit out of order.
    head        bigint NOT NULL DEFAULT 0,
    -- Gets a new ending when this database turns out to have lost history.
    epoch       text NOT NULL DEFAULT gen_random_uuid(),
    erasures    integer NOT NULL DEFAULT 0,
    has_singles boolean NOT NULL DEFAULT false
);
CREATE TABLE hypnod.items (
    namespace  text NOT NULL,
    key        text COLLATE "C" NOT NULL,
    sort       text NOT NULL,
    -- JSON. NULL once it is deleted.
    body       text,
    is_single  boolean NOT NULL,
    expires_at bigint,
    stamp      bigint NOT NULL,
    seq        bigint NOT NULL,
    PRIMARY KEY (namespace, key)
);
CREATE INDEX ON hypnod.items (namespace, seq);
CREATE INDEX ON hypnod.items (expires_at) WHERE expires_at IS NOT NULL;
-- The last batch that each daemon wrote in each namespace, and each erasure.
CREATE TABLE hypnod.batches (token text PRIMARY KEY, at timestamptz NOT NULL DEFAULT now());
-- How far each daemon has come. One that finds less here than it left knows that history was lost.
CREATE TABLE hypnod.readers (
    namespace text NOT NULL,
    reader    text NOT NULL,
    seen      bigint NOT NULL,
    at        timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (namespace, reader)
);
"""
_NOW = "(extract(epoch FROM clock_timestamp()) * 1e6)::bigint"
_HEAD = f"name, head, epoch, erasures, has_singles, {_NOW}"
_ITEM = "key, sort, body, is_single, expires_at, stamp, seq"
_SCHEMA_LOCK = int.from_bytes(b"hypnod")
_CHANNEL = "hypnod"
# Ends an UPDATE of a namespace's row. The payload is the sender and then a topic, which is left
# out where single items make the namespace everybody's concern.
_ANNOUNCE = f"RETURNING pg_notify('{_CHANNEL}', %s || CASE WHEN has_singles THEN '' ELSE %s END)"


class Head(NamedTuple):
    """A namespace's state in Postgres, with the number of its latest change."""

    name: str
    head: int
    epoch: str
    erasures: int
    has_singles: bool
    # By Postgres' clock, in microseconds. It stamps what is written.
    now: int
    # How far this daemon is known to have come. Only `heads` gives it.
    seen: int = 0

    def descends_from(self, epoch: str) -> bool:
        """Otherwise it is another database, or one that was emptied."""
        return self.epoch.partition("/")[0] == epoch.partition("/")[0]


class Postgres:
    """A connection to the Postgres server, and the statements that sharing needs."""

    def __init__(self, url: str, timeout_seconds: float, sender: str = "") -> None:
        self._url = url
        self._timeout_seconds = timeout_seconds
        self._sender = sender or f"{os.urandom(8).hex()}:"
        self._is_twin = bool(sender)
        self._connection: Any = None
        self._lock = asyncio.Lock()
        self.server = ""

    def twin(self) -> Postgres:
        """Another connection of the same daemon, with which to listen."""
        return Postgres(self._url, self._timeout_seconds, self._sender)

    async def run(
        self, work: Callable[[], Coroutine[Any, Any, T]], *, is_endless: bool = False
    ) -> T:
        """Give `work` the connection to itself.

        Raises FailedPrecondition, whose message has no password, for any fault of the server.
        """

        async def connected() -> T:
            await self._connect()
            return await work()

        async with self._lock:
            task = asyncio.ensure_future(connected())
            try:
                await asyncio.wait([task], timeout=None if is_endless else self._timeout_seconds)
                if not task.done():
                    raise FailedPrecondition("It does not answer.", "NO_POSTGRES")
                return task.result()
            except BaseException as error:
                self._cut()
                task.cancel()
                await asyncio.gather(task, return_exceptions=True)
                await self.close()
                if not isinstance(error, Exception):
                    raise
                is_theirs = type(error).__module__.startswith("psycopg")
                cause = str(error).partition("\n")[0] if is_theirs else describe(error)
                reason = error.reason if isinstance(error, Error) else "NO_POSTGRES"
                cause = self.without_password(" ".join(cause.split()).rstrip("."))
                raise FailedPrecondition(f"Postgres: {cause}.", reason) from None

    async def _connect(self) -> None:
        if self._connection:
            return
        try:
            import psycopg
        except ImportError:
            raise FailedPrecondition(install_advice("Sharing", "postgres"), "NO_POSTGRES") from None
        try:
            given = psycopg.conninfo.conninfo_to_dict(self._url)
        except psycopg.Error:  # Its message would quote the URL.
            raise FailedPrecondition(
                "Its URL must be like postgresql://user:password@host/database, with the "
                "password percent-encoded.",
                "NO_POSTGRES",
            ) from None
        place = ":".join(str(given[part]) for part in ("host", "port") if part in given)
        self.server = self.without_password(f"{place or 'localhost'}/{given.get('dbname', '')}")
        options: Any = {"connect_timeout": 5, "application_name": "hypnod", **given}
        options["client_encoding"] = "UTF8"  # Whatever the URL says, that is what we send.
        self._connection = await psycopg.AsyncConnection.connect(
            autocommit=True, prepare_threshold=None, **options
        )
        if not self._is_twin:
            # A pooler may pass on what somebody else listened for, which psycopg would hoard.
            self._connection.add_notify_handler(lambda _: None)
            await self._create_tables()

    async def _create_tables(self) -> None:
        async with self._connection.transaction():
            await self._rows("SELECT pg_advisory_xact_lock(%s)", _SCHEMA_LOCK)
            exists = "SELECT 1 FROM pg_tables WHERE (schemaname, tablename) = ('hypnod', 'version')"
            if not await self._rows(exists):
                # Even IF NOT EXISTS needs the right to create one.
                has_schema = await self._rows("SELECT 1 FROM pg_namespace WHERE nspname = 'hypnod'")
                await self._connection.execute(_SCHEMA.split(";", 1)[1] if has_schema else _SCHEMA)
        if await self._rows("SELECT version FROM hypnod.version") != [(_VERSION,)]:
            raise FailedPrecondition(
                "A newer hypnod has changed its tables. Upgrade.", "FILE_NEWER"
            )

    def _cut(self) -> None:
        """End whatever waits on the server, which may never answer."""
        if self._connection:
            with (
                suppress(Exception),
                socket.socket(fileno=os.dup(self._connection.fileno())) as own,
            ):
                own.shutdown(socket.SHUT_RDWR)

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    def without_password(self, text: str) -> str:
        """Hide the password in a message.

        One that is not URL-encoded may come back in pieces, as a host's or a database's name.
        """
        found = re.findall(r"://[^:/]*:(.*)@|password *= *('[^']*'|[^&\s]*)", self._url)
        whole = [each.strip("'") for pair in found for each in pair]
        pieces = {piece for each in whole for piece in (each, *re.split("[@/:?#]", each))}
        pieces |= set(map(unquote, pieces))
        for piece in sorted(filter(None, pieces), key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])", "***", text)
        return text

    async def _rows(self, sql: str, *values: Any) -> list[Any]:
        cursor = await self._connection.execute(sql, values or None)
        rows: list[Any] = await cursor.fetchall() if cursor.description else []
        return rows

    async def backend(self) -> int:
        """The id of the server's process that answers."""
        return int((await self._rows("SELECT pg_backend_pid()"))[0][0])

    async def listen(self, echo_channel: str) -> None:
        await self._rows(f"LISTEN {_CHANNEL}; LISTEN {echo_channel}")

    async def echo(self, channel: str) -> None:
        await self._rows(f"NOTIFY {channel}")

    async def hear(
        self, namespaces: Sequence[str], on_change: Callable[[], None], on_echo: Callable[[], None]
    ) -> None:
        """Pass on echoes, and others' changes to these namespaces or to single items, for good."""
        topics = {"", *map(_topic, namespaces)}
        async for notification in self._connection.notifies():
            sender, colon, topic = notification.payload.partition(":")
            if notification.channel != _CHANNEL:
                on_echo()
            elif topic in topics and sender + colon != self._sender:
                on_change()

    async def names(self) -> list[str]:
        return [name for (name,) in await self._rows("SELECT name FROM hypnod.namespaces")]

    async def heads(self, names: Sequence[str], readers: Sequence[str]) -> dict[str, Head]:
        """The state of these namespaces, and of any in which somebody shares single items."""
        rows = await self._rows(
            f"SELECT {_HEAD}, coalesce(seen, 0) FROM hypnod.namespaces LEFT JOIN hypnod.readers "
            "ON namespace = name AND reader = ANY(%s) WHERE has_singles OR name = ANY(%s)",
            *(list(readers), list(names)),
        )
        return {row[0]: Head(*row) for row in rows}

    @asynccontextmanager
    async def locked(self, namespace: str) -> AsyncIterator[Head]:
        async with self._connection.transaction():
            # A laptop that is shut while it has the lock must not keep it.
            await self._rows(
                "SET LOCAL idle_in_transaction_session_timeout = '15s'; "
                "SET LOCAL synchronous_commit = on"
            )
            (row,) = await self._rows(
                "INSERT INTO hypnod.namespaces (name) VALUES (%s) ON CONFLICT (name) "
                f"DO UPDATE SET name = excluded.name RETURNING {_HEAD}",
                namespace,
            )
            yield Head(*row)

    async def changes(self, namespace: str, after: int, *, is_whole: bool) -> list[Item]:
        rows = await self._rows(
            f"SELECT {_ITEM} FROM (SELECT *, sum(size) OVER (ORDER BY seq) - size AS before FROM ("
            "  SELECT *, coalesce(octet_length(body), 0) AS size FROM hypnod.items"
            "  WHERE namespace = %s AND seq > %s AND (%s OR is_single) ORDER BY seq LIMIT %s"
            ") AS next) AS sized WHERE before < %s ORDER BY seq",
            *(namespace, after, is_whole, BATCH, BATCH_BYTES),
        )
        return list(map(Item._make, rows))

    async def item(self, namespace: str, key: str) -> Item | None:
        sql = f"SELECT {_ITEM} FROM hypnod.items WHERE namespace = %s AND key = %s"
        return next(map(Item._make, await self._rows(sql, namespace, key)), None)

    async def digests(self, namespace: str, after: str, *, is_whole: bool) -> list[Item]:
        """A page of a namespace's items, with the hash of each body in place of the body."""
        rows = await self._rows(
            "SELECT key, sort, encode(sha256(convert_to(body, 'UTF8')), 'hex'), is_single, "
            "expires_at, stamp, seq FROM hypnod.items WHERE namespace = %s AND key > %s "
            "AND (%s OR is_single) ORDER BY key LIMIT %s",
            *(namespace, after, is_whole, BATCH),
        )
        return list(map(Item._make, rows))

    async def write(self, head: Head, items: Sequence[Item], token: str, previous: str) -> int:
        """Store items and return the new head. The caller holds the namespace's lock."""
        columns = list(map(list, zip(*items, strict=True)))[:-1]
        await self._rows(
            f"INSERT INTO hypnod.items (namespace, {_ITEM}) "
            "SELECT %s, key, sort, body, is_single, expires_at, stamp, %s + n FROM unnest("
            "  %b::text[], %b::text[], %b::text[], %s::boolean[], %s::bigint[], %s::bigint[]"
            ") WITH ORDINALITY AS given (key, sort, body, is_single, expires_at, stamp, n) "
            "ON CONFLICT (namespace, key) DO UPDATE SET body = excluded.body, seq = excluded.seq, "
            "expires_at = excluded.expires_at, stamp = excluded.stamp, "
            "is_single = items.is_single OR excluded.is_single",
            *(head.name, head.head, *columns),
        )
        await self._rows(
            "WITH dropped AS (DELETE FROM hypnod.batches WHERE token = %s), "
            "added AS (INSERT INTO hypnod.batches VALUES (%s)) "
            "UPDATE hypnod.namespaces SET head = head + %s, has_singles = has_singles OR %s "
            f"WHERE name = %s {_ANNOUNCE}",
            *(previous, token, len(items), any(item.is_single for item in items), head.name),
            *(self._sender, _topic(head.name)),
        )
        return head.head + len(items)

    async def has_batch(self, token: str) -> bool:
        return bool(await self._rows("SELECT 1 FROM hypnod.batches WHERE token = %s", token))

    async def start_epoch(self, namespace: str) -> None:
        await self._rows(
            "UPDATE hypnod.namespaces SET epoch = split_part(epoch, '/', 1) || '/' || "
            f"gen_random_uuid() WHERE name = %s {_ANNOUNCE}",
            *(namespace, self._sender, _topic(namespace)),
        )

    async def witness(self, namespace: str, reader: str, seen: int) -> None:
        await self._rows(
            "INSERT INTO hypnod.readers VALUES (%s, %s, %s) ON CONFLICT (namespace, reader) "
            "DO UPDATE SET seen = greatest(readers.seen, excluded.seen), at = now()",
            *(namespace, reader, seen),
        )

    async def erase(self, head: Head, token: str) -> None:
        """Delete all of a namespace's items. The caller holds its lock."""
        await self._rows("DELETE FROM hypnod.items WHERE namespace = %s", head.name)
        sql = f"UPDATE hypnod.namespaces SET erasures = erasures + 1 WHERE name = %s {_ANNOUNCE}"
        await self._rows(sql, head.name, self._sender, _topic(head.name))
        await self._rows("INSERT INTO hypnod.batches VALUES (%s)", token)

    async def delete(self, head: Head, keys: Sequence[str], token: str) -> None:
        """Put tombstones in place of singly shared items. The caller holds the namespace's lock."""
        sql = (
            "SELECT key, sort FROM hypnod.items WHERE namespace = %s AND key = ANY(%s) "
            "AND is_single AND body IS NOT NULL"
        )
        if found := await self._rows(sql, head.name, list(keys)):
            tombstones = [
                Item(key, type_name, None, True, None, head.now) for key, type_name in found
            ]
            await self.write(head, tombstones, token, "")

    async def prune(self) -> None:
        await self._rows(
            "UPDATE hypnod.items SET body = NULL, expires_at = NULL "
            "WHERE expires_at < (extract(epoch FROM now() - interval '1 day') * 1e6)::bigint"
        )
        await self._rows("DELETE FROM hypnod.batches WHERE at < now() - interval '1 year'")
        await self._rows("DELETE FROM hypnod.readers WHERE at < now() - interval '1 year'")


def _topic(namespace: str) -> str:
    """Not the name itself, since a user with no right to the tables can still listen."""
    return hashlib.sha256(namespace.encode()).hexdigest()[:16]
