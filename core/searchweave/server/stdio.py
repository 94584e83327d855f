"""Serving over standard input and output, and ending when the client has gone."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from queue import SimpleQueue
from typing import Any, BinaryIO, cast

from mcp.server.stdio import stdio_server
from pydantic_core import from_json

from searchweave.server.ending import exit_now, exit_within
from searchweave.server.protocol import build_server
from searchweave.tools.toolbox import Toolbox

# Once input ends, the calls that were accepted get this long. Clients kill a server that lingers for about two seconds.
FINISH_S = 1.6
CLOSE_S = 0.75
# The id and method of a message that we send stand within this much of its start.
HEAD_CHARS = 300


async def serve_stdio(toolbox: Toolbox, requests: BinaryIO, replies: BinaryIO) -> None:
    server, unanswered = build_server(toolbox), _Unanswered()
    with closing(_Writer(replies, unanswered)) as writer:
        async with stdio_server(cast(Any, _lines(requests, unanswered)), cast(Any, writer)) as (read, write):
            await server.run(read, write, server.create_initialization_options())


class _Unanswered:
    """The requests that await a reply. The SDK would cancel them as soon as its input ends."""

    def __init__(self) -> None:
        self._ids: set[str] = set()
        self._changed = asyncio.Event()

    def received(self, line: str) -> None:
        with suppress(ValueError):  # The SDK says what is wrong with it.
            match from_json(line):
                case {"method": "notifications/cancelled", "params": {"requestId": request}}:
                    self._ids.discard(str(request))
                case {"method": _, "id": request}:
                    self._ids.add(str(request))

    def sent(self, line: str) -> None:
        if "method" not in (message := from_json(line[:HEAD_CHARS], allow_partial=True)):
            self._ids.discard(str(message.get("id")))
            self._changed.set()

    async def wait(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(FINISH_S):
                while self._ids:
                    self._changed.clear()
                    await self._changed.wait()


async def _lines(source: BinaryIO, unanswered: _Unanswered) -> AsyncIterator[str]:
    loop, queue = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read_lines() -> None:
        with suppress(OSError, RuntimeError):
            for line in source:
                loop.call_soon_threadsafe(queue.put_nowait, line)
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(queue.put_nowait, b"")
        exit_within(FINISH_S + CLOSE_S, 0)

    threading.Thread(target=read_lines, daemon=True).start()
    while data := await queue.get():
        unanswered.received(line := data.decode("utf-8-sig", "replace"))
        yield line
    await unanswered.wait()


class _Writer:
    """Writes from a thread, since a client that is slow to read would otherwise stall every call."""

    def __init__(self, sink: BinaryIO, unanswered: _Unanswered) -> None:
        self._unanswered = unanswered
        self._lines = SimpleQueue[str]()
        self._thread = threading.Thread(target=self._write_lines, args=[sink], daemon=True)
        self._thread.start()

    async def write(self, line: str) -> None:
        self._lines.put(line)
        self._unanswered.sent(line)

    async def flush(self) -> None:
        """Each line is flushed as it is written."""

    def close(self) -> None:
        self._lines.put("")
        self._thread.join(CLOSE_S)

    def _write_lines(self, sink: BinaryIO) -> None:
        try:
            while line := self._lines.get():
                sink.write(line.encode())
                sink.flush()
        except OSError:  # Nobody is listening any more.
            exit_now(0)
