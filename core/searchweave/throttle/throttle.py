"""The rate limit, the pause and the Retry-After of one key, which every process on the store shares."""

import asyncio
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from searchweave.store.store import Store
from searchweave.throttle.pacer import Pacer
from searchweave.throttle.slots import Slots
from searchweave.throttle.state import Rate, ThrottleState
from searchweave.throttle.stored_state import StoredState
from searchweave.throttle.timer import Timer, clock

MAX_IN_FLIGHT = 256
# Any request waits out a Retry-After this short. For a longer one, only a retry or a last resort does.
SHORT_WAIT_S = 2
WATCH_PROBE_EVERY_S = 0.2
# A request that had to wait is worth sending only if it still has this many times the usual time of an answer.
TIME_TO_SPARE = 1.5


class Paused(Exception):
    """No request may be sent just now. The message says why."""


@dataclass
class Ticket:
    """What the throttle needs to know of a request. It may change while the request waits.

    A last resort may probe before a pause is over. One that `ignores_pauses` is not held even by a Retry-After.
    """

    timer: Timer
    attempt_s: float = math.inf
    is_paid: bool = False
    is_retry: bool = False
    is_last_resort: bool = False
    ignores_pauses: bool = False


@dataclass
class Permit:
    """Leave to make one attempt. `turn` is its place under the rate limit. A probe tests whether a pause can end."""

    ticket: Ticket
    turn: float | None = None
    is_probe: bool = False
    # How many failures had been counted when it first met a pause. Any more mean that a probe has failed since.
    failures_at_pause: int | None = None


class Throttle:
    def __init__(
        self,
        key: str,
        store: Store,
        now: Callable[[], float],
        per_second: float | None = None,
        most_in_flight: int = MAX_IN_FLIGHT,
    ) -> None:
        self.state = StoredState(key, store, now)
        self.pacer = Pacer(Rate.per_second(per_second), self.state) if per_second else None
        self._slots = Slots(most_in_flight)
        self._recent_s: deque[float] = deque(maxlen=20)
        self._answered_at = -math.inf

    @property
    def needed_s(self) -> float:
        """How long a request needs to be worth sending."""
        return TIME_TO_SPARE * median(self._recent_s) if self._recent_s else 0

    async def admit(self, ticket: Ticket) -> Permit:
        """Wait until an attempt may start, or raise `Paused`. The permit must be released."""
        permit = Permit(ticket)
        while True:
            await self._wait_out_pause(permit)
            await self._slots.take(is_paid=ticket.is_paid)
            try:
                permit.turn = await self.pacer.take() if self.pacer else None
                if await self._may_go(permit):
                    return permit
            except BaseException:
                self.release(permit, was_used=False)
                raise
            self.release(permit, was_used=False)

    def release(self, permit: Permit, *, was_used: bool) -> None:
        self._slots.give_back(is_paid=permit.ticket.is_paid, was_used=was_used)
        if self.pacer and permit.turn is not None and not was_used:
            self.pacer.give_back(permit.turn)
        permit.turn = None
        if permit.is_probe:
            self.state.update_soon(lambda state, now: state._replace(probe_until=0))

    def heard_from(self) -> None:
        """The other side is not hanging, whatever it said."""
        self._slots.answered()

    async def answered(self, *, lifts_retry_after: bool, took_s: float | None = None) -> None:
        """It works, so its failures are forgotten and any pause ends."""
        self._answered_at = clock()
        if took_s is not None:
            self._recent_s.append(took_s)
        if self.state.known.answered(lifts_retry_after=lifts_retry_after) != self.state.known:
            await self.state.update(lambda state, now: state.answered(lifts_retry_after=lifts_retry_after))

    async def told_to_wait(self, seconds: float, reason: str) -> None:
        await self.state.update(lambda state, now: state.told_to_wait(seconds, reason, now))

    async def failed(self, reason: str, *, was_probe: bool = False, is_lasting: bool = False) -> None:
        """A lasting failure, such as a refused key, pauses at once."""
        await self.state.update(
            lambda state, now: state.failed(reason, now, was_probe=was_probe, is_lasting=is_lasting)
        )

    async def timed_out_on(self, site: str, reason: str, *, sent_at: float, was_probe: bool) -> None:
        """Either side may be what is slow. If another request was answered meanwhile, it is the site."""
        if self._answered_at <= sent_at:
            await self.state.update(lambda state, now: state.timed_out_on(site, reason, now, was_probe=was_probe))

    async def site_was_quick(self, site: str, reason: str) -> None:
        """A timeout on that site, which was held against nobody so far, now counts as a failure."""
        if site in self.state.known.silent_sites:
            await self.failed(reason)

    async def close(self) -> None:
        if self.pacer:
            self.pacer.close()
        await self.state.close()

    async def _wait_out_pause(self, permit: Permit) -> None:
        """Returns when there is no pause, or this request may probe it."""
        if permit.ticket.ignores_pauses or (self.pacer and self.state.known.is_open(self.state.now())):
            return  # The stored state is read later, when a turn is taken, which saves a trip to the store.
        while not (state := await self.state.read()).is_open(now := self.state.now()):
            if state.pause_s and permit.failures_at_pause is None:
                permit.failures_at_pause = state.failures
            wait = _wait_for(state, permit, now)
            if wait is None:
                raise Paused(state.why_paused(now) or f"paused after: {state.reason}")
            if not wait:
                return
            await asyncio.sleep(wait)

    async def _may_go(self, permit: Permit) -> bool:
        """A pause may have begun while this request was queued. Under one, only the request that is the probe goes."""
        ticket, state, now = permit.ticket, self.state.known, self.state.now()
        if ticket.ignores_pauses:
            await self.state.read()  # So that its answer lifts a pause that another process stored.
        elif not state.is_open(now):
            if _wait_for(state, permit, now) != 0:
                return False
            seconds = min(ticket.attempt_s, ticket.timer.left_s) + 1
            permit.is_probe = await self.state.change(lambda state, now: state.claim_probe(seconds, now))
            return permit.is_probe
        return True


def _wait_for(state: ThrottleState, permit: Permit, now: float) -> float | None:
    """How long a request should wait under a pause: 0 if it may be the probe, and None if it should give up."""
    ticket = permit.ticket
    if (wait := state.not_before - now) > 0:
        is_patient = wait <= SHORT_WAIT_S or ticket.is_last_resort or ticket.is_retry
        return wait if is_patient and wait < ticket.timer.left_s else None
    # Only a first attempt may probe. If a probe failed while we waited, give up.
    if ticket.is_retry or (permit.failures_at_pause is not None and state.failures > permit.failures_at_pause):
        return None
    if state.probe_until > now:
        return WATCH_PROBE_EVERY_S if ticket.is_last_resort else None
    return 0 if ticket.is_last_resort or state.paused_until <= now else None
