"""`h.transcripts`: conversations that were held elsewhere, taken in as sessions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from hypnod._contract.wire import build
from hypnod._runtime.calls import Calls, Mode, Steps, call, send
from hypnod.v1 import transcripts_pb2 as pb


class Transcripts(Calls[Mode]):
    """`h.transcripts`: add past conversations, as `hypnoctl import` does."""

    @call
    def add(
        self,
        session: str,
        turns: Iterable[Mapping[str, Any]],
        *,
        parent: str | None = None,
        branch: str | None = None,
        model: str | None = None,
        title: str | None = None,
        dry_run: bool = False,
    ) -> Steps[int]:
        """Add those of up to 1,000 turns that a session lacks, and return how many they were.

        A turn has an `id`, a `role`, a `text` and a time `at`. If earlier turns said the same,
        `repeats` is their number.
        """
        request = build(
            pb.ImportTranscriptRequest,
            session=session,
            turns=[build(pb.Turn, **turn) for turn in turns],
            parent=parent,
            branch=branch,
            model=model,
            title=title,
            dry_run=dry_run,
        )
        return (yield from send(request, pb.ImportTranscriptResponse)).added
