"""The pause and the rate limit of one provider's capability."""

import asyncio
from collections import deque

from searchweave.calls.call import clock
from searchweave.calls.failures import Failure
from searchweave.contract.text import duration

FAILURES_TO_PAUSE = 3
FIRST_PAUSE_S = 30
LONGEST_PAUSE_S = 600
LONGEST_RETRY_AFTER_S = 86_400
MAX_IN_FLIGHT = 256
# Requests reach a service less evenly than they leave here, so we stay a little under its limit.
MARGIN = 1.05


class Throttle:
    """Admits requests in order, at most `rate` in any second, and pauses a provider that keeps failing."""

    def __init__(self, rate: float | None) -> None:
        burst = min(max(int(rate or 1), 1), 10_000)
        self._window = MARGIN * burst / rate if rate else 0
        self._sent: deque[float] = deque(maxlen=burst)
        self._turn = asyncio.Lock()
        self._slots = asyncio.Semaphore(MAX_IN_FLIGHT)
        self.not_before = 0.0  # The provider's own Retry-After, which binds even a last resort.
        self.probing = False  # After a pause, one call tests the provider while the others keep away.
        self.pause_s = 0.0
        self._paused_until = 0.0
        self._failures = 0
        self._reason = ""

    async def acquire(self) -> None:
        async with self._turn:
            if len(self._sent) == self._sent.maxlen and (wait := self._sent[0] + self._window - clock()) > 0:
                await asyncio.sleep(wait)
            await self._slots.acquire()
            self._sent.append(clock())

    def release(self) -> None:
        self._slots.release()

    def why_paused(self) -> str | None:
        if (left := max(self._paused_until, self.not_before) - clock()) > 0:
            return f"paused for another {duration(left)} after: {self._reason}"
        return f"paused while one call tests it, after: {self._reason}" if self.probing else None

    def record(self, failure: Failure | None, was_probe: bool) -> None:
        """Count how a call finally ended."""
        if failure and failure.kind == "skipped":
            return
        if not failure or failure.kind in ("rejected", "unreadable"):  # It answered; the fault is not its own.
            self._failures, self.pause_s, self._paused_until = 0, 0, 0
            return
        self._failures += 1
        self._reason = failure.message
        if failure.retry_after:
            self.not_before = clock() + min(failure.retry_after, LONGEST_RETRY_AFTER_S)
        deserves_pause = self._failures >= FAILURES_TO_PAUSE or failure.kind in ("auth", "quota")
        if was_probe if self.pause_s else deserves_pause:
            self.pause_s = min(self.pause_s * 2 or FIRST_PAUSE_S, LONGEST_PAUSE_S)
            self._paused_until = clock() + self.pause_s
