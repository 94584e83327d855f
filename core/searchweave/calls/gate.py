"""Counting each request that a plugin sends against the rate limit, with the attempt's clock stopped while it queues."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from searchweave.calls.call import clock
from searchweave.calls.sharing import SharedCall
from searchweave.calls.throttle import Throttle

if TYPE_CHECKING:
    import httpx

_gate: ContextVar[Gate] = ContextVar("gate")


async def before_request(request: httpx.Request) -> None:
    """The lent client's request hook."""
    if gate := _gate.get(None):
        await gate.let_through(request)


class Gate:
    """For one attempt, which comes with the `turn` for its first request."""

    def __init__(self, shared: SharedCall[Any], throttle: Throttle, turn: float | None) -> None:
        self._shared = shared
        self._throttle = throttle
        self._turn = turn
        self._requests = 0
        self._limit: asyncio.Timeout | None = None
        self._one_at_a_time = asyncio.Lock()

    @asynccontextmanager
    async def time_limit(self, seconds: float) -> AsyncIterator[asyncio.Timeout]:
        """The requests that are made within pass through this gate."""
        token = _gate.set(self)
        try:
            async with asyncio.timeout(seconds) as self._limit:
                yield self._limit
        finally:
            self._limit = None
            _gate.reset(token)

    async def let_through(self, request: httpx.Request) -> None:
        self._requests += 1
        turn = self._turn if self._requests == 1 else await self._further_turn()
        if (pacer := self._throttle.pacer) and turn is not None:

            async def trace(event: str, details: dict[str, Any]) -> None:
                if event.endswith("send_request_body.started") and details["request"].method != b"CONNECT":
                    pacer.has_left(turn)

            request.extensions["trace"] = trace

    async def _further_turn(self) -> float | None:
        deadline = self._shared.policy.deadline
        async with self._one_at_a_time:
            left_s = self._set_limit(deadline) - clock()
            try:
                with self._shared.waiting():
                    return await self._throttle.further_turn(self._shared.policy)
            finally:
                self._set_limit(min(clock() + left_s, deadline))

    def _set_limit(self, when: float) -> float:
        """Returns when the attempt was to end. A plugin's own task may still send after it has."""
        if not self._limit or self._limit.expired():
            return when
        earlier = self._limit.when() or when
        self._limit.reschedule(when)
        return earlier
