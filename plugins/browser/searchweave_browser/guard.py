"""The SOCKS5 proxy on loopback that is the page's only way out. It checks each connection as direct does.

Intercepting requests would not do: redirects, frames, pop-ups, workers and WebRTC get round that.
"""

import asyncio
import ssl
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

from python_socks import ProxyError, ProxyType
from python_socks.async_.asyncio.v2 import Proxy

from searchweave import FetchRequest, Host, ProviderError
from searchweave_direct import checked_addresses

MAX_CONNECTIONS = 100
CONNECT_TIMEOUT_S = 4
PROXY_TIMEOUT_S = 7
DEFAULT_PROXY_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}

# From RFC 1928. Chromium gives every host as a name, even an address.
NO_LOGIN = b"\x05\x00"
CONNECT_TO_NAME = b"\x05\x01\x00\x03"
GRANTED = b"\x05\x00\x00\x01" + bytes(6)
DENIED = b"\x05\x02\x00\x01" + bytes(6)

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Guard:
    """Listens while used as a context manager."""

    def __init__(self, request: FetchRequest, proxy_for: Callable[[str], str | None], ca_bundle: Path | None) -> None:
        self.refusals: list[str] = []
        self._private_hosts = request.private_hosts
        self._domain_lists = request.domain_lists.by_host()
        self._proxy_for = proxy_for
        self._ca_bundle = ca_bundle
        self._failures: dict[Host, ProviderError] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        # SOCKS does not tell the scheme, on which the user's proxy may depend, so each has a port of its own.
        self._servers = [
            await asyncio.start_server(partial(self._accept, scheme), "127.0.0.1", 0) for scheme in ("http", "https")
        ]
        return self

    async def __aexit__(self, *exception: object) -> None:
        for server in self._servers:
            server.close()
        for task in self._tasks:
            task.cancel()

    @property
    def proxy_rules(self) -> str:
        """Where it listens, in Chromium's notation."""
        plain, secure = (f"socks5://127.0.0.1:{server.sockets[0].getsockname()[1]}" for server in self._servers)
        return f"http={plain};https={secure};socks={secure}"  # The last is for every other scheme.

    def failure_of(self, url: str) -> ProviderError | None:
        with suppress(ValueError):
            return self._failures.get(Host.of(url))
        return None

    def _accept(self, scheme: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._tasks) >= MAX_CONNECTIONS:  # A page must not use up this process's file descriptors.
            writer.close()
            return
        task = asyncio.create_task(self._serve(scheme, reader, writer))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: writer.close())

    async def _serve(self, scheme: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError, ValueError):
            host = await _requested_host(reader, writer)
            try:
                far_reader, far_writer = await self._connect(scheme, host)
            except ProviderError as failure:
                self._failures[host] = failure
                writer.write(DENIED)
                return
            with closing(far_writer):
                writer.write(GRANTED)
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    async def _connect(self, scheme: str, host: Host) -> Connection:
        origin = f"{scheme}://{_bracketed(host.name)}:{host.port}/"
        try:
            self._domain_lists.check(origin)
            addresses = await checked_addresses(origin, self._private_hosts, from_page=True)
        except ProviderError as refusal:
            self.refusals.append(refusal.message)
            raise
        if proxy := await asyncio.to_thread(self._proxy_for, origin):
            return await self._connect_through(proxy, host)
        reason = ""
        for address in addresses:
            try:
                return await asyncio.wait_for(asyncio.open_connection(address, host.port), CONNECT_TIMEOUT_S)
            except OSError as error:
                reason = reason or str(error) or "no answer"
        raise ProviderError("network", f"network error ({reason or 'the host name does not resolve'})")

    async def _connect_through(self, proxy_url: str, host: Host) -> Connection:
        """A proxy does its own resolving, so it is given the name."""
        parts = urlsplit(proxy_url)
        proxy = Proxy(
            ProxyType.HTTP if parts.scheme.startswith("http") else ProxyType.SOCKS5,
            parts.hostname or "",
            parts.port or DEFAULT_PROXY_PORTS[parts.scheme],
            unquote(parts.username or ""),
            unquote(parts.password or ""),
            rdns=True,
            proxy_ssl=self._tls if parts.scheme == "https" else None,
        )
        try:
            stream = await proxy.connect(host.name, host.port, timeout=PROXY_TIMEOUT_S)
        except (OSError, ProxyError) as error:
            remedy = "check SEARCHWEAVE_PROXY, HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY"
            raise ProviderError("network", f"the proxy failed ({error}); {remedy}") from None
        return stream.reader, stream.writer

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        if self._ca_bundle:
            context.load_verify_locations(self._ca_bundle)
        return context


async def _requested_host(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Host:
    _version, login_methods = await reader.readexactly(2)
    await reader.readexactly(login_methods)
    writer.write(NO_LOGIN)
    if await reader.readexactly(4) != CONNECT_TO_NAME:
        raise ValueError("not a request to connect")
    (length,) = await reader.readexactly(1)
    name, port = (await reader.readexactly(length)).decode(), int.from_bytes(await reader.readexactly(2))
    return Host.of(f"http://{_bracketed(name)}:{port}/")


def _bracketed(name: str) -> str:
    return f"[{name}]" if ":" in name else name


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
