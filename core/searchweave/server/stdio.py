"""Serving over standard input and output, and ending when the client has gone."""

import asyncio
import gc
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, BinaryIO, cast

from pydantic_core import from_json

from searchweave.contract.errors import ExpectedError
from searchweave.server.ending import exit_now, exit_within
from searchweave.server.opening import Opening
from searchweave.tools.toolbox import Toolbox

# Once input ends, the calls that were accepted get this long. Clients kill a server that lingers for about two seconds.
FINISH_S = 1.6
CLOSE_S = 0.75
WARM_UP_DELAY_S = 0.05
# The id and method of a message that we send stand within this much of its start.
HEAD_CHARS = 300


async def serve_stdio(toolbox: Toolbox, requests: BinaryIO, replies: BinaryIO) -> None:
    reader, unanswered = _Reader(requests), _Unanswered()
    with closing(_Writer(replies)) as writer:
        opening = Opening(toolbox, writer.write)
        first_lines = await opening.answer(reader.read)
        with _loading_the_sdk():
            from mcp.server.stdio import stdio_server

            from searchweave.server.protocol import build_server

            server = build_server(toolbox)
        reader.is_served.set()

        async def lines() -> AsyncIterator[str]:
            while line := first_lines.pop(0) if first_lines else await reader.read():
                unanswered.received(line)
                yield line
            await unanswered.wait()

        async def write(line: str) -> None:
            if not opening.has_sent(line):
                writer.write(line)
            unanswered.sent(line)

        # The delay lets the SDK first answer what has arrived. This runs on the loop, since the app is not thread-safe.
        warming_up = asyncio.get_running_loop().call_later(WARM_UP_DELAY_S, toolbox.app.warm_up)
        try:
            async with stdio_server(cast(Any, lines()), cast(Any, _Output(write))) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        finally:
            warming_up.cancel()


@contextmanager
def _loading_the_sdk() -> Iterator[None]:
    gc.disable()  # The import makes many lasting objects, which every later collection would scan.
    try:
        yield
    except ImportError as error:
        raise ExpectedError(f"the MCP SDK cannot be loaded ({error}); reinstall searchweave") from None
    finally:
        gc.freeze()
        gc.enable()


@dataclass
class _Output:
    """The two methods that the SDK calls on its output."""

    write: Callable[[str], Awaitable[None]]

    async def flush(self) -> None:
        """Each line is flushed as it is written."""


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


class _Reader:
    """Reads in a thread, since Windows cannot poll a pipe. At the end of input, `read` gives an empty string."""

    def __init__(self, source: BinaryIO) -> None:
        self.is_served = threading.Event()
        self._loop = asyncio.get_running_loop()
        self._lines = asyncio.Queue[bytes]()
        threading.Thread(target=self._read_lines, args=[source], daemon=True).start()

    async def read(self) -> str:
        return (await self._lines.get()).decode("utf-8-sig", "replace")

    def _read_lines(self, source: BinaryIO) -> None:
        with suppress(OSError, RuntimeError):
            for line in source:
                self._loop.call_soon_threadsafe(self._lines.put_nowait, line)
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._lines.put_nowait, b"")
        self.is_served.wait()  # Loading the SDK must not use up the time that the last calls get.
        exit_within(FINISH_S + CLOSE_S, 0)


class _Writer:
    """Writes from a thread, since a client that is slow to read would otherwise stall every call."""

    def __init__(self, sink: BinaryIO) -> None:
        self._lines = SimpleQueue[str]()
        self._thread = threading.Thread(target=self._write_lines, args=[sink], daemon=True)
        self._thread.start()

    def write(self, line: str) -> None:
        self._lines.put(line)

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
