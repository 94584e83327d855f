"""The spend record, which holds no query or URL.

A request's price is counted as spent before the request is sent, and corrected once its cost is known. So however a
process ends, it leaves nothing to settle.
"""

import asyncio
import atexit
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from operator import add

from searchweave.contract.text import dollars
from searchweave.store.backend import MICRO, Backend, Charge, Period, StoreError, Tally
from searchweave.store.budgets import Budget, utc_day
from searchweave.store.store import REST_S, Store
from searchweave.store.writer import WriteBehind

_open_ledgers: set["Ledger"] = set()


class OverBudget(Exception):
    """A paid request may not be sent. The message says why."""


class Ledger:
    def __init__(self, store: Store, budgets: Sequence[Budget], now: Callable[[], float]) -> None:
        self._store = store
        self._budgets = budgets
        self._now = now
        self._unwritten: dict[tuple[str, str], Tally] = {}
        self._lock = threading.Lock()  # The store's thread takes what is unwritten only when it is about to write it.
        self._writer = WriteBehind(self._write)
        _open_ledgers.add(self)

    async def charge(self, provider: str, price_usd: float) -> Charge:
        """Under a budget, the price is in the store when this returns. Otherwise it is on its way there."""
        budgets = {budget.period: budget for budget in self._budgets if budget.covers(provider) and price_usd}
        limits = {period: round(budget.usd * MICRO) for period, budget in budgets.items()}
        charge = Charge(utc_day(self._now()), provider, _micro(price_usd), limits.get("daily"), limits.get("monthly"))
        if not budgets:
            self._add(Tally(charge.day, provider, spend=charge.amount))
            return charge
        try:
            overrun = await self._charge_in_store(charge)
        except StoreError as error:
            origin = next(iter(budgets.values())).origin
            raise OverBudget(f"paid calls are refused while {origin} is set and {error}") from None
        if overrun:
            raise OverBudget(budgets[overrun].refusal(price_usd))
        return charge

    async def settle(self, charge: Charge, cost_usd: float) -> None:
        if correction := _micro(cost_usd) - charge.amount:
            self._add(Tally(charge.day, charge.provider, spend=correction))
            if any(budget.covers(charge.provider) for budget in self._budgets):  # Other processes go by it.
                await self.flush()

    def count_call(self, provider: str, seconds: float, failed: bool) -> None:
        day = utc_day(self._now())
        self._add(Tally(day, provider, calls=1, failures=int(failed), milliseconds=round(seconds * 1000)))

    def count_only_found(self, provider: str, results: int) -> None:
        self._add(Tally(utc_day(self._now()), provider, only_found=results))

    async def flush(self) -> None:
        await self._writer.flush()

    async def close(self) -> None:
        await self._writer.close()
        if self._unwritten:
            with self._loss_reported():
                await self._store.run(self._record, insist=True)
        _open_ledgers.discard(self)

    def write_now(self) -> None:
        if self._unwritten:
            with self._loss_reported():
                self._store.run_once(self._record)

    async def _charge_in_store(self, charge: Charge) -> Period | None:
        def operation(backend: Backend) -> Period | None:
            with self._taken() as tallies:
                return backend.charge(charge, tallies)

        def refund(charging: "asyncio.Task[Period | None]") -> None:
            if not (charging.cancelled() or charging.exception() or charging.result()):
                self._add(Tally(charge.day, charge.provider, spend=-charge.amount))

        charging = asyncio.create_task(self._store.run(operation, insist=True))
        try:
            return await asyncio.shield(charging)
        except asyncio.CancelledError:
            charging.add_done_callback(refund)
            raise

    async def _write(self) -> None:
        try:
            if self._unwritten:
                await self._store.run(self._record)
        except StoreError:
            self._writer.schedule(REST_S)

    def _record(self, backend: Backend) -> None:
        with self._taken() as tallies:
            backend.record(tallies)

    @contextmanager
    def _taken(self) -> Iterator[list[Tally]]:
        """What is unwritten. If it cannot be written now, it is kept for the next try."""
        with self._lock:
            tallies, self._unwritten = list(self._unwritten.values()), {}
        try:
            yield tallies
        except StoreError:
            for tally in tallies:
                self._keep(tally)
            raise

    @contextmanager
    def _loss_reported(self) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            if (lost := sum(tally.spend for tally in self._unwritten.values())) > 0:
                logging.getLogger("searchweave").warning(f"{dollars(lost / MICRO)} of spend is not recorded: {error}")

    def _add(self, tally: Tally) -> None:
        self._keep(tally)
        self._writer.schedule()

    def _keep(self, tally: Tally) -> None:
        key = tally.day, tally.provider
        with self._lock:
            earlier = self._unwritten.get(key)
            self._unwritten[key] = Tally(*key, *map(add, earlier[2:], tally[2:])) if earlier else tally


@atexit.register
def write_all_spend() -> None:
    """For a process that ends without closing its ledgers. It needs no event loop, and any thread may call it."""
    while _open_ledgers:
        with suppress(KeyError):
            _open_ledgers.pop().write_now()


def _micro(usd: float) -> int:
    return round(min(usd, 10**6) * MICRO)
