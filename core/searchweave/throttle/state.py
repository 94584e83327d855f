"""The rules for rate limits and pauses, as pure functions of a state that processes share, on the wall clock."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from searchweave.contract.text import duration

FAILURES_TO_PAUSE = 3
SILENT_SITES_TO_PAUSE = 5
FIRST_PAUSE_S = 30
LONGEST_PAUSE_S = 600
LONGEST_RETRY_AFTER_S = 86_400
REMEMBERED_S = 3600
# Requests reach a service less evenly than they leave here, so we stay a little under its limit.
MARGIN = 1.05
LARGEST_BURST = 100


class Rate(NamedTuple):
    """At most `burst` requests in any `window_s` seconds."""

    burst: int
    window_s: float

    @classmethod
    def per_second(cls, requests: float) -> "Rate":
        burst = min(max(int(requests), 1), LARGEST_BURST)
        return cls(burst, MARGIN * burst / requests)


class ThrottleState(NamedTuple):
    """Of one key. It is stored as JSON, so a field keeps its name and meaning for good."""

    changed_at: float = 0
    sent: Sequence[float] = ()  # When the latest requests left, oldest first.
    not_before: float = 0  # The provider's own Retry-After, which binds even a last resort.
    failures: int = 0  # In a row.
    silent_sites: Sequence[str] = ()  # Digests of the sites on which a reader has timed out since it last answered.
    pause_s: float = 0  # Once this is set, only a probe is sent until the provider answers.
    paused_until: float = 0
    probe_until: float = 0
    reason: str = ""

    @classmethod
    def load(cls, text: str) -> "ThrottleState":
        return cls(**{name: value for name, value in json.loads(text or "{}").items() if name in cls._fields})

    def dump(self) -> str:
        return json.dumps(self._asdict())

    @property
    def expires_at(self) -> float:
        return max(self.changed_at, self.not_before, self.paused_until) + REMEMBERED_S

    def at(self, now: float) -> "ThrottleState":
        """The state as it stands now. If the clock was set back, every wait stays as long as it was."""
        if now >= self.expires_at:
            return ThrottleState()
        if (shift := now - self.changed_at) >= 0:
            return self
        return self._replace(
            changed_at=now,
            sent=[time + shift for time in self.sent],
            not_before=self.not_before and self.not_before + shift,
            paused_until=self.paused_until and self.paused_until + shift,
            probe_until=self.probe_until and self.probe_until + shift,
        )

    def is_open(self, now: float) -> bool:
        return not self.pause_s and self.not_before <= now

    def why_paused(self, now: float) -> str | None:
        if (left := max(self.paused_until, self.not_before) - now) > 0:
            return f"paused for another {duration(left)} after: {self.reason}"
        return f"paused while one call tests it, after: {self.reason}" if self.probe_until > now else None

    def take(self, wanted: int, rate: Rate, now: float) -> tuple["ThrottleState", list[float]]:
        """As many turns as the rate allows now, each known by its time."""
        sent = [time for time in self.sent if time + rate.window_s > now]
        turns = [now] * min(wanted, rate.burst - len(sent))
        return self._replace(sent=sent + turns) if turns else self, turns

    def next_turn_at(self, rate: Rate) -> float:
        return self.sent[-rate.burst] + rate.window_s if len(self.sent) >= rate.burst else 0

    def moved(self, turn: float, to: float | None) -> "ThrottleState":
        """For a request that left later than its turn, or not at all."""
        sent = list(self.sent)
        if turn in sent:
            sent.remove(turn)
        return self._replace(sent=sent if to is None else sorted([*sent, to]))

    def claim_probe(self, seconds: float, now: float) -> tuple["ThrottleState", bool]:
        return (self, False) if self.probe_until > now else (self._replace(probe_until=now + seconds), True)

    def answered(self, *, lifts_retry_after: bool) -> "ThrottleState":
        """An ordinary request may have left before a Retry-After came, so its answer does not lift that."""
        if lifts_retry_after or not self.not_before:
            return ThrottleState(self.changed_at, self.sent)
        return ThrottleState(self.changed_at, self.sent, self.not_before, reason=self.reason)

    def told_to_wait(self, seconds: float, reason: str, now: float) -> "ThrottleState":
        return self._replace(not_before=max(self.not_before, now + min(seconds, LONGEST_RETRY_AFTER_S)), reason=reason)

    def failed(self, reason: str, now: float, *, was_probe: bool = False, is_lasting: bool = False) -> "ThrottleState":
        state = self._replace(failures=self.failures + 1, reason=reason)
        if self.pause_s:  # Only a probe that was due makes the pause longer.
            return state._paused(now) if was_probe and now >= self.paused_until else state
        return state._paused(now) if is_lasting or state.failures >= FAILURES_TO_PAUSE else state

    def timed_out_on(self, site: str, reason: str, now: float, *, was_probe: bool = False) -> "ThrottleState":
        """The page may be what is slow, so this is the reader's failure only if it happens on site after site."""
        if self.pause_s:
            return self.failed(reason, now, was_probe=was_probe)
        state = self._replace(silent_sites=sorted({*self.silent_sites, site}))
        return state if len(state.silent_sites) < SILENT_SITES_TO_PAUSE else state._replace(reason=reason)._paused(now)

    def _paused(self, now: float) -> "ThrottleState":
        pause_s = min(self.pause_s * 2 or FIRST_PAUSE_S, LONGEST_PAUSE_S)
        return self._replace(pause_s=pause_s, paused_until=now + pause_s)
