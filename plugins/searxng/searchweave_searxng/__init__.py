"""Search on the user's own SearXNG instance."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

from pydantic import field_validator

from searchweave import (
    Estimate,
    Filters,
    Provider,
    ProviderError,
    ProviderSettings,
    SearchRequest,
    SearchResponse,
    hookimpl,
)
from searchweave_searxng.rows import answer_rows, plain, to_hit

if TYPE_CHECKING:
    import httpx

# Engines ignore the end of a long query, so it carries only a few `site:` operators of each kind.
MAX_SITES = 5
DAYS_IN_RANGE = {"day": 1, "week": 7, "month": 28, "year": 365}
CATEGORY_BY_TOPIC = {"news": "news", "papers": "science", "code": "it"}
# The Server-Timing header has such an entry for each engine that answered, even with no results.
ENGINE_TIMING = re.compile(r"\btotal_\d+_")
# SearXNG obeys a word such as `!images`, `:de` or `<3` as a command, and drops it from the query.
COMMAND = re.compile(r'(?<!\S)[!:<][^\s"]+')


class SearxngSettings(ProviderSettings):
    base_url: str
    language: str = "all"

    @field_validator("base_url")
    @classmethod
    def _without_a_query(cls, url: str) -> str:
        """People copy the address from a page of results."""
        return re.split("[?#]", url)[0].rstrip("/")


@hookimpl
def provider() -> Provider:
    return Provider(name="searxng", settings=SearxngSettings)


@hookimpl
def estimate() -> Estimate:
    return Estimate(cost_usd=0)


@hookimpl
async def search(request: SearchRequest, settings: SearxngSettings, http: httpx.AsyncClient) -> SearchResponse:
    query = _query(request.terms, request.filters)
    period = _time_range(request.filters.start)
    params = {"q": query, "format": "json", "language": request.locale or settings.language, **period}
    if request.topic:
        params["categories"] = CATEGORY_BY_TOPIC[request.topic]
    reply = await _get(params, settings.base_url, http)
    _raise_for_setup(reply)
    body = reply.json()
    answers = list(answer_rows(body))
    rows = [answer for answer in answers if answer.get("url")] + body["results"]
    notes = [f"it answered: {plain(each['content'])}" for each in answers if each["content"] and not each.get("url")]
    if failed := ", ".join(f"{name} ({reason})" for name, reason, *_ in body.get("unresponsive_engines") or []):
        if not (rows or notes or ENGINE_TIMING.search(reply.headers.get("Server-Timing", ""))):
            raise ProviderError("server", f"it has no results because its engines failed: {failed}")
        notes.append(f"some of its engines failed: {failed}")
    if not rows:
        notes += _advice(body, has_period=bool(period))
    asked = {"language": request.language, "country": request.country, "topic": request.topic}
    found = SearchResponse.from_rows(rows, to_hit, notes=notes)
    return found.model_copy(update={"honoured": [preference for preference, value in asked.items() if value]})


async def _get(params: dict[str, str], base_url: str, http: httpx.AsyncClient) -> httpx.Response:
    """An address that ends in /search is usually the search page, but may be the folder that holds the instance."""
    # SearXNG translates the reasons why its engines failed, so ask for them in English.
    headers = {"Accept-Language": "en"}
    if base_url.endswith("/search"):
        reply = await http.get(base_url, params=params, headers=headers)
        if not (reply.is_redirect or reply.status_code == 404):
            return reply
    return await http.get("/search", params=params, headers=headers)


def _advice(body: Any, has_period: bool) -> Iterator[str]:
    """What to try after a search that found nothing."""
    if has_period:
        yield "its engines that cannot filter by date were not asked; a search without dates may find more"
    if queries := body.get("corrections") or body.get("suggestions"):
        yield f"it suggests searching for: {'; '.join(map(str, queries[:3]))}"


def _query(terms: str, filters: Filters) -> str:
    # Quoting disarms a command. Single quotes are used because double ones would end a phrase that it is in.
    words = COMMAND.sub(r"'\g<0>'", terms)
    hosts = dict.fromkeys(domain.partition("/")[0] for domain in filters.include_domains)
    # Send all the included sites or none, since sending only some would hide the others.
    clauses = [" OR ".join(f"site:{host}" for host in hosts)] if 0 < len(hosts) <= MAX_SITES else []
    clauses += [f"-site:{domain}" for domain in filters.exclude_domains if "/" not in domain][:MAX_SITES]
    if clauses and words.count('"') % 2:
        words += '"'
    return " ".join([words, *clauses])


def _time_range(start: date | None) -> dict[str, str]:
    """The shortest of SearXNG's periods, all of which end now, that reaches back to `start`."""
    for period, days in DAYS_IN_RANGE.items():
        if start and (datetime.now(UTC).date() - start).days < days:
            return {"time_range": period}
    return {}


def _raise_for_setup(reply: httpx.Response) -> None:
    """SearXNG has no keys, so a refusal points to how the instance is set up."""
    match reply.status_code:
        case 401:
            raise ProviderError("auth", "HTTP 401: it wants a login; put user:password@ in SEARXNG_BASE_URL")
        case 403:
            raise ProviderError("rejected", "HTTP 403: JSON is off; add json to search.formats in its settings.yml")
        case 429 if "Retry-After" not in reply.headers:
            remedy = "set server.limiter to false in its settings.yml, or add this address to pass_ip in limiter.toml"
            raise ProviderError("rate_limit", f"HTTP 429: its limiter refused the request; {remedy}")
    reply.raise_for_status()
    if "html" in reply.headers.get("Content-Type", ""):
        raise ProviderError("bad_reply", "it sent a web page, not JSON; check SEARXNG_BASE_URL")
