"""Identical calls share one task, which may outlive them all. Each cent of its cost is reported to one of them."""

import asyncio
import math
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple

from searchweave.calls.call import Call, CallPolicy, Outcome, Response, clock
from searchweave.calls.failures import Failure

# Callers whose deadlines are this close end together.
SAME_DEADLINE_S = 0.1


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
        left_behind = [shared for shared in self.calls if all(each.bill is self for each in shared.callers)]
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


class Waiter(NamedTuple):
    bill: Bill
    deadline: float
    patience: asyncio.Timeout


@dataclass
class SharedCall(Generic[Response]):
    """Its policy is the first caller's, with the latest deadline of any."""

    call: Call[Response]
    key: str
    policy: CallPolicy
    task: "asyncio.Task[Outcome[Response]]" = field(init=False)
    callers: list[Waiter] = field(default_factory=list)
    attempts: int = 0
    busy_s: float = 0
    last_failure: Failure | None = None
    cost_usd: float = 0  # Includes the estimate for a request that is on its way.
    is_sending: bool = False
    was_too_slow: bool = False  # A caller stopped waiting for a request that was on its way.
    _waited_s: float = 0
    _waiting_since: float | None = None
    _limit: asyncio.Timeout | None = None
    _limit_ends: float = math.inf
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

    async def join(self, policy: CallPolicy) -> Outcome[Response]:
        """The first caller to get the outcome is told its cost. To the others it is a reused answer.

        Raises `TimeoutError` at this caller's deadline, if the call goes on for another.
        """
        waiter = Waiter(_bill.get(Bill()), policy.deadline, asyncio.timeout(None))
        waiter.bill.calls.append(self)
        self.callers.append(waiter)
        try:
            async with waiter.patience:
                if policy is not self.policy:
                    self._accommodate(policy)
                outcome = await asyncio.shield(self.task)
        finally:
            self.callers.remove(waiter)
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

    @asynccontextmanager
    async def time_limit(self, seconds: float = math.inf) -> AsyncIterator[asyncio.Timeout]:
        """Ends at the deadline, or after `seconds`, not counting the time spent `waiting`."""
        self._limit_ends = clock() + seconds
        try:
            async with asyncio.timeout_at(min(self._limit_ends, self.policy.deadline)) as self._limit:
                yield self._limit
        finally:
            self._limit = None

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """A wait in our own queue. Unless an attempt has begun, the call is dropped if all its callers leave."""
        if not (self.callers or self.is_sending):
            raise asyncio.CancelledError
        self._waiting_since = since = clock()
        self._move_limit()
        try:
            yield
        finally:
            self._waited_s, self._waiting_since = self.waited_s, None
            self._limit_ends += clock() - since
            self._move_limit()

    def _accommodate(self, policy: CallPolicy) -> None:
        if policy.last_resort:
            self.policy = replace(self.policy, last_resort=True)
        if policy.deadline > self.policy.deadline + SAME_DEADLINE_S:
            self.policy = replace(self.policy, deadline=policy.deadline)
            self._move_limit()
        for _, deadline, patience in self.callers:
            if deadline < self.policy.deadline - SAME_DEADLINE_S and patience.when() is None:
                patience.reschedule(deadline)

    def _move_limit(self) -> None:
        if self._limit and not self._limit.expired():
            ends = self._limit_ends if self._waiting_since is None else math.inf
            self._limit.reschedule(min(ends, self.policy.deadline))
