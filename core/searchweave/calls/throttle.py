"""When a request may be sent: the rate limit, the pause and the Retry-After of one provider, key and capability."""

import asyncio
import math
from collections import deque
from dataclasses import dataclass
from hashlib import sha256
from statistics import median
from typing import Any

from searchweave.calls.call import Call, CallPolicy, clock
from searchweave.calls.failures import Failure
from searchweave.calls.limits import Rate, ThrottleState
from searchweave.calls.pacer import Pacer
from searchweave.calls.sharing import SharedCall
from searchweave.calls.stored_state import StoredState
from searchweave.contract.errors import ProviderError
from searchweave.contract.hosts import Host
from searchweave.contract.models import FetchRequest

MAX_IN_FLIGHT = 256
# Any call waits out a Retry-After this short. For a longer one, only a retry or a last resort does.
SHORT_WAIT_S = 2
WATCH_PROBE_EVERY_S = 0.2
# A request that had to wait is sent only if it still has this many times the provider's usual time.
TIME_TO_SPARE = 1.5


class Paused(Exception):
    """The provider is being left alone. The message says why."""


@dataclass
class Permit:
    """Leave to make one attempt. `turn` is its place under the rate limit, until its first request uses that."""

    turn: float | None = None
    is_probe: bool = False


class Throttle:
    def __init__(self, per_second: float | None, state: StoredState) -> None:
        self.state = state
        self.pacer = Pacer(Rate.per_second(per_second), state) if per_second else None
        self._slots = asyncio.Semaphore(MAX_IN_FLIGHT)
        self._recent_s: deque[float] = deque(maxlen=20)
        self._answered_at = -math.inf

    @property
    def needed_s(self) -> float:
        """How long a request needs to be worth sending."""
        return TIME_TO_SPARE * median(self._recent_s) if self._recent_s else 0

    async def admit(self, shared: SharedCall[Any], attempt_s: float) -> Permit:
        """Wait until an attempt may start, or raise `Paused`. The permit must be released."""
        failures = math.inf
        while True:
            if not shared.policy.ignore_pauses:
                failures = await self._wait_out_pause(shared, failures)
            await self._slots.acquire()
            permit = Permit()
            try:
                permit.turn = await self.pacer.take() if self.pacer else None
                if await self._may_go(permit, shared, attempt_s, failures):
                    return permit
            except BaseException:
                self.release(permit, was_used=False)
                raise
            self.release(permit, was_used=False)

    def release(self, permit: Permit, was_used: bool) -> None:
        self._slots.release()
        if self.pacer and permit.turn is not None and not was_used:
            self.pacer.give_back(permit.turn)
        if permit.is_probe:
            self.state.update_soon(lambda state, now: state._replace(probe_until=0))

    async def further_turn(self, policy: CallPolicy) -> float | None:
        """For each request of an attempt after its first. Only the rate limit and Retry-After bind those."""
        while True:
            turn = await self.pacer.take() if self.pacer else None
            state = self.state.known
            if (wait := state.not_before - self.state.now()) <= 0 or policy.ignore_pauses:
                return turn
            if clock() + wait >= policy.deadline:
                raise ProviderError("rate_limit", state.reason, wait)
            await asyncio.sleep(wait)

    async def answered(self, was_probe: bool, seconds: float | None) -> None:
        """`seconds` is how long it took to give a response, if it gave one."""
        self._answered_at = clock()
        if seconds is not None:
            self._recent_s.append(seconds)
        if self.state.known.answered(was_probe) != self.state.known:
            await self.state.update(lambda state, now: state.answered(was_probe))

    async def told_to_wait(self, seconds: float, reason: str) -> None:
        await self.state.update(lambda state, now: state.told_to_wait(seconds, reason, now))

    async def failed(self, call: Call[Any], failure: Failure, was_probe: bool, started: float) -> None:
        if not (site := _site_that_may_be_slow(call, failure)):
            await self.state.update(lambda state, now: state.failed(failure, was_probe, now))
        elif self._answered_at <= started:  # Otherwise it has answered meanwhile, and the page is what is slow.
            await self.state.update(lambda state, now: state.timed_out_on(site, failure, was_probe, now))

    async def blame(self, call: Call[Any], failure: Failure) -> None:
        """Another reader has read the page, so a timeout was this one's own failure, unless it has answered since."""
        if _site_that_may_be_slow(call, failure) in self.state.known.silent_sites:
            await self.state.update(lambda state, now: state.failed(failure, False, now))

    async def close(self) -> None:
        if self.pacer:
            self.pacer.close()
        await self.state.close()

    async def _wait_out_pause(self, shared: SharedCall[Any], failures: float) -> float:
        """Returns how often the provider had failed when this call first found it paused."""
        if self.pacer and self.state.known.is_open(self.state.now()):
            return failures  # Taking a turn will bring the state up to date.
        while not (state := await self.state.read()).is_open(now := self.state.now()):
            failures = min(failures, state.failures) if state.pause_s else failures
            wait = _wait_for(state, shared, failures, now)
            if wait is None:
                raise Paused(state.why_paused(now) or f"paused after: {state.reason}")
            if not wait:
                break
            await asyncio.sleep(wait)
        return failures

    async def _may_go(self, permit: Permit, shared: SharedCall[Any], attempt_s: float, failures: float) -> bool:
        """The provider may have been paused while this request stood in the queue."""
        state, now = self.state.known, self.state.now()
        if shared.policy.ignore_pauses:
            await self.state.read()
        elif not state.is_open(now):
            if _wait_for(state, shared, failures, now) != 0:
                return False
            seconds = min(attempt_s, shared.policy.deadline - clock()) + 1
            permit.is_probe = await self.state.change(lambda state, now: state.claim_probe(seconds, now))
            return permit.is_probe
        return True


def _wait_for(state: ThrottleState, shared: SharedCall[Any], failures: float, now: float) -> float | None:
    """How long a call should wait for a paused provider: 0 if it may be the probe, and None if it should give up."""
    policy = shared.policy
    if (wait := state.not_before - now) > 0:
        is_patient = wait <= SHORT_WAIT_S or policy.last_resort or shared.attempts
        return wait if is_patient and clock() + wait < policy.deadline else None
    if shared.attempts or state.failures > failures:  # A retry is no probe, and a probe's failure answers for all.
        return None
    if state.probe_until > now:
        return WATCH_PROBE_EVERY_S if policy.last_resort else None
    return 0 if policy.last_resort or state.paused_until <= now else None


def _site_that_may_be_slow(call: Call[Any], failure: Failure) -> str | None:
    if isinstance(call.request, FetchRequest) and failure.kind == "timeout" and failure.connected:
        return sha256(Host.of(call.request.url).name.encode()).hexdigest()[:8]
    return None
