"""`h.later`: writes that return at once, and are applied when the daemon can take them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from hypnod._api.memories import EverydayCalls
from hypnod._contract.errors import InvalidArgument
from hypnod._runtime.calls import Calls, Mode, Scope, Steps, call
from hypnod._runtime.transport import address_to


@dataclass(frozen=True, slots=True)
class Spooled:
    request_id: str
    tier: str = "spooled"


class _FirstRequest:
    """Stands in for a transport, to get the request that a call would send."""

    def run(self, scope: Scope, steps: Steps[Any]) -> Any:
        request = next(steps)
        address_to(scope, request)
        return request


class Later(Calls[Mode]):
    """Each takes the arguments of the call that it is named after."""

    def __init__(self, scope: Scope, append: Callable[[Any, str], None]) -> None:
        super().__init__(scope)
        self._append = append
        self._capturing: Any = replace(scope, transport=_FirstRequest())  # type: ignore[arg-type]

    def _spool(self, request: Any, series: str = "") -> Steps[Spooled]:
        self._append(request, series)
        yield from ()
        return Spooled(request.request_id)

    @call
    def remember(self, *arguments: Any, **keywords: Any) -> Steps[Spooled]:
        """As `h.remember`."""
        keywords["at"] = keywords.get("at") or datetime.now(UTC)  # So that a newer text stays.
        calls: Any = EverydayCalls(self._capturing)
        return self._spool(calls.remember(*arguments, **keywords))

    @call
    def put(self, *arguments: Any, **keywords: Any) -> Steps[Spooled]:
        """As `h.data.put`."""
        from hypnod._api.data import Data

        if keywords.get("tier") == "scratch":
            raise InvalidArgument("A spooled write cannot be for the scratch tier.", "BAD_VALUE")
        calls: Any = Data(self._capturing)
        return self._spool(calls.put(*arguments, **keywords))

    @call
    def add_message(self, session: str, *arguments: Any, **keywords: Any) -> Steps[Spooled]:
        """As `add_message` of the session with this id."""
        from hypnod._api.session import Session

        calls: Any = Session(self._capturing, session)
        return self._spool(calls.add_message(*arguments, **keywords))

    @call
    def record_failure(self, *arguments: Any, **keywords: Any) -> Steps[Spooled]:
        """As `h.lessons.record_failure`."""
        from hypnod._api.lessons import Lessons

        calls: Any = Lessons(self._capturing)
        return self._spool(calls.record_failure(*arguments, **keywords))

    @call
    def record_success(self, *arguments: Any, **keywords: Any) -> Steps[Spooled]:
        """As `h.lessons.record_success`."""
        from hypnod._api.lessons import Lessons

        calls: Any = Lessons(self._capturing)
        return self._spool(calls.record_success(*arguments, **keywords))

    @call
    def record_experience(self, *arguments: Any, **keywords: Any) -> Steps[Spooled]:
        """As `h.learning.record`."""
        from hypnod._api.learning import Learning

        calls: Any = Learning(self._capturing)
        return self._spool(calls.record(*arguments, **keywords))

    @call
    def record_step(self, session: str, *arguments: Any, **keywords: Any) -> Steps[Spooled]:
        """As `h.coding.record_step`. A session's steps keep their order across processes."""
        from hypnod._api.coding import Coding

        calls: Any = Coding(self._capturing)
        return self._spool(calls.record_step(session, *arguments, **keywords), series=session)
