"""`h.hints`: a blackboard for short-lived notes between agents."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from hypnod._runtime.calls import Calls, Mode
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import hints_pb2 as pb


@dataclass(frozen=True, slots=True)
class Hint:
    """A short-lived JSON value that an agent posted under a key."""

    id: str
    key: str
    value: Any
    agent: str
    at: datetime
    expires_at: datetime
    namespace: str


class Hints(Calls[Mode]):
    """`h.hints`: a blackboard for short-lived notes between agents."""

    @rpc(pb.PostHintRequest, returns="hint")
    def post(
        self, key: str, value: Any, ttl: timedelta | None = None, *, request_id: str | None = None
    ) -> Hint:
        """Post any JSON value under a key, beside earlier ones. By default it lasts an hour."""

    @rpc_listing(pb.ListHintsRequest, returns="hints")
    def list(self, prefix: str = "") -> Iterator[Hint]:
        """Iterate over the hints whose keys start with `prefix`, newest first."""
