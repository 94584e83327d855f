"""The queue for a rate limit. Requests go in order, each when the shared state grants it a turn."""

import asyncio
from collections import deque
from contextlib import suppress

from searchweave.throttle.state import Rate, ThrottleState
from searchweave.throttle.stored_state import StoredState

# A request that leaves this long after its turn is counted from when it left.
LATE_S = 0.02


class Pacer:
    def __init__(self, rate: Rate, state: StoredState) -> None:
        self._rate = rate
        self._state = state
        self._queue: deque[asyncio.Future[float]] = deque()
        self._server: asyncio.Task[None] | None = None
        self._turn_came_back = asyncio.Event()

    async def take(self) -> float:
        """Wait for a turn, which is known by its time."""
        self._queue.append(waiter := asyncio.Future[float]())
        if not self._server or self._server.done():
            self._server = asyncio.create_task(self._serve())
        return await waiter

    def give_back(self, turn: float) -> None:
        """A request that is not sent after all must not hold up the next."""
        giving = self._state.update_soon(lambda state, now: state.moved(turn, None))
        giving.add_done_callback(lambda _: self._turn_came_back.set())

    def has_left(self, turn: float) -> None:
        """Connecting can take a while, and the service counts a request from when it arrives."""
        if (left_at := self._state.now()) - turn > LATE_S:
            self._state.update_soon(lambda state, now: state.moved(turn, left_at))

    def close(self) -> None:
        if self._server:
            self._server.cancel()

    async def _serve(self) -> None:
        """One trip to the store serves the whole queue."""
        while self._drop_those_who_left():
            self._turn_came_back.clear()
            for turn in await self._state.change(self._take_for_queue):
                if self._drop_those_who_left():
                    self._queue.popleft().set_result(turn)
                else:
                    self.give_back(turn)
            if self._queue and (wait := self._state.known.next_turn_at(self._rate) - self._state.now()) > 0:
                with suppress(TimeoutError):  # A timer may fire a little early.
                    await asyncio.wait_for(self._turn_came_back.wait(), wait + 0.001)

    def _take_for_queue(self, state: ThrottleState, now: float) -> tuple[ThrottleState, list[float]]:
        return state.take(len(self._queue), self._rate, now)

    def _drop_those_who_left(self) -> int:
        """Returns how many are still in the queue."""
        while self._queue and self._queue[0].cancelled():
            self._queue.popleft()
        return len(self._queue)
