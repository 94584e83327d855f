"""The store as the event loop sees it: never blocking, and left alone for a while once it fails."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from searchweave.config.redaction import without_credentials
from searchweave.config.settings import typed_path
from searchweave.config.sources import variable
from searchweave.contract.errors import ConfigError
from searchweave.store.backend import Backend, StoreError

Result = TypeVar("Result")

# How long a store that has failed is left alone.
REST_S = 5
SWEEP_EVERY_S = 30
# Backends give up far sooner; this is for a disk or a name server that never answers.
HUNG_S = 10
# SQLite has one thread. Redis has several, so that calls do not wait for each other's round trips.
REDIS_THREADS = 8


class _Fault(NamedTuple):
    message: str
    at: float


class Store:
    def __init__(self, setting: str | None, now: Callable[[], float]) -> None:
        self._setting = setting
        self._now = now
        self._redis = _redis_at(setting) if setting and "://" in setting else None
        self._workers = ThreadPoolExecutor(REDIS_THREADS if self._redis else 1, thread_name_prefix="store")
        self._used = False
        self._fault: _Fault | None = None

    @cached_property
    def location(self) -> str:
        if not self._setting:
            from platformdirs import user_data_path

            return str(user_data_path("searchweave", appauthor=False) / "store.db")
        if self._setting.lower() == "memory":
            return "memory"
        return without_credentials(self._setting) if "://" in self._setting else str(typed_path(self._setting))

    @property
    def is_absent(self) -> bool:
        """Whether to use the store would create its file."""
        return not (self._redis or self.location == "memory" or os.path.exists(self.location))  # noqa: PTH110

    @property
    def trouble(self) -> str | None:
        """Why the store is being left alone, if it is. Setting the clock back ends that."""
        fault = self._fault
        return fault.message if fault and 0 <= self._now() - fault.at < REST_S else None

    async def run(self, operation: Callable[[Backend], Result], *, insist: bool = False) -> Result:
        """Raises `StoreError` if the store cannot be used. Operations that overlap may run in any order.

        With `insist`, even a store that has just failed is tried.
        """
        if not insist and (trouble := self.trouble):
            raise StoreError(trouble)
        self._used = True
        try:
            async with asyncio.timeout(HUNG_S):
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(self._workers, self._run_operation, operation, self._fault)
        except TimeoutError:
            raise self._mark_unavailable("it does not answer") from None

    def run_once(self, operation: Callable[[Backend], Result]) -> Result:
        """On this thread and a connection of its own, for when there is no event loop to rely on."""
        try:
            with closing(_redis_at(self._setting or "") if self._redis else self._sqlite()) as backend:
                return operation(backend)
        except StoreError as error:
            raise self._mark_unavailable(str(error)) from error

    async def sweep(self) -> None:
        with suppress(StoreError):
            await self.run(lambda backend: backend.sweep(self._now()))

    async def keep_swept(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_EVERY_S)
            await self.sweep()

    async def close(self) -> None:
        """Whoever has a write on its way waits for it first, in its own `close`."""
        if self._used:
            await self.sweep()
            closed = asyncio.get_running_loop().run_in_executor(self._workers, lambda: self._backend.close())
            await asyncio.wait([closed], timeout=1)
        self._workers.shutdown(wait=False)

    @cached_property
    def _backend(self) -> Backend:
        return self._redis or self._sqlite()

    def _sqlite(self) -> Backend:
        from searchweave.store.sqlite import Sqlite

        return Sqlite(None if self.location == "memory" else Path(self.location))

    def _run_operation(self, operation: Callable[[Backend], Result], known_fault: _Fault | None) -> Result:
        """Runs in a worker thread. `known_fault` is the store's fault when the operation was queued."""
        if (fault := self._fault) and fault is not known_fault:  # The store failed meanwhile, so do not wait for it.
            raise StoreError(fault.message)
        try:
            result = operation(self._backend)
        except StoreError as error:
            raise self._mark_unavailable(str(error)) from None
        if self._fault is known_fault:
            self._fault = None
        return result

    def _mark_unavailable(self, reason: str) -> StoreError:
        self._fault = fault = _Fault(f"the store at {self.location} cannot be used ({reason})", self._now())
        return StoreError(fault.message)


def _redis_at(url: str) -> Backend:
    try:
        from searchweave.store.redis import Redis

        return Redis(url)
    except ModuleNotFoundError:
        raise ConfigError(f"{variable('store')} names Redis; install searchweave with the extra [redis]") from None
    except ValueError as error:
        raise ConfigError(f"{variable('store')}: {error}") from None
