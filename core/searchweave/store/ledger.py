"""The spend record, which holds no query or URL.

A request's price is in the store before the request is sent, and is corrected before the reply leaves. So however a
process ends or forks, it leaves nothing to settle.
"""

import asyncio
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Literal

from searchweave.contract.text import dollars
from searchweave.store.backend import MICRO, Batch, Charge, Scope, StoreError, Tally
from searchweave.store.budgets import Budget, utc_day
from searchweave.store.store import REST_S, Store
from searchweave.store.tokens import Token
from searchweave.store.writer import WriteBehind

# Whose budget has no room, or that the store which says what is left of it is down.
BudgetCause = Literal["server", "caller", "unchecked"]


class OverBudget(Exception):
    """A paid request may not be sent. The message says why."""

    def __init__(self, message: str, cause: BudgetCause) -> None:
        super().__init__(message)
        self.cause = cause


class Ledger:
    def __init__(self, store: Store, budgets: Sequence[Budget], now: Callable[[], float]) -> None:
        self._store = store
        self._budgets = budgets
        self._now = now
        self._unwritten: dict[tuple[str, str, str], Tally] = {}
        self._batch: Batch | None = None  # Taken from `_unwritten`, and kept until the store confirms it.
        self._writer_id, self._batch_numbers = os.urandom(8).hex(), count(1)
        self._writer = WriteBehind(self._write)

    async def charge(self, provider: str, price_usd: float | None, payer: Token | None) -> Charge:
        """Count a price as spent, or raise `OverBudget`. An unknown price needs a budget that is not used up."""
        budgets = self._budgets_over(provider, payer) if price_usd != 0 else {}
        limits = {scope: round(budget.usd * MICRO) for scope, budget in budgets.items()}
        amount = max(_micro(price_usd or 0), 1 if budgets else 0)
        charge = Charge(
            utc_day(self._now()),
            provider,
            amount,
            limits.get("daily"),
            limits.get("monthly"),
            payer.name if payer else "",
            limits.get("caller"),
        )
        if budgets:
            await self._charge_within(budgets, charge, price_usd or 0)
        elif amount:
            await self._record(charge)
        return charge

    def correct(self, charge: Charge, cost_usd: float) -> None:
        """Replace a charge by what the request really cost, on the day of the charge."""
        self._add(charge.as_tally(_micro(cost_usd) - charge.amount))

    def count_call(self, provider: str, payer: Token | None, seconds: float, *, failed: bool) -> None:
        day, caller = utc_day(self._now()), payer.name if payer else ""
        self._add(
            Tally(day, provider, calls=1, failures=int(failed), milliseconds=round(seconds * 1000), caller=caller)
        )

    def count_only_found(self, provider: str, results: int) -> None:
        self._add(Tally(utc_day(self._now()), provider, only_found=results))

    async def flush(self) -> None:
        """When this returns, the store has all that was counted, unless it is down."""
        if self._unwritten or self._batch:
            await self._writer.flush()

    async def close(self) -> None:
        await self._writer.close()
        try:
            await self._write_batches(insist=True)
        except StoreError as error:
            tallies = [*self._unwritten.values(), *(self._batch.tallies if self._batch else ())]
            if (lost := sum(tally.spend for tally in tallies)) > 0:
                logging.getLogger("searchweave").warning(f"{dollars(lost / MICRO)} of spend is not recorded: {error}")

    def _budgets_over(self, provider: str, payer: Token | None) -> dict[Scope, Budget]:
        budgets = {each.period: each for each in self._budgets if each.covers(provider)}
        if own := Budget.of_token(payer):
            budgets["caller"] = own
        return budgets

    async def _record(self, charge: Charge) -> None:
        """With no budget, a store that is down stops no request. The charge is written once it is back."""
        self._add(charge.as_tally(charge.amount))
        try:
            await self.flush()
        except asyncio.CancelledError:  # The request will not be sent.
            self.correct(charge, 0)
            raise

    async def _charge_within(self, budgets: Mapping[Scope, Budget], charge: Charge, price_usd: float) -> None:
        def refund(charging: "asyncio.Task[Scope | None]") -> None:
            if not (charging.cancelled() or charging.exception() or charging.result()):
                self.correct(charge, 0)

        charging = asyncio.create_task(self._charge_in_store(charge))
        try:
            overrun = await asyncio.shield(charging)
        except asyncio.CancelledError:  # The request will not be sent, but the store may take the charge all the same.
            charging.add_done_callback(refund)
            raise
        except StoreError as error:
            origin = next(iter(budgets.values())).origin
            raise OverBudget(f"paid calls are refused while {origin} is set and {error}", "unchecked") from None
        if overrun:
            raise OverBudget(budgets[overrun].refusal(price_usd), "caller" if overrun == "caller" else "server")

    async def _charge_in_store(self, charge: Charge) -> Scope | None:
        if self._batch or any(tally.spend for tally in self._unwritten.values()):  # A correction changes the room.
            async with self._writer.lock:
                await self._write_batches(insist=True)
        return await self._store.run(lambda backend: backend.charge(charge), insist=True)

    async def _write(self) -> None:
        with suppress(StoreError):
            await self._write_batches(insist=False)
        if self._batch:
            self._writer.schedule(REST_S)

    async def _write_batches(self, insist: bool) -> None:
        """A batch that failed goes again unchanged, so that a store that did take it can tell."""
        if self._batch:
            await self._write_batch(self._batch, insist)
        if self._unwritten:
            tallies, self._unwritten = list(self._unwritten.values()), {}
            await self._write_batch(Batch(tallies, self._writer_id, next(self._batch_numbers)), insist)

    async def _write_batch(self, batch: Batch, insist: bool) -> None:
        self._batch = batch
        await self._store.run(lambda backend: backend.record(batch), insist=insist)
        self._batch = None

    def _add(self, tally: Tally) -> None:
        if any(tally.figures):
            key = tally.day, tally.name, tally.caller
            self._unwritten[key] = self._unwritten[key].plus(tally) if key in self._unwritten else tally
            self._writer.schedule()


def _micro(usd: float) -> int:
    return round(min(usd, 10**6) * MICRO)
