"""The one way to call a provider: reuse, pausing, pacing, budget, deadline and retries."""

import asyncio
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from searchweave.calls.cache import AnswerCache
from searchweave.calls.call import Call, Outcome, Response
from searchweave.calls.failures import Failure
from searchweave.calls.pacing import Pacer
from searchweave.calls.runner import HookRunner
from searchweave.calls.throttle import Breaker
from searchweave.contract.text import duration
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.plugin import Capability
from searchweave.store.ledger import Ledger, OverBudget

MAX_ATTEMPTS = 3
FIRST_BACKOFF_S = 0.3


@dataclass(frozen=True)
class CallPolicy:
    """`deadline` is on the event loop's clock. A last resort is tried even while it is paused."""

    deadline: float
    last_resort: bool = False
    retry_timeouts: bool = True
    worth_keeping: Callable[[Any], bool] = bool


@dataclass
class SharedCall(Generic[Response]):
    """The work behind a call, which identical calls share and which may outlive them all."""

    call: Call[Response]
    key: str
    terms: CallPolicy
    task: "asyncio.Task[Outcome[Response]]" = field(init=False)
    callers: int = 0
    idle: bool = False
    sent: int = 0
    busy_s: float = 0
    failure: Failure | None = None
    cost_usd: float = 0  # With the estimate for a request that is on its way.
    reported_usd: float = 0
    answered: bool = False

    def unreported_cost(self) -> float:
        """Each cent is reported to one caller."""
        cost = max(self.cost_usd - self.reported_usd, 0)
        self.reported_usd += cost
        return cost

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """A stretch in which nothing is being paid for, so the flight is dropped if its callers leave."""
        if not self.callers:
            raise asyncio.CancelledError
        self.idle = True
        try:
            yield
        finally:
            self.idle = False


class Dispatcher:
    def __init__(self, sender: HookRunner, reuse: AnswerCache, ledger: Ledger, attempt_s: float | None) -> None:
        self._sender = sender
        self._reuse = reuse
        self._ledger = ledger
        self._attempt_s = attempt_s
        self._flights: dict[tuple[str, bool], SharedCall[Any]] = {}
        self._lanes: dict[tuple[UsableProvider, Capability], tuple[Pacer, Breaker]] = {}

    async def call(self, call: Call[Response], terms: CallPolicy) -> Outcome[Response]:
        key = self._reuse.key(call)
        flight = self._flights.get((key, call.request.fresh))
        if not flight or flight.task.done() or flight.task.cancelling():
            flight = self._flights[key, call.request.fresh] = SharedCall(call, key, terms)
            flight.task = asyncio.create_task(self._fly(flight))
        elif terms.last_resort:
            flight.terms = replace(flight.terms, last_resort=True)
        flight.callers += 1
        try:
            outcome = await asyncio.shield(flight.task)
        finally:
            flight.callers -= 1
            if flight.idle and not flight.callers:
                flight.task.cancel()
        if flight.answered and outcome.response:  # To all but the first caller, it is a reused answer.
            return replace(outcome, unpriced=False, age_s=outcome.age_s or 0)
        flight.answered = True
        return replace(outcome, cost_usd=flight.unreported_cost())

    async def recall(self, call: Call[Response]) -> Outcome[Response] | None:
        return await self._reuse.recall(call, self._reuse.key(call))

    def too_slow(self, call: Call[Response], waited_s: float) -> Outcome[Response]:
        """The outcome for a caller that stops waiting. A request that is on its way will be billed."""
        message = f"too slow: no answer {duration(waited_s)} after the first results"
        cost = 0.0
        if flight := self._flights.get((self._reuse.key(call), call.request.fresh)):
            message += f" (so far: {flight.failure.message})" if flight.failure else ""
            cost = flight.unreported_cost()
        return Outcome(call.provider.name, failure=Failure("skipped", message), cost_usd=cost)

    def why_paused(self, provider: UsableProvider, capability: Capability) -> str | None:
        lane = self._lanes.get((provider, capability))
        return lane[1].why_paused(_clock()) if lane else None

    async def close(self) -> None:
        tasks = [flight.task for flight in self._flights.values()]
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=0.5)
        await self._sender.close()

    async def _fly(self, flight: SharedCall[Response]) -> Outcome[Response]:
        call = flight.call
        try:
            if call.defect:
                failure = self._sender.redacted(Failure("internal", f"its estimate hook {call.defect}"))
                return Outcome(call.provider.name, failure=failure)
            return await self._reuse.recall(call, flight.key) or await self._unless_paused(flight)
        finally:
            if self._flights.get((flight.key, call.request.fresh)) is flight:
                del self._flights[flight.key, call.request.fresh]

    async def _unless_paused(self, flight: SharedCall[Response]) -> Outcome[Response]:
        call, name = flight.call, flight.call.provider.name
        _, breaker = self._lane(call)
        paused = breaker.why_paused(_clock())
        if paused and (not flight.terms.last_resort or breaker.not_before >= flight.terms.deadline):
            return Outcome(name, failure=Failure("skipped", paused), paused=True)
        is_probe = breaker.needs_probe and not paused
        breaker.probing |= is_probe
        try:
            answer = await self._attempts(flight)
        except asyncio.CancelledError:  # Nobody is waiting, but what has happened so far still counts.
            answer = flight.failure or Failure("skipped", "cancelled")
        finally:
            breaker.probing &= not is_probe
        failure = answer if isinstance(answer, Failure) else None
        if not call.provider.plugin.declaration.local:  # A local reader's failures are the sites'.
            breaker.record(failure, _clock(), is_probe)
        if flight.sent:
            self._ledger.count_call(name, flight.busy_s, failed=bool(failure))
        if isinstance(answer, Failure):
            return Outcome(name, failure=answer)
        response, as_json = answer
        if flight.terms.worth_keeping(response):
            self._reuse.remember(flight.key, as_json)
        return Outcome(name, response, unpriced=response.cost_usd is None and call.estimate.cost_usd is None)

    async def _attempts(self, flight: SharedCall[Response]) -> tuple[Response, str] | Failure:
        estimate = flight.call.estimate
        # A paid request that timed out may have been billed, and a retry would be too.
        billed_retries = MAX_ATTEMPTS if estimate.cost_usd == 0 else int(not estimate.slow)
        # What outlasted a local reader once, a site or a document, would do so again.
        retry_timeouts = flight.terms.retry_timeouts and not flight.call.provider.plugin.declaration.local
        wait = self._lane(flight.call)[1].not_before - _clock()
        while True:
            answer = await self._attempt(flight, wait)
            if not isinstance(answer, Failure):
                return answer
            if answer.kind == "skipped":
                return flight.failure or answer
            flight.failure = answer
            billed_retries -= answer.maybe_billed
            moves_on = answer.kind == "timeout" and not retry_timeouts
            if not answer.retryable or flight.sent >= MAX_ATTEMPTS or billed_retries < 0 or moves_on:
                return answer
            backoff = FIRST_BACKOFF_S * 2 ** (flight.sent - 1)
            wait = max(backoff, answer.retry_after or 0) + random.uniform(0, backoff / 2)
            if _clock() + wait >= flight.terms.deadline:
                asked = f"; it asks for a wait of {duration(answer.retry_after)}" if answer.retry_after else ""
                return replace(answer, message=answer.message + asked)

    async def _attempt(self, flight: SharedCall[Response], wait: float) -> tuple[Response, str] | Failure:
        pacer, _ = self._lane(flight.call)
        self._sender.client(flight.call.provider)  # Slow the first time, which would bunch the paced requests.
        queued_at = _clock() + max(wait, 0)
        try:
            with flight.waiting():
                async with asyncio.timeout_at(flight.terms.deadline):
                    if wait > 0:
                        await asyncio.sleep(wait)
                    await pacer.acquire()
        except TimeoutError:
            return Failure("skipped", "the deadline passed while the request waited its turn under the rate limit")
        started = _clock()
        try:
            answer = await self._paid_for(flight)
        finally:
            pacer.release()
        queued_s, ended = started - queued_at, _clock()
        if isinstance(answer, Failure) and ended >= flight.terms.deadline and queued_s > ended - started:
            return Failure("skipped", f"the deadline passed after {duration(queued_s)} in the rate limit's queue")
        return answer

    async def _paid_for(self, flight: SharedCall[Response]) -> tuple[Response, str] | Failure:
        call, price = flight.call, flight.call.estimate.cost_usd
        seconds = min(self._attempt_s or call.estimate.timeout_s, flight.terms.deadline - _clock())
        if seconds <= 0:
            return Failure("skipped", "no time was left to ask it")
        try:
            reservation = await self._ledger.reserve(price, seconds)
        except OverBudget as refusal:
            return Failure("skipped", str(refusal))
        cost, started = price or 0, _clock()
        flight.sent += 1
        flight.cost_usd += cost
        try:
            answer = await self._sender.send(call, seconds)
            if isinstance(answer, Failure):
                cost *= answer.maybe_billed
            elif answer[0].cost_usd is not None:
                cost = answer[0].cost_usd
            return answer
        finally:
            flight.busy_s += _clock() - started
            flight.cost_usd += cost - (price or 0)
            await self._ledger.settle(call.provider.name, reservation, cost)

    def _lane(self, call: Call[Any]) -> tuple[Pacer, Breaker]:
        """Search and fetch are limited and paused apart."""
        key = call.provider, call.capability
        if key not in self._lanes:
            own = getattr(call.provider.plugin.declaration, f"{call.capability}_rate")
            setting = call.provider.settings.rate_limit
            self._lanes[key] = Pacer(own if setting is None else setting), Breaker()
        return self._lanes[key]


def _clock() -> float:
    return asyncio.get_running_loop().time()
