"""The requests of one fetch: each is checked by the guard, and they share cookies with no other fetch."""

import asyncio
import re
from collections import defaultdict
from contextlib import aclosing, suppress
from http.cookiejar import CookieJar, DefaultCookiePolicy
from urllib.parse import urljoin

import httpx

from searchweave import DownloadRequest, DownloadResponse, FetchRequest, Host, ProviderError
from searchweave_direct.addresses import checked_addresses
from searchweave_direct.parsers import MAX_BYTES

# A connection can be used again only if its last body was read. This much of an unwanted body is worth reading.
DRAIN_BYTES = 16 * 2**10
DRAIN_TIMEOUT_S = 0.1
# Headers with which the common firewalls say that they have put a challenge in the page's place.
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")
_CHALLENGE_HEADERS_OF_403 = ("x-datadome", "x-dd-b", "x-px-block")
_WIKIMEDIA = re.compile(
    r"(.+\.)?(wiki(pedia|media|data|books|news|quote|source|versity|voyage)|wiktionary|mediawiki)\.org"
)


class Session:
    """`no_store` says whether a listed host has forbidden keeping any of the answers."""

    def __init__(self, http: httpx.AsyncClient, request: FetchRequest | DownloadRequest) -> None:
        self.no_store = False
        self._http = http
        self._private_hosts = request.private_hosts
        self._domain_lists = request.domain_lists
        # Cookies ignore ports, but on an intranet host each port may be another site.
        self._cookies = defaultdict[int | None, httpx.Cookies](_new_cookies)

    async def check(self, url: str, *, from_page: bool = False) -> list[str]:
        self._domain_lists.check(url)
        return await checked_addresses(url, self._private_hosts, from_page)

    async def get(self, url: str, addresses: list[str], accept: str) -> DownloadResponse:
        """One request, to the `addresses` that `check` gave."""
        try:
            async with aclosing(await self._send(url, addresses, accept)) as reply:
                if "no-store" in reply.headers.get("Cache-Control", "").lower():
                    self.no_store |= Host.of(url).is_among(self._private_hosts)
                response = _without_body(url, reply)
                if response.location or response.error:
                    await _drain(reply)
                    return response
                return response.model_copy(update={"body": await _body(reply)})
        except (httpx.InvalidURL, ValueError):
            raise ProviderError("unreadable", "its address, or the one that it redirects to, is malformed") from None
        except httpx.ConnectError as error:
            if addresses or "resolve" not in str(error):
                raise
            raise ProviderError("network", "the host name does not resolve", obstacle="gone") from error

    async def _send(self, url: str, addresses: list[str], accept: str) -> httpx.Response:
        request = self._http.build_request("GET", url, headers={"Accept": accept}, extensions={"addresses": addresses})
        cookies = self._cookies[request.url.port]
        cookies.set_cookie_header(request)
        reply = await self._http.send(request, stream=True)
        cookies.extract_cookies(reply)
        return reply


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ProviderError("unreadable", f"it is larger than the limit of {MAX_BYTES >> 20} MiB")


def _new_cookies() -> httpx.Cookies:
    """By default, a cookie would also go to its host's subdomains, and could be set for all of co.uk."""
    policy = DefaultCookiePolicy(strict_domain=True, strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
    return httpx.Cookies(CookieJar(policy))


def _without_body(url: str, reply: httpx.Response) -> DownloadResponse:
    failure = None if reply.has_redirect_location else _failure(reply)
    return DownloadResponse(
        status=reply.status_code,
        retry_after=reply.headers.get("Retry-After", ""),
        location=urljoin(url, reply.headers["Location"]) if reply.has_redirect_location else "",
        content_type=reply.headers.get("Content-Type", ""),
        error=failure.message if failure else "",
        obstacle=failure.obstacle if failure else None,
    )


def _failure(reply: httpx.Response) -> ProviderError | None:
    code, request = reply.status_code, reply.request
    status = f"HTTP {code} {httpx.codes.get_reason_phrase(code)}".strip()
    has_contact = "(" in request.headers["User-Agent"]  # The core puts the contact there, in brackets.
    if code in (403, 429) and _WIKIMEDIA.fullmatch(request.url.host) and not has_contact:
        status += "; this site wants to know who reads it, so set SEARCHWEAVE_CONTACT to your e-mail address or URL"
    signs = _CHALLENGE_HEADERS + (_CHALLENGE_HEADERS_OF_403 if code == 403 else ())
    if code != 200 and any(header in reply.headers for header in signs):
        return ProviderError("unreadable", f"{status} (a bot check)", obstacle="bot_check")
    if code in (404, 410):
        return ProviderError("unreadable", status, obstacle="gone")
    return None if reply.is_success else ProviderError("unreadable", status, obstacle="login" if code == 401 else None)


async def _body(reply: httpx.Response) -> bytes:
    declared = reply.headers.get("Content-Length", "")
    check_size(int(declared) if declared.isdecimal() else 0)
    body = bytearray()
    async for chunk in reply.aiter_bytes():
        body += chunk
        check_size(len(body))
    return bytes(body)


async def _drain(reply: httpx.Response) -> None:
    with suppress(Exception):  # A failure here costs only the connection.
        async with asyncio.timeout(DRAIN_TIMEOUT_S):
            async for _ in reply.aiter_bytes():
                if reply.num_bytes_downloaded > DRAIN_BYTES:
                    return
