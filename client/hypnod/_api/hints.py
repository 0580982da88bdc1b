"""`h.hints`: a blackboard for short-lived notes between agents."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing
from hypnod.v1 import hints_pb2 as pb


@dataclass(frozen=True, slots=True)
class Hint:
    id: str
    key: str
    value: Any
    agent: str
    at: datetime
    expires_at: datetime
    namespace: str


class Hints(Calls[Mode]):
    @call
    def post(
        self, key: str, value: Any, ttl: timedelta | None = None, *, request_id: str | None = None
    ) -> Steps[Hint]:
        """Append any JSON value under a key. By default it lasts an hour."""
        request = build(pb.PostHintRequest, key=key, value=value, ttl=ttl, request_id=request_id)
        return read(Hint, (yield request).hint)

    @listing
    def list(self, prefix: str = "") -> Feed[Hint]:
        """Those whose keys start with `prefix`, newest first."""
        request = build(pb.ListHintsRequest, prefix=prefix)
        return Feed(request, lambda page: (read(Hint, each) for each in page.hints))
