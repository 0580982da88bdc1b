"""The daemon's figures in Prometheus' text format. No label holds a namespace or a user's text."""

from __future__ import annotations

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.store.store import EVERYWHERE


def render(engine: Engine, problems: int, backlog: int) -> str:
    registry = CollectorRegistry(auto_describe=False)
    registry.register(_Figures(engine, problems, backlog))
    ProcessCollector(namespace="hypnod", registry=registry)
    return generate_latest(registry).decode()


class _Figures(Collector):
    """Gives Prometheus the gauges that are read afresh for each scrape."""

    def __init__(self, engine: Engine, problems: int, backlog: int) -> None:
        self._engine = engine
        self._problems = problems
        self._backlog = backlog

    def collect(self) -> Iterator[Metric]:
        engine, store = self._engine, self._engine.store
        database = store.path.stat().st_size
        for name, meaning, value in (
            ("problems", "What `hypnoctl status` lists as degraded.", self._problems),
            ("write_queue_depth", "Writes that wait for the writer.", store.waiting),
            ("embedding_backlog", "Texts that wait for a vector.", self._backlog),
            ("database_bytes", "The size of hypnod.db.", database),
            ("wal_bytes", "The size of its write-ahead log.", store.file_bytes() - database),
            ("index_bytes", "RAM that indexes take.", engine.indexes.nbytes),
            ("revision", "The latest event's.", store.revision),
        ):
            yield GaugeMetricFamily(f"hypnod_{name}", meaning, value)
        yield from engine.dispatcher.metrics.collect()
        yield from self._jobs()

    def _jobs(self) -> Iterator[Metric]:
        scheduler = self._engine.scheduler
        # Prometheus sets `job` and `instance` itself, and would rename ours.
        runs = CounterMetricFamily("hypnod_job_runs", "Runs that had work.", labels=["name"])
        failures = CounterMetricFamily("hypnod_job_failures", "Runs that failed.", labels=["name"])
        last = GaugeMetricFamily("hypnod_job_last_run_seconds", "Since 1970.", labels=["name"])
        for row in self._engine.store.peek(
            EVERYWHERE, lambda view: [scheduler.state(view, name) for name in scheduler.jobs]
        ):
            runs.add_metric([row.name], row.runs)
            failures.add_metric([row.name], row.failures)
            last.add_metric([row.name], (row.last_run_at or 0) / 10**6)
        yield from (runs, failures, last)
