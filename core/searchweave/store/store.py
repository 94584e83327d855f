"""The store as the event loop sees it: never blocking, and left alone for a while once it fails."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from searchweave.config.redaction import without_credentials
from searchweave.config.settings import typed_path
from searchweave.config.sources import variable
from searchweave.contract.errors import ConfigError
from searchweave.store.backend import Backend, StoreError

Result = TypeVar("Result")
Operation = Callable[[Backend], Any]

REST_S = 5
SWEEP_EVERY_S = 30
# Backends give up far sooner; this is for a disk or a name server that never answers.
HUNG_S = 10
# SQLite has one thread. Redis has several, so that calls do not wait for each other's round trips.
REDIS_THREADS = 8


class Store:
    def __init__(self, setting: str | None, now: Callable[[], float]) -> None:
        self._setting = setting
        self._now = now
        self._redis = _redis_at(setting) if setting and "://" in setting else None
        self._free_threads = REDIS_THREADS if self._redis else 1
        self._workers = ThreadPoolExecutor(self._free_threads, thread_name_prefix="store")
        self._waiting: list[tuple[Operation, asyncio.Future[Any]]] = []
        self._running: set[asyncio.Task[None]] = set()
        self._used = False
        self._resting_until = 0.0
        self._reason = ""

    @cached_property
    def location(self) -> str:
        if not self._setting:
            from platformdirs import user_data_path

            return str(user_data_path("searchweave", appauthor=False) / "store.db")
        if self._setting.lower() == "memory":
            return "memory"
        return without_credentials(self._setting) if "://" in self._setting else str(typed_path(self._setting))

    @property
    def trouble(self) -> str | None:
        """Why the store is being left alone, if it is."""
        if self._now() < self._resting_until:
            return f"the store at {self.location} cannot be used ({self._reason})"
        return None

    async def run(self, operation: Callable[[Backend], Result]) -> Result:
        """Raises `StoreError` if the store cannot be used. Operations that overlap may run in any order."""
        if trouble := self.trouble:
            raise StoreError(trouble)
        self._used = True
        done: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((operation, done))
        if self._free_threads:
            self._free_threads -= 1
            self._running.add(task := asyncio.create_task(self._run_waiting()))
            task.add_done_callback(self._running.remove)
        return await done

    def run_once(self, operation: Callable[[Backend], Result]) -> Result:
        """For a command that has no event loop and nothing else to do with the store."""
        with closing(self._backend):
            return self._in_worker(operation)

    async def sweep(self) -> None:
        with suppress(StoreError):
            await self.run(lambda backend: backend.sweep(self._now()))

    async def keep_swept(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_EVERY_S)
            await self.sweep()

    async def close(self) -> None:
        if self._used:
            await self.sweep()
            if self._running:  # The last of the spend record may be on its way.
                await asyncio.wait(self._running, timeout=1)
            closed = asyncio.get_running_loop().run_in_executor(self._workers, lambda: self._backend.close())
            await asyncio.wait([closed], timeout=1)
        self._workers.shutdown(wait=False)

    @cached_property
    def _backend(self) -> Backend:
        if self._redis:
            return self._redis
        from searchweave.store.sqlite import Sqlite

        return Sqlite(None if self.location == "memory" else Path(self.location))

    async def _run_waiting(self) -> None:
        """Operations go to a thread in batches, since the trip costs more than most of them do."""
        loop = asyncio.get_running_loop()
        while batch := [(operation, done) for operation, done in self._waiting if not done.cancelled()]:
            self._waiting = []
            try:
                async with asyncio.timeout(HUNG_S):
                    endings = await loop.run_in_executor(self._workers, self._each, [each for each, _ in batch])
            except TimeoutError:
                endings = [self._rest("it does not answer") for _ in batch]
            for (_, done), ending in zip(batch, endings, strict=True):
                if not done.cancelled():
                    (done.set_exception if isinstance(ending, Exception) else done.set_result)(ending)
        self._free_threads += 1

    def _each(self, operations: list[Operation]) -> list[Any]:
        """What each operation returned or raised."""
        endings = []
        for operation in operations:
            try:
                endings.append(self._in_worker(operation))
            except Exception as error:
                endings.append(error)
        return endings

    def _in_worker(self, operation: Callable[[Backend], Result]) -> Result:
        if trouble := self.trouble:  # It may have failed while this operation waited its turn.
            raise StoreError(trouble)
        try:
            return operation(self._backend)
        except StoreError as error:
            raise self._rest(str(error)) from error

    def _rest(self, reason: str) -> StoreError:
        self._reason, self._resting_until = reason, self._now() + REST_S
        return StoreError(self.trouble)


def _redis_at(url: str) -> Backend:
    try:
        from searchweave.store.redis import Redis

        return Redis(url)
    except ModuleNotFoundError:
        raise ConfigError(f"{variable('store')} names Redis; install searchweave with the extra [redis]") from None
    except ValueError as error:
        raise ConfigError(f"{variable('store')}: {error}") from None
