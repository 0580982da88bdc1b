"""Runs scans on a thread of their own, so that they can hold up nothing but each other."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from hypnod.v1 import style_pb2 as pb
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.subjects.style import scanning
from hypnod_daemon.subjects.style.patterns import Patterns
from hypnod_daemon.subjects.style.scanning import Scan
from hypnod_daemon.subjects.style.settings import StyleSettings

T = TypeVar("T")

_MATCH_CHARACTERS = 500


class Auditor:
    """Scans texts for banned patterns on its own thread, and presents the hits."""

    def __init__(self, store: Store, patterns: Patterns, settings: StyleSettings) -> None:
        self._store = store
        self._patterns = patterns
        self._settings = settings
        self._threads = ThreadPoolExecutor(2, "style")

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def scan(self, namespace: str, text: str, model: str) -> Scan:
        patterns = self._store.peek(namespace, lambda view: self._patterns.applying_to(view, model))
        return await self.run(
            lambda: scanning.scan(text, patterns, self._settings.max_scan_seconds)
        )

    def detections(self, text: str, scan: Scan) -> list[pb.Detection]:
        found, line, line_start, counted = [], 1, 0, 0
        for start, end, pattern in scan.hits:
            line += text.count("\n", counted, start)
            line_start = text.rfind("\n", counted, start) + 1 or line_start
            counted = start
            found.append(
                pb.Detection(
                    pattern=self._patterns.message(pattern),
                    start=start,
                    end=end,
                    line=line,
                    column=start - line_start + 1,
                    match=text[start:end][:_MATCH_CHARACTERS],
                )
            )
        return found
