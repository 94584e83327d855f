"""Counting each request that a plugin sends against the rate limit. The attempt's clock stops while one queues."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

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
        self._is_closed = False
        self._one_at_a_time = asyncio.Lock()

    @asynccontextmanager
    async def open_for(self, seconds: float) -> AsyncIterator[asyncio.Timeout]:
        """The attempt's time limit. The requests that are made within it pass through this gate."""
        token = _gate.set(self)
        try:
            async with self._shared.time_limit(seconds) as limit:
                yield limit
        finally:
            self._is_closed = True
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
        async with self._one_at_a_time:
            with nullcontext() if self._is_closed else self._shared.waiting():  # A plugin's task may outlive its hook.
                return await self._throttle.further_turn(self._shared.policy)
