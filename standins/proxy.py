"""A proxy on loopback that speaks HTTP and SOCKS 5, and connects to nothing but loopback."""

import asyncio
from base64 import b64encode
from contextlib import suppress
from urllib.parse import urlsplit

from standins.server import StandIn, read_request


class Proxy(StandIn):
    """Whatever host is asked for, it connects to that port of 127.0.0.1, so a test can give a stand-in any name.

    `seen` has the protocol and host of each request. `login` is a `user:password` to insist on.
    """

    def __init__(self, login=None, tls=None):
        super().__init__(tls=tls)
        self.login = login
        self.seen = []

    def address(self, scheme, login=None):
        return f"{scheme}://{f'{login}@' if login else ''}127.0.0.1:{self.port}"

    async def _converse(self, reader, writer):
        self.connections += 1
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            first = await reader.readexactly(1)
            await (self._socks(reader, writer) if first == b"\x05" else self._http(first.decode(), reader, writer))
        writer.close()

    async def _http(self, initial, reader, writer):
        request = await read_request(reader)
        method = initial + request.method
        credentials = request.headers.pop("proxy-authorization", None)
        if self.login and credentials != f"Basic {b64encode(self.login.encode()).decode()}":
            return writer.write(_head("407 Proxy Authentication Required"))
        url = urlsplit(f"//{request.target}" if method == "CONNECT" else request.target)
        if not (far := await self._connect("http", url.hostname, url.port)):
            return writer.write(_head("502 Bad Gateway"))
        if method == "CONNECT":
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
            far[1].write(f"{method} {request.target} HTTP/1.1\r\n{headers}\r\n".encode() + request.body)
        return await _relay((reader, writer), far)

    async def _socks(self, reader, writer):
        async def counted():
            return await reader.readexactly((await reader.readexactly(1))[0])

        await counted()
        writer.write(b"\x05\x02" if self.login else b"\x05\x00")
        if self.login:
            await reader.readexactly(1)
            admitted = b":".join([await counted(), await counted()]).decode() == self.login
            writer.write(b"\x01\x00" if admitted else b"\x01\x01")
            if not admitted:
                return
        is_name = (await reader.readexactly(4))[3] == 3
        host = (await counted()).decode() if is_name else ".".join(map(str, await reader.readexactly(4)))
        far = await self._connect("socks", host, int.from_bytes(await reader.readexactly(2)))
        writer.write((b"\x05\x00" if far else b"\x05\x05") + b"\x00\x01" + bytes(6))
        if far:
            await _relay((reader, writer), far)

    async def _connect(self, protocol, host, port):
        self.seen.append((protocol, host))
        with suppress(OSError):
            return port and await asyncio.open_connection("127.0.0.1", port)
        return None


def _head(status):
    return f"HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n".encode()


async def _relay(near, far):
    async def copy(reader, writer):
        try:
            while data := await reader.read(65536):
                writer.write(data)
        finally:
            writer.close()

    await asyncio.gather(copy(near[0], far[1]), copy(far[0], near[1]), return_exceptions=True)
