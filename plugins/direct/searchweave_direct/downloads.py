"""The requests of one fetch: each is checked by the guard, and they share cookies with no other fetch."""

from collections import defaultdict
from contextlib import aclosing
from http.cookiejar import CookieJar, DefaultCookiePolicy
from urllib.parse import urljoin

import httpx

from searchweave import ProviderError
from searchweave_direct.addresses import checked_addresses
from searchweave_direct.parsers import MAX_BYTES, Download

ACCEPT = "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.8"
# Headers with which the common firewalls say that they have put a challenge in the page's place.
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")
_CHALLENGE_HEADERS_OF_403 = ("x-datadome", "x-dd-b", "x-px-block")


class Session:
    def __init__(self, http: httpx.AsyncClient, private_hosts: list[str]) -> None:
        self._http = http
        self._private_hosts = private_hosts
        # Cookies ignore ports, but on an intranet host each port may be another site.
        self._cookies = defaultdict[int | None, httpx.Cookies](_new_cookies)

    async def check(self, url: str) -> list[str]:
        return await checked_addresses(url, self._private_hosts)

    async def get(self, url: str, addresses: list[str]) -> Download | str:
        """The body, or the URL that the site redirects to."""
        try:
            async with aclosing(await self._send(url, addresses, ACCEPT)) as reply:
                if reply.status_code != httpx.codes.NOT_ACCEPTABLE:
                    return await _outcome(url, reply)
            async with aclosing(await self._send(url, addresses, "*/*")) as reply:
                return await _outcome(url, reply)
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


async def _outcome(url: str, reply: httpx.Response) -> Download | str:
    if reply.has_redirect_location:
        return urljoin(url, reply.headers["Location"])
    _check_status(reply)
    declared = reply.headers.get("Content-Length", "")
    check_size(int(declared) if declared.isdecimal() else 0)
    body = bytearray()
    async for chunk in reply.aiter_bytes():
        body += chunk
        check_size(len(body))
    return Download(url, reply.headers.get("Content-Type", ""), bytes(body))


def _check_status(reply: httpx.Response) -> None:
    code = reply.status_code
    status = f"HTTP {code} {httpx.codes.get_reason_phrase(code)}".strip()
    signs = _CHALLENGE_HEADERS + (_CHALLENGE_HEADERS_OF_403 if code == 403 else ())
    if code != 200 and any(header in reply.headers for header in signs):
        raise ProviderError("unreadable", f"{status} (a bot check)", obstacle="bot_check")
    if code in (404, 410):
        raise ProviderError("unreadable", status, obstacle="gone")
    if not reply.is_success:
        raise ProviderError("unreadable", status, obstacle="login" if code == 401 else None)
