"""The attempts of one call: each admitted by the throttle, charged and run, and retried within the deadline."""

import asyncio
import math
import random
from contextlib import suppress
from dataclasses import replace
from typing import Generic

from searchweave.calls.call import TIMER_RESOLUTION_S, Call, CallPolicy, Response
from searchweave.calls.failures import Failure
from searchweave.calls.health import Health
from searchweave.calls.runner import HookRunner
from searchweave.calls.tab import Tab
from searchweave.config.settings import Settings
from searchweave.contract.text import duration
from searchweave.store.ledger import OverBudget
from searchweave.throttle.gate import Gate
from searchweave.throttle.throttle import Paused, Permit, Throttle, Ticket
from searchweave.throttle.timer import Timer, clock

MAX_ATTEMPTS = 3
FIRST_BACKOFF_S = 0.3
# A shorter wait is only our own work, and no queue.
NOTICEABLE_WAIT_S = 0.25


class Attempts(Generic[Response]):
    """Once `is_wanted` is false, a request that is on its way may finish, but no other is sent."""

    def __init__(
        self,
        call: Call[Response],
        policy: CallPolicy,
        throttle: Throttle,
        runner: HookRunner,
        tab: Tab,
        settings: Settings,
    ) -> None:
        self.is_wanted = True
        self.count = 0
        self.busy_s = 0.0
        self.last_failure: Failure | None = None
        self._call: Call[Response] = call
        self._throttle = throttle
        self._runner = runner
        self._tab = tab
        self._health = Health(call, throttle)
        self._timer = Timer(policy.deadline)
        attempt_s = (settings.search_http_timeout_ms or 0) / 1000 or call.estimate.timeout_s
        self._ticket = Ticket(
            self._timer,
            attempt_s,
            is_paid=call.price_usd != 0,
            is_last_resort=policy.last_resort,
            ignores_pauses=policy.ignore_pauses,
        )
        self._permit = Permit(self._ticket)
        # A site or a document that was too slow for a local reader once would be so again.
        self._retries_timeouts = policy.retry_timeouts and not call.provider.is_local
        # A caller may set any deadline, so a provider that had less time than this is not blamed for missing it.
        self._fair_s = min(attempt_s, (settings.request_timeout_ms or math.inf) / 1000 / 3)
        self._sent_at = 0.0
        self._is_sending = False
        self._was_too_slow = False

    @property
    def deadline(self) -> float:
        return self._timer.deadline

    @property
    def queued_s(self) -> float:
        """The time spent in our own queues, which is not the provider's slowness."""
        return self._timer.queued_s

    @property
    def is_queued(self) -> bool:
        """Whether it waits to make an attempt, with nothing being paid for."""
        return self._timer.is_queued and not self._is_sending

    def extend_to(self, deadline: float) -> None:
        self._timer.extend_to(deadline)

    def make_last_resort(self) -> None:
        self._ticket.is_last_resort = True

    def mark_too_slow(self) -> None:
        """A caller has stopped waiting. If the request is then cancelled before it ends, that counts as a timeout."""
        self._was_too_slow |= self._is_sending

    async def run(self) -> tuple[Response, str] | Failure:
        """The response and its JSON, or the last failure. Raises `Paused` if a pause allowed no attempt."""
        try:
            answer = await self._with_retries()
        except Paused:
            if not self.last_failure:
                raise
            answer = self.last_failure
        except asyncio.CancelledError:  # Nobody is waiting, but what has happened so far still counts.
            answer = self.last_failure or Failure("skipped", "cancelled")
        if isinstance(answer, Failure):
            await self._health.call_failed(answer, self._permit, self._sent_at)
        return answer

    async def _with_retries(self) -> tuple[Response, str] | Failure:
        estimate, wait = self._call.estimate, 0.0
        # A paid request that timed out may have been billed, and a retry would be too.
        billed_retries = MAX_ATTEMPTS if estimate.cost_usd == 0 else int(not estimate.slow)
        while self.is_wanted:
            answer = await self._attempt(wait)
            if not isinstance(answer, Failure):
                return answer
            if answer.kind == "skipped":
                return self.last_failure or answer
            billed_retries -= answer.cost_usd != 0
            is_exhausted = self.count >= (2 if answer.kind == "bad_reply" else MAX_ATTEMPTS) or billed_retries < 0
            if not answer.retryable or is_exhausted or (answer.kind == "timeout" and not self._retries_timeouts):
                return answer
            backoff = FIRST_BACKOFF_S * 2 ** (self.count - 1)
            wait = max(backoff, answer.retry_after or 0) + random.uniform(0, backoff / 2)
            if wait >= self._timer.left_s:
                asked = f"; it asks for a wait of {duration(answer.retry_after)}" if answer.retry_after else ""
                return replace(answer, message=answer.message + asked)
            if self._permit.is_probe:
                return answer
        return self.last_failure or Failure("skipped", "cancelled")

    async def _attempt(self, wait: float) -> tuple[Response, str] | Failure:
        with suppress(Exception):  # The attempt will meet the same error, and report it.
            self._runner.client(self._call.provider)  # Making the client is slow, and would bunch the first requests.
        permit, earlier_attempts = None, self.count
        try:
            with self._timer.queued():
                async with self._timer.limit():
                    if wait:
                        await asyncio.sleep(wait)
                    permit = await self._throttle.admit(self._ticket)
                    if self._timer.left_s <= (self._throttle.needed_s if self.queued_s > NOTICEABLE_WAIT_S else 0):
                        raise TimeoutError
                    await self._tab.charge(self._call.price_usd)
            self._permit = permit
            return await self._send()
        except TimeoutError:
            return Failure.not_asked(self.queued_s)
        except OverBudget as refusal:
            return Failure("skipped", str(refusal), over_budget=refusal.cause)
        finally:
            if permit:
                self._throttle.release(permit, was_used=self.count > earlier_attempts)

    async def _send(self) -> tuple[Response, str] | Failure:
        self._sent_at, queued_before_s = clock(), self.queued_s
        self.count += 1
        self._is_sending = True
        self._ticket.is_retry = True  # From now on, any wait of this call is that of a retry.
        try:
            answer = await self._runner.run(self._call, Gate(self._throttle, self._permit), self._tab.reserve)
        except asyncio.CancelledError:
            if self._was_too_slow:  # The command line exits before a straggler times out, so count the timeout now.
                message = f"no answer within {duration(clock() - self._sent_at)}"
                self.last_failure = Failure("timeout", message, cost_usd=None)
            raise
        finally:
            self._is_sending = False
            self.busy_s += (busy_s := clock() - self._sent_at - (self.queued_s - queued_before_s))
        if not isinstance(answer, Failure):
            self._tab.settle(answer[0].cost_usd)
            await self._health.attempt_answered(answer[0], self._permit, busy_s)
            return answer
        self._tab.settle(answer.cost_usd)
        failure = self._excused(answer, busy_s)
        if failure.kind != "skipped":
            self.last_failure = failure
            await self._health.attempt_failed(failure, self._permit, self._sent_at)
        return failure

    def _excused(self, failure: Failure, busy_s: float) -> Failure:
        """A timeout at the deadline is not the provider's fault if our queue or the caller left it too little time."""
        if failure.kind != "timeout" or self._timer.left_s > TIMER_RESOLUTION_S:
            return failure
        if self.queued_s > busy_s and self.count == 1:
            return Failure.out_of_time(self.queued_s)
        return replace(failure, ran_out_of_time=busy_s < self._fair_s)
