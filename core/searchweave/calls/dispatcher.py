"""The one way to call a provider: join an identical call, or recall an answer, or make attempts."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from searchweave.calls.attempts import Attempts
from searchweave.calls.cache import AnswerCache
from searchweave.calls.call import Call, CallPolicy, Outcome, Response
from searchweave.calls.failures import Failure
from searchweave.calls.limits import ThrottleState
from searchweave.calls.runner import HookRunner
from searchweave.calls.sharing import SharedCall
from searchweave.calls.stored_state import StoredState, throttle_key
from searchweave.calls.throttle import Paused, Throttle
from searchweave.config.settings import Settings
from searchweave.contract.models import FetchResponse
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.plugin import Capability
from searchweave.store.ledger import Ledger
from searchweave.store.store import Store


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
        key = self.cache.key(call)
        shared = self._running.get((key, call.request.fresh))
        if not shared or shared.task.done() or shared.task.cancelling():
            shared = self._running[key, call.request.fresh] = SharedCall(call, key, policy)
            shared.task = asyncio.create_task(self._run(shared))
        try:
            return await shared.join(policy)
        except TimeoutError:
            failure = (
                Failure("timeout", "no answer before the deadline")
                if shared.attempts
                else Failure.not_asked(shared.waited_s)
            )
            return Outcome(call.provider.name, failure=failure)

    def time_owed(self, call: Call[Response]) -> float:
        """How long our own queues have held up a request that is now on its way."""
        shared = self._in_flight(call)
        return shared.waited_s if shared and shared.attempts and not shared.is_queued else 0

    def abandoned(self, call: Call[Response], reason: str, retryable: bool = False) -> Outcome[Response]:
        """The outcome for a caller that stops waiting. A request that is on its way will be billed."""
        failure = Failure("skipped", reason, ran_out_of_time=retryable)
        if not (shared := self._in_flight(call)):
            return Outcome(call.provider.name, failure=failure)
        if shared.is_queued and len(shared.callers) == 1:
            shared.task.cancel()  # At once, or its turn could come first.
        shared.was_too_slow |= shared.is_sending
        if not shared.attempts:
            failure = Failure.not_asked(shared.waited_s)
        elif shared.last_failure:
            failure = replace(failure, message=f"{reason} (so far: {shared.last_failure.message})")
        return Outcome(call.provider.name, failure=failure, cost_usd=shared.report_cost())

    def throttle(self, provider: UsableProvider, capability: Capability) -> Throttle:
        if (provider, capability) not in self._throttles:
            declared, setting = getattr(provider.plugin.declaration, f"{capability}_rate"), provider.settings.rate_limit
            state = StoredState(throttle_key(provider, capability), self.store, self.now)
            self._throttles[provider, capability] = Throttle(declared if setting is None else setting, state)
        return self._throttles[provider, capability]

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
        await self.cache.writer.close()
        await self.runner.close()

    def _in_flight(self, call: Call[Response]) -> SharedCall[Response] | None:
        return self._running.get((self.cache.key(call), call.request.fresh))

    async def _run(self, shared: SharedCall[Response]) -> Outcome[Response]:
        call = shared.call
        try:
            if call.defect:
                return Outcome(call.provider.name, failure=self.runner.redacted(Failure("internal", call.defect)))
            return await self.cache.recall([call]) or await self._ask(shared)
        finally:
            if self._running.get((shared.key, call.request.fresh)) is shared:
                del self._running[shared.key, call.request.fresh]

    async def _ask(self, shared: SharedCall[Response]) -> Outcome[Response]:
        call, name = shared.call, shared.call.provider.name
        throttle = self.throttle(call.provider, call.capability)
        try:
            answer = await Attempts(shared, throttle, self.runner, self.ledger, self.settings).run()
        except Paused as pause:
            return Outcome(name, failure=Failure("skipped", str(pause)), paused=True)
        if shared.attempts:
            self.ledger.count_call(name, shared.busy_s, failed=isinstance(answer, Failure))
        if isinstance(answer, Failure):
            return Outcome(name, failure=answer, obstacle=answer.obstacle)
        response, as_json = answer
        obstacle = shared.policy.inspect(call.provider, response)
        if isinstance(response, FetchResponse) and response.no_store:
            self.cache.forget(shared.key)
        elif not obstacle:
            self.cache.remember(shared.key, as_json)
        unpriced = response.cost_usd is None and call.estimate.cost_usd is None
        return Outcome(name, response, obstacle=obstacle, unpriced=unpriced)
