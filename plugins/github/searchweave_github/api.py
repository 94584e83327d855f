"""The requests to GitHub, and what its refusals mean."""

import math
import re
import time
from typing import Any, NamedTuple

import httpx
from pydantic import SecretStr

from searchweave import ProviderError

PER_PAGE = 100
MAX_REDIRECTS = 3
# What GitHub asks for when a reply names no time.
DEFAULT_WAIT_S = 60
MOVED_ISSUE = r"(/repos/[\w-]+/(?!\.+/)[\w.-]+|/repositories/\d+)/issues/(\d+)"


class Listing(NamedTuple):
    """Comments, oldest first. `skipped` were not asked for, and with `has_more` neither were the latest."""

    comments: list[Any]
    skipped: int
    has_more: bool


class Api:
    def __init__(self, http: httpx.AsyncClient, key: SecretStr | None) -> None:
        self._http = http
        self._key = key

    async def issue(self, repository: str, number: str) -> tuple[Any, str, str]:
        """The issue, and the API's path of its repository and its number there, which differ if it has moved."""
        path = f"/repos/{repository}"
        base = re.escape(str(self._http.base_url).rstrip("/"))
        for _ in range(MAX_REDIRECTS + 1):
            reply = await self._get(f"{path}/issues/{number}")
            if not reply.next_request:
                return reply.json(), path, number
            if not (moved := re.fullmatch(base + MOVED_ISSUE, str(reply.next_request.url))):
                raise ProviderError("unreadable", "it redirects to something other than an issue in GitHub's API")
            path, number = moved.groups()
        raise ProviderError("unreadable", f"it redirects more than {MAX_REDIRECTS} times")

    async def comments(self, path: str, count: int = 0) -> Listing:
        """The first two pages and the last, since each request takes from a small quota."""
        comments: list[Any] = []
        page, skipped = 1, 0
        while True:
            reply = await self._get(path, per_page=PER_PAGE, page=page)
            comments += reply.raise_for_status().json()
            if "next" not in reply.links or page > 2:
                return Listing(comments, skipped, "next" in reply.links)
            page += 1
            if page > 2:
                named = httpx.URL(reply.links.get("last", {}).get("url", "")).params.get("page")
                last = max(page, int(named or math.ceil(count / PER_PAGE)))
                page, skipped = last, (last - page) * PER_PAGE

    async def _get(self, path: str, **params: int) -> httpx.Response:
        """A success or a redirect."""
        headers = {"Accept": "application/vnd.github+json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key.get_secret_value()}"
        reply = await self._http.get(path, params=params or None, headers=headers)
        status = reply.status_code
        if status in (403, 429) and (wait := _wait(reply)) is not None:
            remedy = "" if self._key else "; set GITHUB_API_KEY for 5,000 requests an hour in place of 60"
            raise ProviderError("quota", f"GitHub's rate limit is spent{remedy}", retry_after=wait)
        if status == 410:
            raise ProviderError("unreadable", "the issue was deleted", obstacle="gone")
        if status in (403, 404):  # Either is about this repository, and no fault of the key.
            raise ProviderError("unreadable", f"the issue is missing or private (HTTP {status})")
        return reply if reply.next_request else reply.raise_for_status()


def _wait(refusal: httpx.Response) -> float | None:
    """The seconds until a spent limit is renewed, or None if the refusal is not about a limit."""
    headers = refusal.headers
    if "retry-after" in headers:
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0":
        left = float(headers.get("x-ratelimit-reset", 0)) - time.time()
        return left if left > 0 else DEFAULT_WAIT_S
    return DEFAULT_WAIT_S if refusal.status_code == 429 else None
