"""Pausing a provider that keeps failing. Times are the event loop's."""

from searchweave.calls.failures import Failure
from searchweave.contract.text import duration

FAILURES_TO_PAUSE = 3
FIRST_PAUSE_S = 30
LONGEST_PAUSE_S = 600
LONGEST_RETRY_AFTER_S = 86_400


class Breaker:
    def __init__(self) -> None:
        self.not_before = 0.0  # The provider's own Retry-After, which binds even a last resort.
        self.probing = False
        self._failures = 0
        self._pause = 0.0
        self._until = 0.0
        self._reason = ""

    @property
    def needs_probe(self) -> bool:
        return bool(self._pause)

    def why_paused(self, now: float) -> str | None:
        left = max(self._until, self.not_before) - now
        if left > 0:
            return f"paused for another {duration(left)} after: {self._reason}"
        return f"paused while one call tests it, after: {self._reason}" if self.probing else None

    def record(self, failure: Failure | None, now: float, was_probe: bool) -> None:
        """Take in how a call finally ended."""
        if failure and failure.kind == "skipped":
            return
        if not failure or failure.kind in ("rejected", "unreadable"):  # It answered; the fault is not its own.
            self._failures, self._pause, self._until = 0, 0, 0
            return
        self._failures += 1
        self._reason = failure.message
        if failure.retry_after:
            self.not_before = now + min(failure.retry_after, LONGEST_RETRY_AFTER_S)
        is_first_pause = not self._pause and (self._failures >= FAILURES_TO_PAUSE or failure.kind in ("auth", "quota"))
        if is_first_pause or (was_probe and self._pause):
            self._pause = min(self._pause * 2 or FIRST_PAUSE_S, LONGEST_PAUSE_S)
            self._until = now + self._pause
