"""Identical calls share one task, which may outlive them all. Each cent of its cost is reported to one of them."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from searchweave.calls.call import Call, CallPolicy, Outcome, Response, clock
from searchweave.calls.failures import Failure


@dataclass(eq=False)
class Bill:
    """What one tool call has run up, for when it ends with no reply to say so."""

    reported_usd: float = 0
    calls: list["SharedCall[Any]"] = field(default_factory=list)

    @property
    def providers(self) -> list[str]:
        return list(dict.fromkeys(shared.call.provider.name for shared in self.calls if shared.attempts))

    def close(self) -> float:
        """The whole cost, with that of the requests on their way for which nobody else is waiting."""
        left_behind = [shared for shared in self.calls if set(shared.callers) <= {self}]
        return self.reported_usd + sum(shared.take_unreported() for shared in left_behind)


_bill: ContextVar[Bill] = ContextVar("bill")


@contextmanager
def billed() -> Iterator[Bill]:
    """The calls that are made within, by any task, go on this bill."""
    token = _bill.set(bill := Bill())
    try:
        yield bill
    finally:
        _bill.reset(token)


@dataclass
class SharedCall(Generic[Response]):
    call: Call[Response]
    key: str
    policy: CallPolicy
    task: "asyncio.Task[Outcome[Response]]" = field(init=False)
    callers: list[Bill] = field(default_factory=list)
    attempts: int = 0
    busy_s: float = 0
    last_failure: Failure | None = None
    cost_usd: float = 0  # Includes the estimate for a request that is on its way.
    is_sending: bool = False
    was_too_slow: bool = False  # A caller stopped waiting for a request that was on its way.
    _waited_s: float = 0
    _waiting_since: float | None = None
    _reported_usd: float = 0
    _is_delivered: bool = False

    @property
    def is_queued(self) -> bool:
        """Whether it waits to make an attempt, with nothing being paid for."""
        return self._waiting_since is not None and not self.is_sending

    @property
    def waited_s(self) -> float:
        """The time that it has spent in our own queues, which is not the provider's slowness."""
        return self._waited_s + (0 if self._waiting_since is None else clock() - self._waiting_since)

    async def join(self) -> Outcome[Response]:
        """The first caller to get the outcome is told its cost. To the others it is a reused answer."""
        bill = _bill.get(None) or Bill()
        bill.calls.append(self)
        self.callers.append(bill)
        try:
            outcome = await asyncio.shield(self.task)
        finally:
            self.callers.remove(bill)
            if not self.callers and (self.is_queued or self.call.provider.is_local):  # Nothing has been paid for.
                self.task.cancel()
        if self._is_delivered and outcome.response:
            return replace(outcome, unpriced=False, age_s=outcome.age_s or 0)
        self._is_delivered = True
        return replace(outcome, cost_usd=self.report_cost())

    def report_cost(self) -> float:
        cost = self.take_unreported()
        if bill := _bill.get(None):
            bill.reported_usd += cost
        return cost

    def take_unreported(self) -> float:
        cost = max(self.cost_usd - self._reported_usd, 0)
        self._reported_usd += cost
        return cost

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """A wait in our own queue. Unless an attempt has begun, the call is dropped if all its callers leave."""
        if not (self.callers or self.is_sending):
            raise asyncio.CancelledError
        self._waiting_since = clock()
        try:
            yield
        finally:
            self._waited_s, self._waiting_since = self.waited_s, None
