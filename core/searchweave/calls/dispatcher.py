"""The one way to call a provider: join an identical call, or recall an answer, or make attempts."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from searchweave.calls.attempts import Attempts
from searchweave.calls.cache import AnswerCache
from searchweave.calls.call import Call, CallPolicy, Outcome, Response
from searchweave.calls.failures import Failure
from searchweave.calls.health import Health, throttle_key
from searchweave.calls.runner import HookRunner
from searchweave.calls.sharing import SharedCall
from searchweave.calls.tab import Tab
from searchweave.config.settings import Settings
from searchweave.contract.models import FetchResponse
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.plugin import Capability
from searchweave.store.ledger import Ledger
from searchweave.store.store import Store
from searchweave.throttle.state import ThrottleState
from searchweave.throttle.throttle import Paused, Throttle


@dataclass
class Dispatcher:
    runner: HookRunner
    cache: AnswerCache
    ledger: Ledger
    store: Store
    settings: Settings
    now: Callable[[], float]
    _running: dict[tuple[str, bool], SharedCall[Any]] = field(default_factory=dict)
    _throttles: dict[tuple[UsableProvider, Capability], Throttle] = field(default_factory=dict)

    async def call(self, call: Call[Response], policy: CallPolicy) -> Outcome[Response]:
        """Never raises: whatever goes wrong is the outcome's failure."""
        shared = self._in_flight(call)
        if not shared or shared.task.done() or shared.task.cancelling():
            shared = self._start(call, policy)
        outcome = await shared.join(policy)
        if outcome.failure and outcome.failure.over_budget in ("caller", "unchecked") and not shared.is_paid_by(policy):
            # The starter's own budget was spent or could not be checked, and it does not bind this caller.
            return await self.call(call, policy)
        return outcome

    def queue_delay_s(self, call: Call[Response]) -> float:
        """How long our own queues held up a request that is now on its way."""
        attempts = shared.attempts if (shared := self._in_flight(call)) else None
        return attempts.queued_s if attempts and attempts.count and not attempts.is_queued else 0

    def abandoned(
        self, call: Call[Response], policy: CallPolicy, reason: str, *, retryable: bool = False
    ) -> Outcome[Response]:
        """The outcome for a caller that is about to stop waiting."""
        failure, shared = Failure("skipped", reason, ran_out_of_time=retryable), self._in_flight(call)
        return shared.abandon(policy, failure) if shared else Outcome(call.provider.name, failure=failure)

    async def another_answered(self, call: Call[Response], failure: Failure) -> None:
        """Another provider has since answered the request that this call failed on."""
        await Health(call, self._throttle(call)).another_answered(failure)

    async def flush(self) -> None:
        """When this returns, any process can see what was spent and reuse what was answered."""
        await asyncio.gather(self.ledger.flush(), self.cache.flush())

    def known_states(self) -> dict[tuple[UsableProvider, Capability], ThrottleState]:
        """What this process knows of each throttle without the store."""
        return {whose: throttle.state.known for whose, throttle in self._throttles.items()}

    async def close(self) -> None:
        tasks = [shared.task for shared in self._running.values()]
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=0.5)
        await self.ledger.close()
        for throttle in self._throttles.values():
            await throttle.close()
        await self.cache.close()
        await self.runner.close()

    def _throttle(self, call: Call[Response]) -> Throttle:
        provider, capability = whose = call.provider, call.capability
        if whose not in self._throttles:
            declared, setting = getattr(provider.plugin.declaration, f"{capability}_rate"), provider.settings.rate_limit
            per_second = declared if setting is None else setting
            self._throttles[whose] = Throttle(throttle_key(provider, capability), self.store, self.now, per_second)
        return self._throttles[whose]

    def _in_flight(self, call: Call[Response]) -> SharedCall[Response] | None:
        return self._running.get((self.cache.key(call), call.request.fresh))

    def _start(self, call: Call[Response], policy: CallPolicy) -> SharedCall[Response]:
        identity, tab = (self.cache.key(call), call.request.fresh), Tab(self.ledger, call.provider.name, policy.payer)
        attempts = Attempts(call, policy, self._throttle(call), self.runner, tab, self.settings)
        task = asyncio.create_task(self._answer(call, policy, attempts))

        def forget(ended: object) -> None:
            if identity in self._running and self._running[identity].task is ended:
                del self._running[identity]

        task.add_done_callback(forget)
        self._running[identity] = shared = SharedCall(call, attempts, tab, task)
        return shared

    async def _answer(
        self, call: Call[Response], policy: CallPolicy, attempts: Attempts[Response]
    ) -> Outcome[Response]:
        name = call.provider.name
        if call.defect:
            return Outcome(name, failure=self.runner.redacted(Failure("internal", call.defect)))
        if kept := await self.cache.recall([call]):
            return kept
        try:
            answer = await attempts.run()
        except Paused as pause:
            return Outcome(name, failure=Failure("skipped", str(pause)), paused=True)
        if attempts.count:
            self.ledger.count_call(name, policy.payer, attempts.busy_s, failed=isinstance(answer, Failure))
        if isinstance(answer, Failure):
            return Outcome(name, failure=answer, obstacle=answer.obstacle)
        response, as_json = answer
        obstacle = policy.inspect(call.provider, response)
        if isinstance(response, FetchResponse) and response.no_store:
            self.cache.forget(call)
        elif not obstacle:
            self.cache.remember(call, as_json)
        unpriced = response.cost_usd is None and call.estimate.cost_usd is None
        return Outcome(name, response, obstacle=obstacle, unpriced=unpriced)
