"""The one way to call a provider: join an identical call, or recall an answer, or check the pause and make attempts."""

import asyncio
from dataclasses import replace
from typing import Any

from searchweave.calls.attempts import Attempts
from searchweave.calls.cache import AnswerCache
from searchweave.calls.call import Call, CallPolicy, Outcome, Response
from searchweave.calls.failures import Failure
from searchweave.calls.sharing import SharedCall
from searchweave.calls.throttle import Throttle
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.plugin import Capability


class Dispatcher:
    def __init__(self, attempts: Attempts, cache: AnswerCache) -> None:
        self.cache = cache
        self.ledger = attempts.ledger
        self._attempts = attempts
        self._running: dict[tuple[str, bool], SharedCall[Any]] = {}
        self._throttles: dict[tuple[UsableProvider, Capability], Throttle] = {}

    async def call(self, call: Call[Response], policy: CallPolicy) -> Outcome[Response]:
        """Never raises: whatever goes wrong is the outcome's failure."""
        key = self.cache.key(call)
        shared = self._running.get((key, call.request.fresh))
        if not shared or shared.task.done() or shared.task.cancelling():
            shared = self._running[key, call.request.fresh] = SharedCall(call, key, policy)
            shared.task = asyncio.create_task(self._run(shared))
        elif policy.last_resort:
            shared.policy = replace(shared.policy, last_resort=True)
        return await shared.join()

    def abandoned(self, call: Call[Response], reason: str) -> Outcome[Response]:
        """The outcome for a caller that stops waiting. A request that is on its way will be billed."""
        cost = 0.0
        if shared := self._running.get((self.cache.key(call), call.request.fresh)):
            reason += f" (so far: {shared.last_failure.message})" if shared.last_failure else ""
            cost = shared.unreported_cost()
        return Outcome(call.provider.name, failure=Failure("skipped", reason), cost_usd=cost)

    def throttle(self, provider: UsableProvider, capability: Capability) -> Throttle:
        if (provider, capability) not in self._throttles:
            declared, setting = getattr(provider.plugin.declaration, f"{capability}_rate"), provider.settings.rate_limit
            self._throttles[provider, capability] = Throttle(declared if setting is None else setting)
        return self._throttles[provider, capability]

    async def close(self) -> None:
        tasks = [shared.task for shared in self._running.values()]
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=0.5)
        await self._attempts.runner.close()
        await self.cache.writer.close()
        await self.ledger.writer.close()

    async def _run(self, shared: SharedCall[Response]) -> Outcome[Response]:
        call = shared.call
        try:
            if call.defect:
                return Outcome(
                    call.provider.name, failure=self._attempts.runner.redacted(Failure("internal", call.defect))
                )
            return await self.cache.recall(call, shared.key) or await self._unless_paused(shared)
        finally:
            if self._running.get((shared.key, call.request.fresh)) is shared:
                del self._running[shared.key, call.request.fresh]

    async def _unless_paused(self, shared: SharedCall[Response]) -> Outcome[Response]:
        call, name = shared.call, shared.call.provider.name
        throttle = self.throttle(call.provider, call.capability)
        paused = throttle.why_paused()
        if paused and (not shared.policy.last_resort or throttle.not_before >= shared.policy.deadline):
            return Outcome(name, failure=Failure("skipped", paused), paused=True)
        is_probe = bool(throttle.pause_s) and not paused
        throttle.probing |= is_probe
        try:
            answer = await self._attempts.run(shared, throttle)
        except asyncio.CancelledError:  # Nobody is waiting, but what has happened so far still counts.
            answer = shared.last_failure or Failure("skipped", "cancelled")
        finally:
            throttle.probing &= not is_probe
        failure = answer if isinstance(answer, Failure) else None
        if not call.provider.is_local:  # When a local reader fails, the site is at fault.
            throttle.record(failure, is_probe)
        if shared.attempts:
            self.ledger.count_call(name, shared.busy_s, failed=bool(failure))
        if isinstance(answer, Failure):
            return Outcome(name, failure=answer, obstacle=answer.obstacle)
        response, as_json = answer
        if not (obstacle := shared.policy.inspect(response)):
            self.cache.remember(shared.key, as_json)
        unpriced = response.cost_usd is None and call.estimate.cost_usd is None
        return Outcome(name, response, obstacle=obstacle, unpriced=unpriced)
