"""Serving over standard input and output, and ending when the client has gone."""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from queue import SimpleQueue
from typing import Any, BinaryIO, cast

from mcp.server.stdio import stdio_server

from searchweave.server.protocol import build_server
from searchweave.tools.toolbox import Toolbox

# Time for an orderly end. A plugin that blocks the event loop cannot stretch it.
EXIT_GRACE_S = 1.5


async def serve_stdio(toolbox: Toolbox, requests: BinaryIO, replies: BinaryIO) -> None:
    server = build_server(toolbox)
    with closing(_Writer(replies)) as writer:
        async with stdio_server(cast(Any, _lines(requests)), cast(Any, writer)) as (read, write):
            await server.run(read, write, server.create_initialization_options())


async def _lines(source: BinaryIO) -> AsyncIterator[str]:
    loop, queue = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read_lines() -> None:
        with suppress(OSError, RuntimeError):
            for line in source:
                loop.call_soon_threadsafe(queue.put_nowait, line)
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(queue.put_nowait, b"")
        time.sleep(EXIT_GRACE_S)
        os._exit(0)

    threading.Thread(target=read_lines, daemon=True).start()
    while line := await queue.get():
        yield line.decode("utf-8-sig", "replace")


class _Writer:
    """Writes from a thread, since a client that is slow to read would otherwise stall every call."""

    def __init__(self, sink: BinaryIO) -> None:
        self._lines = SimpleQueue[str]()
        self._thread = threading.Thread(target=self._write_lines, args=[sink], daemon=True)
        self._thread.start()

    async def write(self, line: str) -> None:
        self._lines.put(line)

    async def flush(self) -> None:
        """Each line is flushed as it is written."""

    def close(self) -> None:
        self._lines.put("")
        self._thread.join(EXIT_GRACE_S / 2)

    def _write_lines(self, sink: BinaryIO) -> None:
        try:
            while line := self._lines.get():
                sink.write(line.encode())
                sink.flush()
        except OSError:  # Nobody is listening any more.
            os._exit(0)
