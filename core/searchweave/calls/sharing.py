"""Identical calls share one task, which may outlive them all."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Generic

from searchweave.calls.call import Call, CallPolicy, Outcome, Response
from searchweave.calls.failures import Failure


@dataclass
class SharedCall(Generic[Response]):
    call: Call[Response]
    key: str
    policy: CallPolicy
    task: "asyncio.Task[Outcome[Response]]" = field(init=False)
    attempts: int = 0
    busy_s: float = 0
    last_failure: Failure | None = None
    cost_usd: float = 0  # Includes the estimate for a request that is on its way.
    _reported_usd: float = 0
    _callers: int = 0
    _is_queued: bool = False
    _is_delivered: bool = False

    async def join(self) -> Outcome[Response]:
        """The first caller to get the outcome is told its cost. To the others it is a reused answer."""
        self._callers += 1
        try:
            outcome = await asyncio.shield(self.task)
        finally:
            self._callers -= 1
            if not self._callers and (self._is_queued or self.call.provider.is_local):  # Nothing has been paid for.
                self.task.cancel()
        if self._is_delivered and outcome.response:
            return replace(outcome, unpriced=False, age_s=outcome.age_s or 0)
        self._is_delivered = True
        return replace(outcome, cost_usd=self.unreported_cost())

    def unreported_cost(self) -> float:
        """Each cent is reported to one caller."""
        cost = max(self.cost_usd - self._reported_usd, 0)
        self._reported_usd += cost
        return cost

    @contextmanager
    def queued(self) -> Iterator[None]:
        """A wait in which nothing is being paid for, so the call is dropped if all its callers leave."""
        if not self._callers:
            raise asyncio.CancelledError
        self._is_queued = True
        try:
            yield
        finally:
            self._is_queued = False
