"""Ways to drive searchweave: in this process, as a command, and as a server on a pipe."""

import asyncio
import inspect
import itertools
import json
import os
import re
import selectors
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager

from mcp import Client

from searchweave.app.application import App
from searchweave.app.installation import Installation
from searchweave.server.protocol import build_server
from searchweave.tools.toolbox import Toolbox

PROGRAM = [sys.executable, "-m", "searchweave"]
NOON = 1_798_200_000  # 2026-12-25 12:00 UTC


def variables(settings):
    """Lower-case names are the core's settings; upper-case ones are variables as they stand."""
    return {name if name.isupper() else f"SEARCHWEAVE_{name.upper()}": str(value) for name, value in settings.items()}


class Tools:
    """Calls through the SDK's client. A reply has `.text`, `.data` and `.is_error`."""

    def __init__(self, client, app=None):
        self.client, self.app = client, app

    async def call(self, tool, arguments):
        result = await self.client.call_tool(tool, arguments)
        (block,) = result.content
        return Result(block.text, result.structured_content, result.is_error)

    async def search(self, query="tides", **arguments):
        return await self.call("search", {"query": query, **arguments})

    async def fetch(self, url=None, **arguments):
        return await self.call("fetch", {"url": url, **arguments} if url else arguments)

    async def status(self):
        return await self.call("status", {})

    async def read_on(self, cursor, **arguments):
        """In JSON mode, all the text from a cursor to the end."""
        pieces = []
        while cursor:
            (page,) = (await self.fetch(cursor=cursor, **arguments)).data["pages"]
            pieces.append(page["content"])
            cursor = page["pagination"]["next_cursor"]
        return "".join(pieces)


class Result:
    def __init__(self, text, data, is_error):
        self.text, self.data, self.is_error = text, data, is_error

    @property
    def cursors(self):
        return re.findall(r'fetch\(cursor="([\w-]+)"\)', self.text)

    @property
    def urls(self):
        return [result["url"] for result in self.data["results"]]

    def __repr__(self):
        return self.text[:3000]


@asynccontextmanager
async def serving(client_options=None, now=None, **settings):
    """A server in this process, with the SDK's client connected to it."""
    loop = asyncio.get_running_loop()
    now = now or ((lambda: NOON + loop.time()) if isinstance(loop, VirtualLoop) else time.time)
    app = App(Installation.load({**os.environ, **variables(settings)}), now)
    async with app, Client(build_server(Toolbox(app)), **(client_options or {})) as client:
        yield Tools(client, app)


def cli(*arguments, stdin="", **settings):
    environment = {**os.environ, **variables(settings)}
    return subprocess.run(
        [*PROGRAM, *arguments], input=stdin, env=environment, capture_output=True, encoding="utf-8", timeout=60
    )


class Pipe:
    """The real server process, spoken to line by line."""

    def __init__(self, process):
        self.process = process
        self._ids = itertools.count(1)

    def send(self, method, params=None, notification=False):
        message = {"jsonrpc": "2.0", "method": method, "params": params or {}}
        message |= {} if notification else {"id": next(self._ids)}
        self.process.stdin.write(json.dumps(message, ensure_ascii=False).encode() + b"\n")
        self.process.stdin.flush()
        return message.get("id")

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def call(self, tool, **arguments):
        self.send("tools/call", {"name": tool, "arguments": arguments})
        result = self.receive()["result"]
        return Result(result["content"][0]["text"], result.get("structuredContent"), result["isError"])


@contextmanager
def piped(command=PROGRAM, environment=None, **settings):
    """Yields once the handshake is done."""
    environment = {**(os.environ if environment is None else environment), **variables(settings)}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            pipe, client = Pipe(process), {"name": "tests", "version": "0"}
            pipe.send("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
            assert process.stdout.peek(1), process.stderr.read()
            pipe.receive()
            pipe.send("notifications/initialized", notification=True)
            yield pipe
        finally:
            process.kill()


def wait_until(condition):
    give_up = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.01)


class VirtualLoop(asyncio.SelectorEventLoop):
    """An event loop whose clock jumps to the next timer, so that timing policy is tested without waiting."""

    def __init__(self):
        self._now = 0.0
        loop = self

        class Jumping(selectors.DefaultSelector):
            def select(self, timeout=None):
                assert timeout is not None, "nothing is left to wait for"
                loop._now += timeout
                return super().select(0)

        super().__init__(Jumping())

    def time(self):
        return self._now

    def run_in_executor(self, executor, function, *arguments):
        """At once, since the clock would run ahead of a thread."""
        future = self.create_future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


def in_virtual_time(test):
    """Runs an async test on a `VirtualLoop`."""

    def run(**fixtures):
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            runner.run(test(**fixtures))

    run.__signature__, run.__name__ = inspect.signature(test), test.__name__
    return run
