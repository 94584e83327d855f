"""Serving over standard input and output, and ending when the client has gone."""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, BinaryIO, cast

from mcp.server import Server
from mcp.server.stdio import stdio_server

# Time for an orderly end. A plugin that blocks the event loop cannot stretch it.
LAST_WORDS_S = 1.5


async def serve_stdio(server: Server[Any], requests: BinaryIO, replies: BinaryIO) -> None:
    async with stdio_server(cast(Any, _lines(requests)), cast(Any, _Writer(replies))) as (read, write):
        await server.run(read, write, server.create_initialization_options())


async def _lines(source: BinaryIO) -> AsyncIterator[str]:
    loop, queue = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def pump() -> None:
        with suppress(OSError, RuntimeError):
            for line in source:
                loop.call_soon_threadsafe(queue.put_nowait, line)
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(queue.put_nowait, b"")
        time.sleep(LAST_WORDS_S)
        os._exit(0)

    threading.Thread(target=pump, daemon=True).start()
    while line := await queue.get():
        yield line.decode("utf-8-sig", "replace")


class _Writer:
    """Writes from a thread, since a client that is slow to read would otherwise stall every call."""

    def __init__(self, sink: BinaryIO) -> None:
        self._sink = sink
        self._thread = ThreadPoolExecutor(max_workers=1)

    async def write(self, text: str) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self._write, text.encode())

    async def flush(self) -> None:
        """Each write is flushed."""

    def _write(self, data: bytes) -> None:
        try:
            self._sink.write(data)
            self._sink.flush()
        except OSError:  # Nobody is listening any more.
            os._exit(0)
