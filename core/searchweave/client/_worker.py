"""The thread and event loop on which a client's calls run, whichever thread or loop they come from."""

import asyncio
import concurrent.futures.thread  # noqa: F401  # Its exit hook must be registered before ours.
import os
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from searchweave.app.application import App
from searchweave.app.installation import Installation
from searchweave.calls.caller import Caller
from searchweave.replies.parts import Reply
from searchweave.tools.toolbox import Toolbox

CLOSED = "the client is closed"
EXITING = (
    "the main thread has ended, and Python has stopped the thread pools that a client needs; join your threads first"
)
# Closing takes milliseconds, unless a plugin blocks the loop.
EXIT_TIMEOUT_S = 10

# A forked child keeps its copies of these too, since collecting one would close the parent's connection to the store.
_running: set["Worker"] = set()
_exiting = threading.Event()


class Worker:
    def __init__(self, installation: Installation) -> None:
        if _exiting.is_set():
            raise RuntimeError(EXITING)
        self._pid = os.getpid()
        self._toolbox = Toolbox(App(installation))
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._calls: set[asyncio.Task[Any]] = set()
        self._lock = threading.RLock()  # The garbage collector may call `stop` while it is held.
        self._is_open = True
        self._stopped: Future[None] = Future()
        self._stopped.set_running_or_notify_cancel()  # So that nobody who waits for it can cancel it.
        _running.add(self)
        threading.Thread(target=self._run, name="searchweave", daemon=True).start()

    @property
    def is_left_behind(self) -> bool:
        """Whether this is a forked child's copy of an open worker, which has no thread."""
        return self._is_open and self._pid != os.getpid()

    def submit(self, tool: str, arguments: Mapping[str, Any]) -> Future[Reply]:
        with self._lock:
            if not self._is_open or _exiting.is_set():
                raise _closed()
            return asyncio.run_coroutine_threadsafe(self._call(tool, arguments), self._loop)

    def stop(self) -> Future[None]:
        """Ends the calls in flight. The future is done once the spend record is written."""
        if self._pid != os.getpid():  # A forked process has a copy of the worker, and not its thread.
            self._is_open = False
            nothing: Future[None] = Future()
            nothing.set_result(None)
            return nothing
        with self._lock:
            if self._is_open:
                self._is_open = False
                self._loop.call_soon_threadsafe(self._stopping.set)
        return self._stopped

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            try:
                runner.run(self._serve())
            finally:  # Before the runner closes, since that waits for any name lookup that hangs.
                _running.discard(self)
                self._stopped.set_result(None)

    async def _serve(self) -> None:
        async with self._toolbox.app:
            await self._stopping.wait()
            for call in self._calls:
                call.cancel()

    async def _call(self, tool: str, arguments: Mapping[str, Any]) -> Reply:
        task = asyncio.current_task()
        assert task
        self._calls.add(task)
        try:
            return await self._toolbox.run(tool, arguments, Caller(as_json=True))
        except asyncio.CancelledError:
            if self._stopping.is_set():
                raise _closed() from None
            raise
        finally:
            self._calls.remove(task)


def _closed() -> RuntimeError:
    return RuntimeError(EXITING if _exiting.is_set() else CLOSED)


def _stop_all() -> None:
    _exiting.set()
    for stopped in [worker.stop() for worker in _running.copy()]:
        with suppress(TimeoutError):
            stopped.result(EXIT_TIMEOUT_S)


# Closing the store and the plugins needs thread pools, which have stopped by the time of `atexit`. So this hook goes in
# the list that stops the pools. That list runs backwards.
threading._register_atexit(_stop_all)  # type: ignore[attr-defined]
