"""One throttle's state in the store, which every process changes in turn, or in memory while the store is down."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from searchweave.store.backend import Backend, StoreError
from searchweave.store.store import Store
from searchweave.throttle.state import ThrottleState
from searchweave.throttle.timer import clock

Result = TypeVar("Result")
Rule = Callable[[ThrottleState, float], tuple[ThrottleState, Result]]

# A state that was read this lately is not read again, which spares a busy server most trips to the store.
FRESH_S = 0.05


class StoredState:
    def __init__(self, key: str, store: Store, now: Callable[[], float]) -> None:
        self.now = now
        self._key = key
        self._store = store
        self._known = ThrottleState()
        self._read_at = -math.inf
        self._reading: asyncio.Task[None] | None = None
        self._updates: set[asyncio.Task[None]] = set()

    @property
    def known(self) -> ThrottleState:
        """As it was last read or changed here."""
        self._known = self._known.at(self.now())
        return self._known

    async def read(self) -> ThrottleState:
        if clock() - self._read_at >= FRESH_S:
            if not self._reading or self._reading.done():
                self._reading = asyncio.create_task(self.change(lambda state, now: (state, None)))
            await asyncio.shield(self._reading)
        return self.known

    async def change(self, rule: Rule[Result]) -> Result:
        """`rule` may be run several times, and in another thread."""
        self._known, result = _applied(rule, self._known, self.now())
        with suppress(StoreError):
            self._known, result = await self._store.run(lambda backend: self._swap(backend, rule))
        self._read_at = clock()
        return result

    async def update(self, rule: Callable[[ThrottleState, float], ThrottleState]) -> None:
        """It is carried out even if the caller is cancelled."""
        await asyncio.shield(self.update_soon(rule))

    def update_soon(self, rule: Callable[[ThrottleState, float], ThrottleState]) -> "asyncio.Task[None]":
        self._updates.add(task := asyncio.create_task(self.change(lambda state, now: (rule(state, now), None))))
        task.add_done_callback(self._updates.remove)
        return task

    async def close(self) -> None:
        if self._updates:
            await asyncio.wait(self._updates, timeout=0.5)

    def _swap(self, backend: Backend, rule: Rule[Result]) -> tuple[ThrottleState, Result]:
        """Apply the rule to the stored state, and start again if another process changed that meanwhile."""
        while True:
            text = backend.throttle(self._key)
            old, now = ThrottleState.load(text), self.now()
            new, result = _applied(rule, old, now)
            if new in (old, ThrottleState()) or backend.swap_throttle(self._key, text, new.dump(), now, new.expires_at):
                return new, result


def _applied(rule: Rule[Result], state: ThrottleState, now: float) -> tuple[ThrottleState, Result]:
    old = state.at(now)
    new, result = rule(old, now)
    return new if new == old else new._replace(changed_at=now), result
