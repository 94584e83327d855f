"""The time that a request has, and the time that it loses in our own queues."""

import asyncio
import math
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager


def clock() -> float:
    """The event loop's clock, which every wait and deadline follows."""
    return asyncio.get_running_loop().time()


class Timer:
    """A deadline that can be extended, and within it a time limit that stands still while the request is queued."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self._queued_s = 0.0
        self._queued_since: float | None = None
        self._limit: asyncio.Timeout | None = None
        self._limit_ends = math.inf

    @property
    def left_s(self) -> float:
        return self.deadline - clock()

    @property
    def is_queued(self) -> bool:
        return self._queued_since is not None

    @property
    def queued_s(self) -> float:
        return self._queued_s + (0 if self._queued_since is None else clock() - self._queued_since)

    def extend_to(self, deadline: float) -> None:
        self.deadline = deadline
        self._move_limit()

    @asynccontextmanager
    async def limit(self, seconds: float = math.inf) -> AsyncIterator[asyncio.Timeout]:
        """Raises `TimeoutError` at the deadline, or after `seconds` outside any queue."""
        self._limit_ends = clock() + seconds
        try:
            async with asyncio.timeout_at(min(self._limit_ends, self.deadline)) as self._limit:
                yield self._limit
        finally:
            self._limit = None

    @contextmanager
    def queued(self) -> Iterator[None]:
        self._queued_since = since = clock()
        self._move_limit()
        try:
            yield
        finally:
            self._queued_s, self._queued_since = self.queued_s, None
            self._limit_ends += clock() - since
            self._move_limit()

    def _move_limit(self) -> None:
        if self._limit and not self._limit.expired():
            self._limit.reschedule(self.deadline if self.is_queued else min(self._limit_ends, self.deadline))
