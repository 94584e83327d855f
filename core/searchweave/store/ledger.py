"""The spend record and the daily budget. It holds no query or URL."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from operator import add

from searchweave.config.sources import variable
from searchweave.contract.text import dollars
from searchweave.store.backend import MICRO, Reservation, StoreError, Tally
from searchweave.store.store import REST_S, Store
from searchweave.store.writer import WriteBehind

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
        self.writer = WriteBehind(self._write)

    @property
    def today(self) -> str:
        return datetime.fromtimestamp(self._now(), UTC).date().isoformat()

    async def reserve(self, cost_usd: float | None, seconds: float) -> Reservation | None:
        """Hold the price of a request. None when there is no budget, or no known price to hold."""
        if self._budget_usd is None or not cost_usd:
            return None
        await self.writer.flush()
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
            await self.writer.flush()

    def count_call(self, provider: str, seconds: float, failed: bool) -> None:
        self._add(Tally(self.today, provider, calls=1, failures=int(failed), milliseconds=round(seconds * 1000)))

    def count_only_found(self, provider: str, results: int) -> None:
        self._add(Tally(self.today, provider, only_found=results))

    async def _write(self) -> None:
        """What cannot be written now is kept for the next try."""
        tallies, settled = list(self._unwritten.values()), self._settled
        self._unwritten, self._settled = {}, []
        try:
            if tallies:
                await self._store.run(lambda backend: backend.record(tallies, settled))
        except StoreError:
            self.writer.schedule(REST_S)
            self._settled += settled
            for tally in tallies:
                self._add(tally)

    def _add(self, tally: Tally) -> None:
        key = tally.day, tally.provider
        earlier = self._unwritten.get(key)
        self._unwritten[key] = Tally(*key, *map(add, earlier[2:], tally[2:])) if earlier else tally
        self.writer.schedule()


def _micro(usd: float) -> int:
    return round(min(usd, 10**6) * MICRO)
