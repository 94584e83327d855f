"""Parsers run in processes of their own, so that one that hangs, crashes or swells costs a single fetch."""

import asyncio
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any

import psutil  # type: ignore[import-untyped]

from searchweave import ProviderError
from searchweave_direct.parsers import Document, Download
from searchweave_direct.parsers.answers import read_answer

WARM_WORKERS = 2
MAX_WORKERS = 16
# Most documents take milliseconds, so it is quicker to wait this long for a warm worker than to start another.
WARM_WORKER_TIMEOUT_S = 1.0
MAX_MEMORY_BYTES = 512 * 2**20
# A process seldom gives memory back, so one that has read a document of this size is not kept.
LARGE_BYTES = 2**20
INHERITED = ("PATH", "SYSTEMROOT", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")

Process = subprocess.Popen[bytes]


def warm_up() -> None:
    """Start a worker in the background if there is none, so that it loads while a page downloads."""
    pool = _pool_of(os.getpid())
    pool.threads.submit(pool.start_first)


async def parse(download: Download) -> Document:
    """Cancelling this kills the parser."""
    pool = _pool_of(os.getpid())
    job = _Job(download, pool)
    running = asyncio.get_running_loop().run_in_executor(pool.threads, job.run)
    try:
        while not (await asyncio.wait([running], timeout=0.05))[0]:
            if job.memory() > MAX_MEMORY_BYTES:
                raise ProviderError("unreadable", f"parsing it takes more than {MAX_MEMORY_BYTES >> 20} MiB of memory")
    finally:
        running.cancel()
        job.abandon()
    answer = running.result()
    if "error" in answer:
        raise ProviderError("unreadable", answer["error"], obstacle=answer.get("obstacle"))
    return Document(**answer)


class _Pool:
    """The workers of one process. Its methods block, so they run in `threads`."""

    def __init__(self) -> None:
        # Threads rather than asyncio's pipes, which would tie a warm worker to one event loop.
        self.threads = ThreadPoolExecutor(MAX_WORKERS, thread_name_prefix="direct")
        self.turns = threading.Semaphore(WARM_WORKERS)
        self._warm: list[Process] = []
        self._busy = 0
        self._lock = threading.Lock()

    def start_first(self) -> None:
        with self._lock:
            self._drop_dead()
            if not (self._warm or self._busy):
                self._warm.append(_new_worker())

    def take(self) -> Process:
        with self._lock:
            self._drop_dead()
            worker = self._warm.pop() if self._warm else _new_worker()
            self._busy += 1
            return worker

    def give_back(self, worker: Process, *, is_reusable: bool) -> None:
        with self._lock:
            self._busy -= 1
            if is_reusable and len(self._warm) < WARM_WORKERS:
                self._warm.append(worker)
                return
        _end(worker)

    def _drop_dead(self) -> None:
        while self._warm and self._warm[-1].poll() is not None:
            _end(self._warm.pop())


@cache
def _pool_of(process_id: int) -> _Pool:
    """A forked child gets a new pool, since it lacks the parent's threads and must not share its workers."""
    return _Pool()


class _Job:
    """One document. `run` blocks in a thread, and the other methods are for the event loop."""

    def __init__(self, download: Download, pool: _Pool) -> None:
        self._download = download
        self._pool = pool
        self._worker: Process | None = None
        self._abandoned = False
        self._lock = threading.Lock()  # Keeps `abandon` from killing a worker that has gone back to the pool.

    def run(self) -> dict[str, Any]:
        has_turn = self._pool.turns.acquire(timeout=WARM_WORKER_TIMEOUT_S)
        try:
            return {} if self._abandoned else self._run_on(self._pool.take())
        finally:
            if has_turn:
                self._pool.turns.release()

    def abandon(self) -> None:
        with self._lock:
            self._abandoned = True
            if self._worker:
                self._worker.kill()

    def memory(self) -> int:
        with suppress(psutil.Error):
            if worker := self._worker:
                process = psutil.Process(worker.pid)
                # On Windows, a virtual environment's Python is a launcher whose child does the work.
                family = [process, *(process.children() if os.name == "nt" else [])]
                return sum(member.memory_info().rss for member in family)
        return 0

    def _run_on(self, worker: Process) -> dict[str, Any]:
        assert worker.stdin and worker.stdout
        self._worker = worker
        answer: dict[str, Any] = {"error": "it crashed the parser"}
        is_reusable = False
        with suppress(OSError, ValueError):
            if not self._abandoned:
                pickle.dump(self._download, worker.stdin)
                worker.stdin.flush()
                answer = read_answer(worker.stdout)
                # Even a small picture can leave the worker holding hundreds of megabytes.
                is_reusable = len(self._download.body) < LARGE_BYTES and self._download.image_page is None
        with self._lock:
            self._worker = None
            is_reusable &= not self._abandoned
        self._pool.give_back(worker, is_reusable=is_reusable)
        return answer


def _new_worker() -> Process:
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    return subprocess.Popen(
        # -P keeps the working directory, which may be anybody's project, off the import path.
        [sys.executable, "-P", "-m", "searchweave_direct.parsers"],
        env={**environment, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _end(worker: Process) -> None:
    # Leaving the block closes the pipes, which may be broken, and reaps the process.
    with suppress(OSError), worker:
        worker.kill()
