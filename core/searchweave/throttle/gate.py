"""Counting each request that a plugin sends against the rate limit. The attempt's timer stops while one queues."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from searchweave.contract.errors import ProviderError
from searchweave.throttle.throttle import Permit, Throttle

if TYPE_CHECKING:
    import httpx

_gate: ContextVar[Gate] = ContextVar("gate")


async def before_request(request: httpx.Request) -> None:
    """The lent client's request hook."""
    if gate := _gate.get(None):
        await gate.let_through(request)


class Gate:
    """For one attempt. Its first request uses the permit's turn, and each later one queues for another."""

    def __init__(self, throttle: Throttle, permit: Permit) -> None:
        self.attempt_s = permit.ticket.attempt_s
        self._throttle = throttle
        self._ticket = permit.ticket
        self._turn = permit.turn
        self._requests = 0
        self._is_closed = False
        self._one_at_a_time = asyncio.Lock()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[asyncio.Timeout]:
        """The attempt's time limit. The requests that are made within it pass through this gate."""
        token = _gate.set(self)
        try:
            async with self._ticket.timer.limit(self.attempt_s) as limit:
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
            # A plugin's task may outlive its hook, and must not then stop the timer of a later attempt.
            with nullcontext() if self._is_closed else self._ticket.timer.queued():
                return await self._turn_after_any_retry_after()

    async def _turn_after_any_retry_after(self) -> float | None:
        """An attempt that has begun is not held by a pause, only by the rate limit and a Retry-After."""
        pacer, state = self._throttle.pacer, self._throttle.state
        while True:
            turn = await pacer.take() if pacer else None
            if (wait := state.known.not_before - state.now()) <= 0 or self._ticket.ignores_pauses:
                return turn
            if wait >= self._ticket.timer.left_s:
                raise ProviderError("rate_limit", state.known.reason, wait)
            await asyncio.sleep(wait)
