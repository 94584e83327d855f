"""A small HTTP server on loopback that can also misbehave: hang, trickle or never end."""

import asyncio
import json
import socket
import threading
from collections import deque
from collections.abc import AsyncIterable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: dict  # names in lower case
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def params(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """`body` is bytes, text, JSON data, or an async iterable of bytes to stream."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


class StandIn:
    """Serves `respond(request)` from its own thread while used as a context manager.

    Replies put in `script` are served first, one each; `always` overrides the rest; `delay` slows every reply.
    """

    def __init__(self, respond=None, tls=None):
        if respond:
            self.respond = respond
        self.requests = []
        self.connections = 0
        self.script = deque()
        self.always = None
        self.delay = 0
        self._tls = tls

    def respond(self, request):
        return Reply(status=404)

    def answer(self, request):
        self.requests.append(request)
        return self.script.popleft() if self.script else self.always or self.respond(request)

    def __enter__(self):
        listening = threading.Event()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = self._listener.getsockname()[1]
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(listening)), daemon=True)
        self._thread.start()
        listening.wait()
        return self

    def __exit__(self, *exception):
        self._stop()
        self._thread.join()
        # Only after the loop has ended, since asyncio trips over a connection that it accepts while closing.
        self._listener.close()

    async def _serve(self, listening):
        await asyncio.start_server(self._converse, sock=self._listener, ssl=self._tls, backlog=1024)
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"
        loop, stopped = asyncio.get_running_loop(), asyncio.Event()
        self._stop = lambda: loop.call_soon_threadsafe(stopped.set)
        listening.set()
        await stopped.wait()

    async def _converse(self, reader, writer):
        self.connections += 1
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while True:
                reply = self.answer(await read_request(reader))
                if reply.delay or self.delay:
                    await asyncio.sleep(reply.delay + self.delay)
                await _write(reply, writer)
        writer.close()


async def read_request(reader):
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    method, target, _ = first.split(" ")
    headers = {name.lower(): value.strip() for name, value in (line.split(":", 1) for line in lines)}
    return Request(method, target, headers, await reader.readexactly(int(headers.get("content-length", 0))))


async def _write(reply, writer):
    body, headers = reply.body, reply.headers
    if isinstance(body, dict | list):
        body, headers = json.dumps(body), {"Content-Type": "application/json", **headers}
    if isinstance(body, str):
        body = body.encode()
    streamed = isinstance(body, AsyncIterable)
    headers = {**headers, **({"Transfer-Encoding": "chunked"} if streamed else {"Content-Length": len(body)})}
    head = f"HTTP/1.1 {reply.status} -\r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    writer.write(f"{head}\r\n".encode("latin-1") + (b"" if streamed else body))
    if streamed:
        async for chunk in body:
            writer.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            await writer.drain()
            await asyncio.sleep(0)
        writer.write(b"0\r\n\r\n")
    await writer.drain()
