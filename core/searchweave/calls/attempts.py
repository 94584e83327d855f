"""The attempts of one call: retries within its deadline, each with its price reserved and then settled."""

import asyncio
import random
from contextlib import suppress
from dataclasses import dataclass, replace

from searchweave.calls.call import Response, clock
from searchweave.calls.failures import Failure
from searchweave.calls.runner import HookRunner
from searchweave.calls.sharing import SharedCall
from searchweave.calls.throttle import Throttle
from searchweave.contract.text import duration
from searchweave.store.ledger import Ledger, OverBudget

MAX_ATTEMPTS = 3
FIRST_BACKOFF_S = 0.3


@dataclass(frozen=True)
class Attempts:
    """`timeout_s`, if set, replaces each provider's own limit for one attempt."""

    runner: HookRunner
    ledger: Ledger
    timeout_s: float | None

    async def run(self, shared: SharedCall[Response], throttle: Throttle) -> tuple[Response, str] | Failure:
        """The response and its JSON, or the last failure."""
        estimate = shared.call.estimate
        # A paid request that timed out may have been billed, and a retry would be too.
        billed_retries = MAX_ATTEMPTS if estimate.cost_usd == 0 else int(not estimate.slow)
        # A site or a document that was too slow for a local reader once would be so again.
        retry_timeouts = shared.policy.retry_timeouts and not shared.call.provider.is_local
        wait = throttle.not_before - clock()
        while True:
            answer = await self._when_admitted(shared, throttle, wait)
            if not isinstance(answer, Failure):
                return answer
            if answer.kind == "skipped":
                return shared.last_failure or answer
            shared.last_failure = answer
            billed_retries -= answer.maybe_billed
            is_exhausted = shared.attempts >= (2 if answer.kind == "bad_reply" else MAX_ATTEMPTS) or billed_retries < 0
            if not answer.retryable or is_exhausted or (answer.kind == "timeout" and not retry_timeouts):
                return answer
            backoff = FIRST_BACKOFF_S * 2 ** (shared.attempts - 1)
            wait = max(backoff, answer.retry_after or 0) + random.uniform(0, backoff / 2)
            if clock() + wait >= shared.policy.deadline:
                asked = f"; it asks for a wait of {duration(answer.retry_after)}" if answer.retry_after else ""
                return replace(answer, message=answer.message + asked)

    async def _when_admitted(
        self, shared: SharedCall[Response], throttle: Throttle, wait: float
    ) -> tuple[Response, str] | Failure:
        with suppress(Exception):  # The attempt will meet the same error, and report it.
            self.runner.client(shared.call.provider)  # Making the client is slow, and would bunch the first requests.
        queued_at = clock() + max(wait, 0)
        try:
            with shared.queued():
                async with asyncio.timeout_at(shared.policy.deadline):
                    if wait > 0:
                        await asyncio.sleep(wait)
                    await throttle.acquire()
        except TimeoutError:
            return Failure("skipped", "the deadline passed while the request waited its turn under the rate limit")
        started = clock()
        try:
            answer = await self._paid_for(shared)
        finally:
            throttle.release()
        queued_s, ended = started - queued_at, clock()
        if isinstance(answer, Failure) and ended >= shared.policy.deadline and queued_s > ended - started:
            return Failure("skipped", f"the deadline passed after {duration(queued_s)} in the rate limit's queue")
        return answer

    async def _paid_for(self, shared: SharedCall[Response]) -> tuple[Response, str] | Failure:
        call, price = shared.call, shared.call.estimate.cost_usd or 0
        seconds = min(self.timeout_s or call.estimate.timeout_s, shared.policy.deadline - clock())
        if seconds <= 0:
            return Failure("skipped", "no time was left to ask it")
        try:
            reservation = await self.ledger.reserve(price, seconds)
        except OverBudget as refusal:
            return Failure("skipped", str(refusal))
        cost, started = price, clock()
        shared.attempts += 1
        shared.cost_usd += price
        try:
            answer = await self.runner.run(call, seconds)
            if isinstance(answer, Failure):
                cost *= answer.maybe_billed
            elif answer[0].cost_usd is not None:
                cost = answer[0].cost_usd
            return answer
        finally:
            shared.busy_s += clock() - started
            shared.cost_usd += cost - price
            await self.ledger.settle(call.provider.name, reservation, cost)
