"""How many requests this process may have on their way at once."""

import asyncio
from collections import deque

# A service that hangs may bill every request, so once this many paid ones are unanswered, the rest wait for an answer.
MOST_UNANSWERED = 20


class Slots:
    """Hands out places in the order in which they were asked for."""

    def __init__(self, most_in_flight: int) -> None:
        self._most_in_flight = most_in_flight
        self._in_flight = 0
        self._unanswered = 0  # Paid requests that were given a place since the last answer.
        self._queue: deque[tuple[asyncio.Future[None], bool]] = deque()

    async def take(self, *, is_paid: bool) -> None:
        self._queue.append((waiter := asyncio.Future[None](), is_paid))
        self._serve()
        try:
            await waiter
        except asyncio.CancelledError:
            if not waiter.cancelled():  # It was given a place just before it was cancelled.
                self.give_back(is_paid=is_paid, was_used=False)
            raise

    def give_back(self, *, is_paid: bool, was_used: bool) -> None:
        self._in_flight -= 1
        if is_paid and not was_used:
            self._unanswered = max(self._unanswered - 1, 0)
        self._serve()

    def answered(self) -> None:
        self._unanswered = 0
        self._serve()

    def _serve(self) -> None:
        while self._queue and self._in_flight < self._most_in_flight:
            waiter, is_paid = self._queue[0]
            if not waiter.cancelled():
                # With nothing on its way no answer can come, so one request always goes.
                if is_paid and self._unanswered >= MOST_UNANSWERED and self._in_flight:
                    return
                self._in_flight += 1
                self._unanswered += is_paid
                waiter.set_result(None)
            self._queue.popleft()
