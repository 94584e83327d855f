"""The spend record and the daily budget. It holds no query or URL."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from operator import add

from searchweave.config.sources import variable
from searchweave.contract.text import dollars
from searchweave.store.backend import MICRO, Reservation, StoreError, Tally
from searchweave.store.store import REST_S, Store

# Figures are written in batches, off the path of the call.
WRITE_AFTER_S = 0.1
# A reservation outlives its request by this much, so only a killed process leaves one to expire.
GRACE_S = 30


class OverBudget(Exception):
    """A paid request may not be sent. The message says why."""


class Ledger:
    def __init__(self, store: Store, budget_usd: float | None, now: Callable[[], float]) -> None:
        self._store = store
        self._budget_usd = budget_usd
        self._now = now
        self._unwritten: dict[tuple[str, str], Tally] = {}
        self._settled: list[Reservation] = []
        self._writer: asyncio.Task[None] | None = None

    @property
    def today(self) -> str:
        return datetime.fromtimestamp(self._now(), UTC).date().isoformat()

    async def reserve(self, cost_usd: float | None, seconds: float) -> Reservation | None:
        """Hold the price of a request. None when there is no budget, or no known price to hold."""
        if self._budget_usd is None or not cost_usd:
            return None
        await self.write()
        budget, now = round(self._budget_usd * MICRO), self._now()
        reservation = Reservation(os.urandom(8).hex(), self.today, _micro(cost_usd), now + seconds + GRACE_S)
        setting = variable("daily_budget_usd")
        try:
            if await self._store.run(lambda backend: backend.reserve(reservation, budget, now)):
                return reservation
        except StoreError as error:
            raise OverBudget(f"paid calls are refused while {setting} is set and {error}") from None
        raise OverBudget(
            f"the daily budget of {dollars(self._budget_usd)} ({setting}) has no room for {dollars(cost_usd)} more; "
            "it starts again at 00:00 UTC"
        )

    async def settle(self, provider: str, reservation: Reservation | None, cost_usd: float) -> None:
        self._add(Tally(reservation.day if reservation else self.today, provider, spend=_micro(cost_usd)))
        if reservation:
            self._settled.append(reservation)
            await self.write()

    def count_call(self, provider: str, seconds: float, failed: bool) -> None:
        self._add(Tally(self.today, provider, calls=1, failures=int(failed), milliseconds=round(seconds * 1000)))

    def count_only_found(self, provider: str, results: int) -> None:
        self._add(Tally(self.today, provider, only_found=results))

    async def write(self) -> None:
        """What cannot be written now is kept for the next try."""
        if not self._unwritten:
            return
        tallies, settled = list(self._unwritten.values()), self._settled
        self._unwritten, self._settled = {}, []
        await asyncio.shield(self._record(tallies, settled))

    async def close(self) -> None:
        await self.write()
        if self._writer:
            self._writer.cancel()
            with suppress(asyncio.CancelledError):
                await self._writer

    async def _record(self, tallies: list[Tally], settled: list[Reservation]) -> None:
        try:
            await self._store.run(lambda backend: backend.record(tallies, settled))
        except StoreError:
            self._settled += settled
            for tally in tallies:
                self._add(tally)

    def _add(self, tally: Tally) -> None:
        key = tally[:2]
        earlier = self._unwritten.get(key)
        self._unwritten[key] = Tally(*key, *map(add, earlier[2:], tally[2:])) if earlier else tally
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._write_soon())

    async def _write_soon(self) -> None:
        while self._unwritten:
            await asyncio.sleep(REST_S if self._store.trouble else WRITE_AFTER_S)
            await self.write()


def _micro(usd: float) -> int:
    return round(min(usd, 10**6) * MICRO)
