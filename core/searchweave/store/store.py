"""The store as the event loop sees it: never blocking, and left alone for a while once it fails."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from searchweave.redaction import without_credentials
from searchweave.store.backend import Backend, StoreError

Result = TypeVar("Result")

REST_S = 5
SWEEP_EVERY_S = 30
# Backends give up far sooner; this is for a disk or a name server that never answers.
HUNG_S = 10


class Store:
    def __init__(self, setting: str | None, now: Callable[[], float]) -> None:
        self._setting = setting
        self._now = now
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="store")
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
        return without_credentials(self._setting) if "://" in self._setting else os.path.expanduser(self._setting)  # noqa: PTH111

    @property
    def trouble(self) -> str | None:
        """Why the store is being left alone, if it is."""
        if self._now() < self._resting_until:
            return f"the store at {self.location} cannot be used ({self._reason})"
        return None

    async def run(self, operation: Callable[[Backend], Result]) -> Result:
        """Operations run one at a time, in the order asked, and raise `StoreError` if the store cannot be used."""
        if trouble := self.trouble:
            raise StoreError(trouble)
        self._used = True
        try:
            async with asyncio.timeout(HUNG_S):
                return await asyncio.get_running_loop().run_in_executor(self._worker, self._in_worker, operation)
        except TimeoutError:
            raise self._rest("it does not answer") from None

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
            closed = asyncio.get_running_loop().run_in_executor(self._worker, lambda: self._backend.close())
            await asyncio.wait([closed], timeout=1)
        self._worker.shutdown(wait=False)

    @cached_property
    def _backend(self) -> Backend:
        from searchweave.store.sqlite import Sqlite

        return Sqlite(None if self.location == "memory" else Path(self.location))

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
