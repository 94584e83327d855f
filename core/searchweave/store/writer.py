"""Writing to the store in batches, so that calls at the same moment share one transaction."""

import asyncio
from collections.abc import Awaitable, Callable

# What no reply is waiting for, such as a straggler's answer, is written this much later.
WRITE_AFTER_S = 0.1


class WriteBehind:
    """Runs `write` at a `flush`, or shortly after `schedule`. It holds `lock` meanwhile, so writes never overlap."""

    def __init__(self, write: Callable[[], Awaitable[None]]) -> None:
        self.lock = asyncio.Lock()
        self._write = write
        self._timer: asyncio.Task[None] | None = None

    def schedule(self, delay_s: float = WRITE_AFTER_S) -> None:
        self._timer = self._timer or asyncio.create_task(self._write_after(delay_s))

    async def flush(self) -> None:
        """The write goes on even if the caller is cancelled."""
        await asyncio.shield(self._write_in_turn())

    async def close(self) -> None:
        await self.flush()
        if self._timer:
            self._timer.cancel()

    async def _write_in_turn(self) -> None:
        async with self.lock:
            await self._write()

    async def _write_after(self, delay_s: float) -> None:
        await asyncio.sleep(delay_s)
        self._timer = None
        await self.flush()
