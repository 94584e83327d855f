"""The attempts of one call: each admitted by the throttle, charged and run, and retried within the deadline."""

import asyncio
import math
import random
from contextlib import suppress
from dataclasses import replace
from typing import Generic

from searchweave.calls.call import TIMER_RESOLUTION_S, Call, Response, clock
from searchweave.calls.failures import Failure
from searchweave.calls.gate import Gate
from searchweave.calls.runner import HookRunner
from searchweave.calls.sharing import SharedCall
from searchweave.calls.throttle import Paused, Permit, Throttle
from searchweave.config.settings import Settings
from searchweave.contract.text import duration
from searchweave.store.backend import Charge
from searchweave.store.ledger import Ledger, OverBudget

MAX_ATTEMPTS = 3
FIRST_BACKOFF_S = 0.3
# A shorter wait is only our own work, and no queue.
NOTICEABLE_WAIT_S = 0.25


class Attempts(Generic[Response]):
    def __init__(
        self, shared: SharedCall[Response], throttle: Throttle, runner: HookRunner, ledger: Ledger, settings: Settings
    ) -> None:
        self._shared: SharedCall[Response] = shared
        self._call: Call[Response] = shared.call
        self._throttle = throttle
        self._runner = runner
        self._ledger = ledger
        self._attempt_s = (settings.search_http_timeout_ms or 0) / 1000 or shared.call.estimate.timeout_s
        # A caller may set any deadline, so a provider that had less time than this is not blamed for missing it.
        self._fair_s = min(self._attempt_s, (settings.request_timeout_ms or math.inf) / 1000 / 3)
        self._permit = Permit()
        self._started = 0.0
        self._is_counted = False

    async def run(self) -> tuple[Response, str] | Failure:
        """The response and its JSON, or the last failure. Raises `Paused` if that allowed no attempt."""
        shared = self._shared
        try:
            answer = await self._with_retries()
        except Paused:
            if not shared.last_failure:
                raise
            answer = shared.last_failure
        except asyncio.CancelledError:  # Nobody is waiting, but what has happened so far still counts.
            answer = shared.last_failure or Failure("skipped", "cancelled")
        if isinstance(answer, Failure):
            await self._count(answer)
        return answer

    async def _with_retries(self) -> tuple[Response, str] | Failure:
        shared, estimate, wait = self._shared, self._call.estimate, 0.0
        # A paid request that timed out may have been billed, and a retry would be too.
        billed_retries = MAX_ATTEMPTS if estimate.cost_usd == 0 else int(not estimate.slow)
        # A site or a document that was too slow for a local reader once would be so again.
        retry_timeouts = shared.policy.retry_timeouts and not self._call.provider.is_local
        while True:
            answer = await self._attempt(wait)
            if not isinstance(answer, Failure):
                return answer
            if answer.kind == "skipped":
                return shared.last_failure or answer
            billed_retries -= answer.maybe_billed
            is_exhausted = shared.attempts >= (2 if answer.kind == "bad_reply" else MAX_ATTEMPTS) or billed_retries < 0
            if not answer.retryable or is_exhausted or (answer.kind == "timeout" and not retry_timeouts):
                return answer
            backoff = FIRST_BACKOFF_S * 2 ** (shared.attempts - 1)
            wait = max(backoff, answer.retry_after or 0) + random.uniform(0, backoff / 2)
            if clock() + wait >= shared.policy.deadline:
                asked = f"; it asks for a wait of {duration(answer.retry_after)}" if answer.retry_after else ""
                return replace(answer, message=answer.message + asked)
            if self._permit.is_probe:
                return answer

    async def _attempt(self, wait: float) -> tuple[Response, str] | Failure:
        shared, throttle = self._shared, self._throttle
        with suppress(Exception):  # The attempt will meet the same error, and report it.
            self._runner.client(self._call.provider)  # Making the client is slow, and would bunch the first requests.
        permit, attempts = None, shared.attempts
        try:
            with shared.waiting():
                async with shared.time_limit():
                    if wait:
                        await asyncio.sleep(wait)
                    permit = await throttle.admit(shared, self._attempt_s)
                    needed_s = throttle.needed_s if shared.waited_s > NOTICEABLE_WAIT_S else 0
                    if clock() + needed_s >= shared.policy.deadline:
                        raise TimeoutError
                    charge = await self._ledger.charge(self._call.provider.name, self._call.estimate.cost_usd or 0)
            self._permit = permit
            return await self._send(charge)
        except TimeoutError:
            return Failure.not_asked(shared.waited_s)
        except OverBudget as refusal:
            return Failure("skipped", str(refusal), over_budget=True)
        finally:
            if permit:
                throttle.release(permit, was_used=shared.attempts > attempts)

    async def _send(self, charge: Charge) -> tuple[Response, str] | Failure:
        shared, price = self._shared, self._call.estimate.cost_usd or 0
        self._started, waited_s = clock(), shared.waited_s
        shared.attempts += 1
        shared.cost_usd += price
        shared.is_sending = True
        try:
            answer = await self._runner.run(
                self._call, self._attempt_s, Gate(shared, self._throttle, self._permit.turn)
            )
        except asyncio.CancelledError:
            if shared.was_too_slow:  # A command ends before the request can time out.
                message = f"no answer within {duration(clock() - self._started)}"
                shared.last_failure = Failure("timeout", message, maybe_billed=True)
            raise
        finally:
            shared.is_sending = False
            shared.busy_s += (busy_s := clock() - self._started - (shared.waited_s - waited_s))
        if not isinstance(answer, Failure):
            cost = price if answer[0].cost_usd is None else answer[0].cost_usd
        else:
            cost = price * answer.maybe_billed
            if answer.kind == "timeout" and clock() + TIMER_RESOLUTION_S >= shared.policy.deadline:
                was_held_up = shared.waited_s > busy_s and shared.attempts == 1
                answer = Failure.out_of_time(shared.waited_s) if was_held_up else answer
                answer = replace(answer, ran_out_of_time=was_held_up or busy_s < self._fair_s)
        shared.cost_usd += cost - price
        await self._ledger.settle(charge, cost)
        await self._tell_throttle(answer if isinstance(answer, Failure) else None, busy_s)
        return answer

    async def _tell_throttle(self, failure: Failure | None, seconds: float) -> None:
        """What other calls need to know without waiting for this one's retries."""
        if not failure:
            await self._throttle.answered(self._tests_pause, seconds)
        elif failure.kind != "skipped":
            self._shared.last_failure = failure
            if failure.retry_after and not self._call.provider.is_local:
                await self._throttle.told_to_wait(failure.retry_after, failure.message)
            if failure.kind == "timeout" or self._permit.is_probe:
                await self._count(failure)

    async def _count(self, failure: Failure) -> None:
        """A call counts against its provider once at most. When a local reader fails, the site is at fault."""
        if self._is_counted or failure.kind == "skipped" or failure.ran_out_of_time or self._call.provider.is_local:
            return
        self._is_counted = True
        if failure.kind in ("rejected", "unreadable"):  # It answered, and the fault is not its own.
            await self._throttle.answered(self._tests_pause, None)
        else:
            await self._throttle.failed(self._call, failure, self._permit.is_probe, self._started)

    @property
    def _tests_pause(self) -> bool:
        return self._permit.is_probe or self._shared.policy.ignore_pauses
