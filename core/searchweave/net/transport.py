"""Sending a request directly or through its proxy, on a connection that is kept for the next one."""

import asyncio
import ssl
import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import httpx

from searchweave.net.body import Body
from searchweave.net.proxies import Proxies

# No longer, since a router may drop an idle connection silently, and a request on it would hang.
KEEP_ALIVE_S = 230
MAX_IDLE_CONNECTIONS = 50
# For the whole way through a proxy. httpcore would wait for a SOCKS handshake for ever.
PROXY_TIMEOUT_S = 7


class _Route(NamedTuple):
    """A connection serves one route only, and so never a name that its certificate was not checked for."""

    origin: tuple[str, bytes, int | None]
    proxy: str | None = None
    address: str | None = None


class _Connection(NamedTuple):
    """A pool of one, since httpcore rescans all of a pool's connections for every request."""

    route: _Route
    pool: httpx.AsyncHTTPTransport


class Transport(httpx.AsyncBaseTransport):
    """With the request extension `addresses`, a direct connection goes only to one of those IP addresses.

    The name is then not resolved again. A proxy does its own resolving, so it is given the name.
    """

    def __init__(self, tls: ssl.SSLContext, proxies: Proxies) -> None:
        self._tls = tls
        self._proxies = proxies
        self._idle_since: dict[_Connection, float] = {}  # Oldest first.

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        origin = url.scheme, url.raw_host, url.port
        find_proxy = partial(self._proxies.for_host, url.scheme, url.raw_host.decode(), url.port)
        if proxy := await asyncio.to_thread(find_proxy) if self._proxies.of_system else find_proxy():
            return await self._send_through(proxy, _Route(origin, proxy), request)
        addresses = request.extensions.get("addresses", [None])
        return await self._send([_Route(origin, address=address) for address in addresses], request)

    async def aclose(self) -> None:
        while self._idle_since:
            await self._idle_since.popitem()[0].pool.aclose()

    async def _send_through(self, proxy: str, route: _Route, request: httpx.Request) -> httpx.Response:
        from socksio import SOCKSError

        # Without a tunnel we speak only to the proxy, so an error may be its own.
        relayed = request.url.scheme == "http" and proxy.startswith("http")
        tunnelled, inner_trace = False, request.extensions.get("trace")

        async def trace(event: str, details: dict[str, Any]) -> None:
            nonlocal tunnelled
            if event.endswith("send_request_headers.started") and details["request"].method != b"CONNECT":
                tunnelled = not relayed
                if not limit.expired():
                    limit.reschedule(None)
            if inner_trace:
                await inner_trace(event, details)

        request.extensions["trace"] = trace
        try:
            async with asyncio.timeout(PROXY_TIMEOUT_S) as limit:
                response = await self._send([route], request)
        except (httpx.TransportError, SOCKSError, TimeoutError) as error:
            if tunnelled or isinstance(error, httpx.ProxyError | httpx.UnsupportedProtocol):
                raise
            raise httpx.ProxyError(str(error) or "no answer") from error
        if response.status_code == httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
            await response.aclose()
            raise httpx.ProxyError("407 Proxy Authentication Required")
        response.extensions["relayed"] = relayed
        return response

    async def _send(self, routes: Sequence[_Route], request: httpx.Request) -> httpx.Response:
        """On a kept connection if there is one, and else by the first route that connects."""
        if kept := next((each for each in reversed(self._idle_since) if each.route in routes), None):
            del self._idle_since[kept]
            try:
                return await self._send_on(kept, request)
            except httpx.TransportError:
                # The server may hang up just as the request arrives. A page is simply asked for again. A request to
                # a service may have been billed, so the core decides on that retry.
                if request.method != "GET" or "addresses" not in request.extensions:
                    raise
        failures = []
        for route in routes:
            try:
                return await self._send_on(self._new_connection(route), request)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failures.append(error)
        # The later addresses are often IPv6, whose "unreachable" would hide the real cause.
        raise failures[0] if failures else httpx.ConnectError("the host name does not resolve")

    async def _send_on(self, connection: _Connection, request: httpx.Request) -> httpx.Response:
        if address := connection.route.address:
            request = _pinned(request, address)
        try:
            response = await connection.pool.handle_async_request(request)
        except BaseException:
            await connection.pool.aclose()  # It is not kept: httpcore never frees the place of a half-made tunnel.
            raise
        assert isinstance(response.stream, httpx.AsyncByteStream)
        encoding = response.headers.pop("Content-Encoding", "")
        response.stream = Body(response.stream, encoding, partial(self._keep, connection))
        return response

    async def _keep(self, connection: _Connection) -> None:
        now = self._idle_since[connection] = time.monotonic()
        while self._idle_since:
            oldest, since = next(iter(self._idle_since.items()))
            if len(self._idle_since) <= MAX_IDLE_CONNECTIONS and now - since <= KEEP_ALIVE_S:
                return
            del self._idle_since[oldest]
            await oldest.pool.aclose()

    def _new_connection(self, route: _Route) -> _Connection:
        limits = httpx.Limits(max_connections=1, keepalive_expiry=KEEP_ALIVE_S)
        proxy = None
        if route.proxy:
            # httpcore refuses a TLS context for a proxy that does not use TLS.
            proxy = httpx.Proxy(route.proxy, ssl_context=self._tls if route.proxy.startswith("https:") else None)
        return _Connection(route, httpx.AsyncHTTPTransport(verify=self._tls, limits=limits, proxy=proxy))


def _pinned(request: httpx.Request, address: str) -> httpx.Request:
    """The same request, sent to `address`. The Host header and the certificate check keep the name."""
    extensions = {**request.extensions, "sni_hostname": request.url.raw_host.decode()}
    url = request.url.copy_with(host=address)
    return httpx.Request(request.method, url, headers=request.headers, stream=request.stream, extensions=extensions)
