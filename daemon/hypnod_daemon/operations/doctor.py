"""Checks the file, the indexes and the daemon's own work, and rebuilds what is derived."""

from __future__ import annotations

import asyncio
import shutil
from contextlib import closing
from functools import partial

from hypnod._contract import limits
from hypnod._contract.errors import Error
from hypnod.v1.care_pb2 import Check
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.search import corpora
from hypnod_daemon.engine.search.corpora import Fault
from hypnod_daemon.engine.spool import refusals
from hypnod_daemon.engine.store import backup, tallies
from hypnod_daemon.engine.store.connections import open_reader
from hypnod_daemon.engine.store.slices import in_slices
from hypnod_daemon.engine.store.store import EVERYWHERE

OK, REPAIRED, PROBLEM = "ok", "repaired", "problem"

_LARGE_LOG = 256 * limits.MIB
_LEAST_FREE = 100 * limits.MIB
_ADVICE = "Run `hypnoctl doctor --repair`."


async def examine(engine: Engine, *, repair: bool) -> list[Check]:
    await engine.model.settle()
    checks = [await asyncio.to_thread(_integrity, engine)]
    if checks[0].status == OK:  # In a damaged file, the rest would mislead and a repair do harm.
        checks += [*await _documents(engine, repair=repair), await _counts(engine, repair=repair)]
    for name, problems in (
        ("jobs", engine.scheduler.problems),
        ("hooks", engine.hooks.problems),
        ("spool", refusals.problems),
        ("sharing", engine.sharing.problems),
    ):
        checks.append(_from_problems(name, await engine.store.read(EVERYWHERE, problems)))
    return [
        *checks,
        _model(engine),
        _disk(engine),
        await _log(engine, repair=repair),
        _from_problems("daemon", engine.health.problems),
    ]


def _from_problems(name: str, problems: list[str]) -> Check:
    return Check(name=name, status=PROBLEM if problems else OK, detail=" ".join(problems))


def _mendable(name: str, count: int, what: str, *, repair: bool) -> Check:
    if not count:
        return Check(name=name, status=OK)
    return Check(
        name=name,
        status=REPAIRED if repair else PROBLEM,
        detail=f"{count:,} {what}. {'' if repair else _ADVICE}".strip(),
    )


def _integrity(engine: Engine) -> Check:
    try:
        with closing(open_reader(engine.store.path)) as reader:
            backup.check_integrity(reader, engine.store.path)
    except Error as error:
        return _from_problems("integrity", [str(error)])
    return Check(name="integrity", status=OK)


async def _documents(engine: Engine, *, repair: bool) -> list[Check]:
    keywords = vectors = 0
    for corpus in engine.corpora.values():
        last = 0
        while True:
            look = partial(corpora.faults, corpus=corpus, space=engine.model.space, after=last)
            found, last = await engine.store.read(EVERYWHERE, look)
            keywords += sum(fault.in_keywords for fault in found)
            vectors += sum(not fault.in_keywords for fault in found)
            if repair:
                await _mend(engine, found)
            if not last:
                break
    return [
        _mendable("keywords", keywords, "text(s) had wrong or missing keywords", repair=repair),
        _mendable(
            "vectors", vectors, "text(s) had no vector, and were not waiting for one", repair=repair
        ),
    ]


async def _mend(engine: Engine, faults: list[Fault]) -> None:
    for namespace in {fault.namespace for fault in faults}:
        here = (fault for fault in faults if fault.namespace == namespace)
        await in_slices(engine.store, namespace, here, corpora.repair)


async def _counts(engine: Engine, *, repair: bool) -> Check:
    wrong = await engine.store.read(EVERYWHERE, tallies.wrong)
    for namespace, table in wrong if repair else ():
        await engine.store.write(namespace, partial(tallies.recount, table=table))
    return _mendable("counts", len(wrong), "count(s) of rows were off", repair=repair)


def _model(engine: Engine) -> Check:
    model = engine.model
    _, failures = engine.store.peek(EVERYWHERE, engine.backlog.totals)
    if model.state == "failed" or failures:
        return _from_problems("model", [model.absence or f"It failed on {failures:,} text(s)."])
    return Check(name="model", status=OK, detail=model.absence or model.name)


def _disk(engine: Engine) -> Check:
    free = shutil.disk_usage(engine.paths.home).free
    detail = f"{free // limits.MIB:,} MiB are free."
    if free < max(engine.store.file_bytes(), _LEAST_FREE):
        return _from_problems("disk", [detail, "That leaves no room for a backup."])
    return Check(name="disk", status=OK, detail=detail)


async def _log(engine: Engine, *, repair: bool) -> Check:
    size = engine.store.file_bytes() - engine.store.path.stat().st_size
    detail = f"It has {size // limits.MIB:,} MiB."
    if size < _LARGE_LOG:
        return Check(name="write-ahead log", status=OK, detail=detail)
    if repair and await engine.store.checkpoint():
        return Check(name="write-ahead log", status=REPAIRED, detail=detail)
    return _from_problems(
        "write-ahead log", [detail, "Close other programs that have the file open.", _ADVICE]
    )
