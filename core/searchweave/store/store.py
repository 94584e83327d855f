"""The store as the event loop sees it: never blocking, and left alone for a while once it fails."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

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


class _Fault(NamedTuple):
    message: str
    at: float


class _Job(NamedTuple):
    operation: Operation
    done: "asyncio.Future[Any]"
    known_fault: _Fault | None


class Store:
    def __init__(self, setting: str | None, now: Callable[[], float]) -> None:
        self._setting = setting
        self._now = now
        self._redis = _redis_at(setting) if setting and "://" in setting else None
        self._free_threads = REDIS_THREADS if self._redis else 1
        self._workers = ThreadPoolExecutor(self._free_threads, thread_name_prefix="store")
        self._waiting: list[_Job] = []
        self._running: set[asyncio.Task[None]] = set()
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
        done: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Job(operation, done, self._fault))
        if self._free_threads:
            self._free_threads -= 1
            self._running.add(task := asyncio.create_task(self._run_waiting()))
            task.add_done_callback(self._running.remove)
        return await done

    def run_once(self, operation: Callable[[Backend], Result]) -> Result:
        """On this thread and a connection of its own, for when there is no event loop to rely on."""
        try:
            with closing(_redis_at(self._setting or "") if self._redis else self._sqlite()) as backend:
                return operation(backend)
        except StoreError as error:
            raise self._rest(str(error)) from error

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
        return self._redis or self._sqlite()

    def _sqlite(self) -> Backend:
        from searchweave.store.sqlite import Sqlite

        return Sqlite(None if self.location == "memory" else Path(self.location))

    async def _run_waiting(self) -> None:
        """Operations go to a thread in batches, since the trip costs more than most of them do."""
        loop = asyncio.get_running_loop()
        while batch := [job for job in self._waiting if not job.done.cancelled()]:
            self._waiting = []
            try:
                async with asyncio.timeout(HUNG_S):
                    endings = await loop.run_in_executor(self._workers, list, map(self._ending, batch))
            except TimeoutError:
                endings = [self._rest("it does not answer") for _ in batch]
            for (_, done, _), ending in zip(batch, endings, strict=True):
                if not done.cancelled():
                    (done.set_exception if isinstance(ending, Exception) else done.set_result)(ending)
        self._free_threads += 1

    def _ending(self, job: _Job) -> Any:
        """In the worker: what the operation returned or raised."""
        if (fault := self._fault) and fault is not job.known_fault:  # It failed while this job waited its turn.
            return StoreError(fault.message)
        try:
            result = job.operation(self._backend)
        except StoreError as error:
            return self._rest(str(error))
        except Exception as error:
            return error
        if self._fault is job.known_fault:
            self._fault = None
        return result

    def _rest(self, reason: str) -> StoreError:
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
