"""Finding the capture that best stands for a page."""

import re
from collections import defaultdict, deque
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from time import monotonic
from typing import NamedTuple
from urllib.parse import unquote

import httpx

from searchweave import ProviderError

MAX_REDIRECTS = 10
INDEX_QUERIES_A_MINUTE = 24  # 80% of its limit.
DEFAULT_RETRY_AFTER_S = 60
CAPTURE_PATH = re.compile(r"/web/(\d{1,14})(?:[a-z]{2}_)?/(https?://.+)")

_index_queries = defaultdict[str, deque[float]](lambda: deque(maxlen=INDEX_QUERIES_A_MINUTE))


class Capture(NamedTuple):
    url: str  # of the page that was captured
    address: str  # at which a person can see the capture
    day: date
    content_type: str
    body: bytes

    def is_of(self, url: str) -> bool:
        return _identity(self.url) == _identity(url)


async def best_capture(http: httpx.AsyncClient, url: str) -> Capture:
    """The newest capture of a dead page is often its error page, or a redirect to a home page. An older one wins."""
    url = str(httpx.URL(url).copy_with(fragment=None))
    newest = await _replay(http, f"{datetime.now(UTC):%Y%m%d%H%M%S}", url)
    if newest and newest.is_of(url):
        return newest
    listed = await _last_success(http, url)
    if capture := (listed and await _replay(http, *listed)) or newest:
        return capture
    raise ProviderError("unreadable", "the archive has only errors or broken redirects for it")


async def _replay(http: httpx.AsyncClient, timestamp: str, url: str) -> Capture | None:
    """The capture nearest to that time, or None if it is an error or a redirect that leads nowhere."""
    asked = url
    for _ in range(MAX_REDIRECTS + 1):
        if ".." in re.split(r"[/\\]", unquote(url.partition("?")[0])):  # It could reach /save/ on the archive.
            raise ProviderError("unreadable", "its path has an encoded .. in it")
        # id_ asks for the bytes as they were captured, with no toolbar and no rewritten links.
        reply = await http.get(f"/web/{timestamp}id_/{url}")
        captured_at = reply.headers.get("Memento-Datetime")
        if reply.has_redirect_location:
            if not (target := _capture_at(reply.url.join(reply.headers["Location"]), http.base_url)):
                return None
            timestamp, url = target
        elif captured_at and reply.is_success:
            address = f"{str(http.base_url.copy_with(userinfo=b'')).rstrip('/')}/web/{timestamp}/{url}"
            day = parsedate_to_datetime(captured_at).date()
            return Capture(url, address, day, reply.headers.get("Content-Type", ""), reply.content)
        elif captured_at or (reply.status_code == 404 and url != asked):
            return None
        elif reply.status_code == 404:
            raise ProviderError("unreadable", "it was never archived")
        else:
            _raise_for_status(reply)
            raise ProviderError("bad_reply", "its reply is not a capture; check WAYBACK_BASE_URL")
    return None


def _capture_at(location: httpx.URL, base: httpx.URL) -> tuple[str, str] | None:
    """The timestamp and URL of the capture that a redirect leads to, if it stays in the archive."""
    found = CAPTURE_PATH.search(location.raw_path.decode())
    return (found[1], found[2]) if found and location.netloc == base.netloc else None


async def _last_success(http: httpx.AsyncClient, url: str) -> tuple[str, str] | None:
    """The timestamp and URL of the last capture whose status was 200, from the archive's index."""
    _count_index_query(str(http.base_url))
    params = {"output": "json", "fl": "timestamp,original", "filter": "statuscode:200", "limit": "-1"}
    reply = await http.get("/cdx/search/cdx", params={"url": url, **params, "fastLatest": "true"})
    _raise_for_status(reply)
    if rows := reply.json()[1:]:  # The first is a header.
        timestamp, original = rows[-1]
        return str(int(timestamp)), original
    return None


def _count_index_query(archive: str) -> None:
    """The core paces requests at the rate for captures. The index allows far fewer, so they are counted here."""
    sent, now = _index_queries[archive], monotonic()
    if len(sent) == sent.maxlen and (wait := sent[0] + 60 - now) > 0:
        limit = f"its index takes {INDEX_QUERIES_A_MINUTE} queries a minute"
        raise ProviderError("skipped", f"the newest capture is unusable, and {limit}; try in {wait + 1:.0f} s")
    sent.append(now)


def _raise_for_status(reply: httpx.Response) -> None:
    """For a reply that is not a capture. The archive has no keys, so a 401 or 403 is about the page."""
    if reply.status_code == 429:
        if "Retry-After" not in reply.headers:
            raise ProviderError("rate_limit", "HTTP 429: too many requests", retry_after=DEFAULT_RETRY_AFTER_S)
    elif reason := reply.headers.get("X-Archive-Wayback-Runtime-Error"):
        raise ProviderError("unreadable", f"the archive will not show it ({reason})")
    elif reply.status_code in (401, 403, 451):
        raise ProviderError("unreadable", f"the archive will not show it (HTTP {reply.status_code})")
    reply.raise_for_status()


def _identity(url: str) -> tuple[str, str, list[tuple[str, str]]]:
    """What is left of a URL without the differences that the archive ignores."""
    parts = httpx.URL(url)
    return parts.host.removeprefix("www."), parts.path.rstrip("/").lower(), sorted(parts.params.multi_items())
