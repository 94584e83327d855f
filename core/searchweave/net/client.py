"""The HTTP client that the core lends to a plugin."""

import asyncio
import ssl
import sys
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from http.cookiejar import CookieJar
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from searchweave.net.body import Body
from searchweave.net.proxies import Proxies

HOSTS_PER_POOL = 4
KEEP_ALIVE_S = 60
# Shorter than an attempt, so that a request that was never sent is told from one that may have been billed.
CONNECT_TIMEOUT_S = 4
# The same for the whole way through a proxy, whose handshake httpcore would await for ever.
PROXY_TIMEOUT_S = 7


def tls_context(ca_bundle: Path | None) -> ssl.SSLContext:
    """Trusts what the system trusts, and the bundle too."""
    paths = ssl.get_default_verify_paths()
    if sys.platform == "linux" and (paths.cafile or (paths.capath and any(Path(paths.capath).glob("*.0")))):
        # truststore would load these same roots again for every connection.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
    else:
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if ca_bundle:
        context.load_verify_locations(ca_bundle)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # A company often hands out only its issuing CA.
    return context


def client(base_url: str, user_agent: str, tls: ssl.SSLContext, proxies: Proxies) -> httpx.AsyncClient:
    """A client that keeps no cookie, follows no redirect and leaves deadlines to its caller."""
    return httpx.AsyncClient(
        base_url=base_url,
        headers={"User-Agent": user_agent, "Accept-Encoding": "gzip"},
        cookies=_NoCookies(),
        timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT_S),
        transport=_Pools(tls, proxies),
        trust_env=False,
    )


class _NoCookies(CookieJar):
    def extract_cookies(self, response: object, request: object) -> None:
        pass


class _Idle(NamedTuple):
    pool: httpx.AsyncHTTPTransport
    since: float


class _Pools(httpx.AsyncBaseTransport):
    """Sends each request directly or through its proxy.

    httpcore rescans all of a pool's connections for every request, so a request has a pool to itself while it runs.

    With the request extension `addresses`, a direct connection is made only to one of those IP addresses and the
    name is not resolved again. A proxy does its own resolving, so it is given the name.
    """

    def __init__(self, tls: ssl.SSLContext, proxies: Proxies) -> None:
        self._tls = tls
        self._proxies = proxies
        self._idle = defaultdict[str | None, deque[_Idle]](deque)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        proxy = self._proxies.for_host(url.scheme, url.raw_host.decode(), url.port)
        if proxy:
            return await self._send_through(proxy, request)
        if "addresses" in request.extensions:
            return await self._send_to(request.extensions["addresses"], request)
        return await self._send(request, None)

    async def aclose(self) -> None:
        for pool, _ in [each for idle in self._idle.values() for each in idle]:
            await pool.aclose()

    async def _send_through(self, proxy: str, request: httpx.Request) -> httpx.Response:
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
                response = await self._send(request, proxy)
        except (httpx.TransportError, SOCKSError, TimeoutError) as error:
            if tunnelled or isinstance(error, httpx.ProxyError | httpx.UnsupportedProtocol):
                raise
            raise httpx.ProxyError(str(error) or "no answer") from error
        if response.status_code == httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
            await response.aclose()
            raise httpx.ProxyError("407 Proxy Authentication Required")
        response.extensions["relayed"] = relayed
        return response

    async def _send_to(self, addresses: Sequence[str], request: httpx.Request) -> httpx.Response:
        failure: httpx.TransportError = httpx.ConnectError("the host name does not resolve")
        headers = request.headers.copy()
        # Pools go by address, so a connection kept open could serve a name that its certificate was not checked for.
        headers["Connection"] = "close"
        extensions = {**request.extensions, "sni_hostname": request.url.raw_host.decode()}
        for address in addresses:
            url = request.url.copy_with(host=address)
            pinned = httpx.Request(request.method, url, headers=headers, stream=request.stream, extensions=extensions)
            try:
                return await self._send(pinned, None)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = error
        raise failure

    async def _send(self, request: httpx.Request, proxy: str | None) -> httpx.Response:
        idle = self._idle[proxy]
        if idle and time.monotonic() - idle[0].since > KEEP_ALIVE_S:  # Left over from a burst.
            await idle.popleft().pool.aclose()
        pool = idle.pop().pool if idle else self._new_pool(proxy)
        try:
            response = await pool.handle_async_request(request)
        except BaseException:
            await pool.aclose()  # Not used again: httpcore never frees the place of a half-made tunnel.
            raise
        assert isinstance(response.stream, httpx.AsyncByteStream)
        encoding = response.headers.pop("Content-Encoding", "")
        response.stream = Body(response.stream, encoding, lambda: idle.append(_Idle(pool, time.monotonic())))
        return response

    def _new_pool(self, proxy: str | None) -> httpx.AsyncHTTPTransport:
        limits = httpx.Limits(max_connections=HOSTS_PER_POOL, keepalive_expiry=KEEP_ALIVE_S)
        # httpcore refuses a TLS context for a proxy that does not use TLS.
        via = proxy and httpx.Proxy(proxy, ssl_context=self._tls if proxy.startswith("https:") else None)
        return httpx.AsyncHTTPTransport(verify=self._tls, limits=limits, proxy=via or None)
