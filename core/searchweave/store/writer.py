"""Writing to the store in batches, off the path of a call."""

import asyncio
from collections.abc import Awaitable, Callable

# Long enough for a quick call's writes to share one trip to the store.
WRITE_AFTER_S = 0.1


class WriteBehind:
    """Runs `write` shortly after `schedule`. A write that fails schedules itself again."""

    def __init__(self, write: Callable[[], Awaitable[None]]) -> None:
        self._write = write
        self._timer: asyncio.Task[None] | None = None

    def schedule(self, delay_s: float = WRITE_AFTER_S) -> None:
        self._timer = self._timer or asyncio.create_task(self._write_after(delay_s))

    async def flush(self) -> None:
        await asyncio.shield(self._write())

    async def close(self) -> None:
        await self.flush()
        if self._timer:
            self._timer.cancel()

    async def _write_after(self, delay_s: float) -> None:
        await asyncio.sleep(delay_s)
        self._timer = None
        await self.flush()
