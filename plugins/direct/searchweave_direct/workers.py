"""Parsers run in processes of their own, so that one that hangs, crashes or swells costs a single fetch."""

import asyncio
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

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

# Threads rather than asyncio's pipes, which would tie a warm worker to one event loop.
_threads = ThreadPoolExecutor(MAX_WORKERS, thread_name_prefix="direct")
_turns = threading.Semaphore(WARM_WORKERS)
_warm: list[Process] = []
_lock = threading.Lock()


async def parse(download: Download) -> Document:
    """Cancelling this kills the parser."""
    job = _Job(download)
    running = asyncio.get_running_loop().run_in_executor(_threads, job.run)
    try:
        while not (await asyncio.wait([running], timeout=0.05))[0]:
            if job.memory() > MAX_MEMORY_BYTES:
                raise ProviderError("unreadable", f"parsing it takes more than {MAX_MEMORY_BYTES >> 20} MiB of memory")
    finally:
        running.cancel()
        job.abandon()
    answer = running.result()
    if "error" in answer:
        raise ProviderError("unreadable", answer["error"])
    return Document(**answer)


class _Job:
    """One document. `run` blocks in a thread, and the other methods are for the event loop."""

    def __init__(self, download: Download) -> None:
        self._download = download
        self._worker: Process | None = None
        self._abandoned = False

    def run(self) -> dict[str, Any]:
        has_turn = _turns.acquire(timeout=WARM_WORKER_TIMEOUT_S)
        try:
            return {} if self._abandoned else self._run_on(_warm_worker() or _new_worker())
        finally:
            if has_turn:
                _turns.release()

    def abandon(self) -> None:
        with _lock:
            self._abandoned = True
            if self._worker:
                self._worker.kill()

    def memory(self) -> int:
        import psutil  # type: ignore[import-untyped]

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
        reusable = False
        with suppress(OSError, ValueError):
            if not self._abandoned:
                pickle.dump(self._download, worker.stdin)
                worker.stdin.flush()
                answer = read_answer(worker.stdout)
                reusable = len(self._download.body) < LARGE_BYTES
        with _lock:
            self._worker = None
            if reusable and not self._abandoned and len(_warm) < WARM_WORKERS:
                _warm.append(worker)
                return answer
        _end(worker)
        return answer


def _warm_worker() -> Process | None:
    with _lock:
        while _warm:
            if (worker := _warm.pop()).poll() is None:
                return worker
            _end(worker)
    return None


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
