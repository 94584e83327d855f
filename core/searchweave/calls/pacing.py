"""Queueing requests, so that a provider's rate limit is kept and not discovered."""

import asyncio
from collections import deque

MAX_IN_FLIGHT = 256
# Requests do not arrive as evenly as they leave.
MARGIN = 1.05


class Pacer:
    """Admits requests in order: at most `rate` in any second, and at most `MAX_IN_FLIGHT` at once."""

    def __init__(self, rate: float | None) -> None:
        burst = min(max(int(rate or 1), 1), 10_000)
        self._window = MARGIN * burst / rate if rate else 0
        self._sent: deque[float] = deque(maxlen=burst)
        self._turn = asyncio.Lock()
        self._slots = asyncio.Semaphore(MAX_IN_FLIGHT)

    async def acquire(self) -> None:
        loop = asyncio.get_running_loop()
        async with self._turn:
            if len(self._sent) == self._sent.maxlen and (wait := self._sent[0] + self._window - loop.time()) > 0:
                await asyncio.sleep(wait)
            await self._slots.acquire()
            self._sent.append(loop.time())

    def release(self) -> None:
        self._slots.release()
