"""Web search through the Brave Search API."""

from __future__ import annotations

import html
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

from pydantic import AliasChoices, Field, SecretStr

from searchweave import (
    Estimate,
    Filters,
    Hit,
    Provider,
    ProviderError,
    ProviderSettings,
    SearchRequest,
    SearchResponse,
    hookimpl,
)
from searchweave_brave.query import compose

if TYPE_CHECKING:
    import httpx

MAX_RESULTS = 20
SEARCH_USD = 0.005
EARLIEST = date(1970, 1, 1)
# Only these, because titles are not always escaped and `Vec<T>` or `<div>` in one is its subject.
HIGHLIGHT = re.compile(r"</?(?:strong|b|em|i|mark)>")
ENTITY = re.compile(r"&#?\w+;")


class BraveSettings(ProviderSettings):
    api_key: SecretStr = Field(validation_alias=AliasChoices("BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"))
    base_url: str = "https://api.search.brave.com"


@hookimpl
def provider() -> Provider:
    return Provider(name="brave", settings=BraveSettings, search_rate=50)


@hookimpl
def estimate() -> Estimate:
    return Estimate(cost_usd=SEARCH_USD)


@hookimpl
async def search(request: SearchRequest, settings: BraveSettings, http: httpx.AsyncClient) -> SearchResponse:
    filters = request.filters
    query, notes = compose(request.terms, filters)
    # A full page costs the same, and leaves more once the core has applied what Brave was not told.
    all_sent = {f"site:{domain}" for domain in filters.include_domains + filters.exclude_domains} <= set(query.split())
    count = min(request.count, MAX_RESULTS) if all_sent else MAX_RESULTS
    params = {"q": query, "count": str(count), "result_filter": "web,query", "text_decorations": "false"}
    headers = {"X-Subscription-Token": settings.api_key.get_secret_value(), "Accept": "application/json"}
    reply = await http.get("/res/v1/web/search", params=params | _freshness(filters), headers=headers)
    _raise_for_error(reply)
    body = reply.json()
    if not (body.get("type") == "search" or "web" in body or "query" in body):
        raise ProviderError("bad_reply", "its reply is not a search reply; check BRAVE_BASE_URL")
    match body:
        case {"query": {"altered": str(altered)}} if altered:
            notes.append(f"it corrected the query to: {_plain(altered)}")
    if request.count > MAX_RESULTS:
        notes.append(f"it gives at most {MAX_RESULTS} results a search")
    return SearchResponse.from_rows((body.get("web") or {}).get("results") or [], _hit, notes=notes)


def _freshness(filters: Filters) -> dict[str, str]:
    """A range needs both its ends."""
    if not (filters.start or filters.end):
        return {}
    end = filters.end or datetime.now(UTC).date()
    start = filters.start or min(EARLIEST, end)
    return {"freshness": f"{start}to{max(start, end)}"}


def _raise_for_error(reply: httpx.Response) -> None:
    """Brave's code says more than its status: a bad key, for one, is a 422."""
    code, meta = "", {}
    if not reply.is_success:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            error = reply.json()["error"]
            code, meta = str(error.get("code")), dict(error.get("meta") or {})
    if code == "SUBSCRIPTION_TOKEN_INVALID":
        raise ProviderError("auth", "the key was refused")
    if code == "USAGE_LIMIT_EXCEEDED":
        raise ProviderError("quota", "the account's monthly spending limit is reached")
    if "QUOTA" in code or (reply.status_code == 429 and _month_is_spent(meta)):
        raise ProviderError("quota", "the plan's requests for this month are spent")
    if reply.status_code == 429 and "Retry-After" not in reply.headers:
        rate = meta.get("rate_limit")
        remedy = f"; the plan allows {rate} a second, so set BRAVE_RATE_LIMIT={rate}" if isinstance(rate, int) else ""
        # The first value is for the second's window, the next for the month's.
        reset = reply.headers.get("X-RateLimit-Reset", "").partition(",")[0].strip()
        raise ProviderError(
            "rate_limit", f"HTTP 429: too many requests{remedy}", int(reset) if reset.isdecimal() else 1
        )
    reply.raise_for_status()


def _month_is_spent(meta: dict[str, Any]) -> bool:
    match meta:
        case {"quota_current": int(used), "quota_limit": int(limit)}:
            return used >= limit > 0
    return False


def _hit(row: Any) -> Hit:
    return Hit(
        url=row["url"],
        title=_plain(row.get("title")),
        snippet=_plain(row.get("description")),
        published=row.get("page_age"),
        site=_plain((row.get("profile") or {}).get("name")) or None,
    )


def _plain(markup: str | None) -> str:
    """Tags go first, so that an escaped `&lt;b&gt;` survives."""
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), HIGHLIGHT.sub("", markup or ""))
