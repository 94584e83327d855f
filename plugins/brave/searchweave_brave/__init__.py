"""Web and news search through the Brave Search API."""

from __future__ import annotations

import html
import re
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
from searchweave_brave.locales import COUNTRIES, locale_params
from searchweave_brave.query import compose
from searchweave_brave.refusals import raise_for_refusal

if TYPE_CHECKING:
    import httpx

MAX_RESULTS = 20
MAX_NEWS_RESULTS = 50
WEB_PARAMS = {"result_filter": "web,query", "text_decorations": "false"}
NEWS_PARAMS = {"safesearch": "moderate"}  # As for the web. News would default to strict.
SEARCH_USD = 0.005
EARLIEST = date(1970, 1, 1)
# Only Brave's highlighting is removed. Titles are not always escaped, so `Vec<T>` or `<div>` may be real text.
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
    is_news = request.topic == "news"
    most = MAX_NEWS_RESULTS if is_news else MAX_RESULTS
    # When the core has to filter some hits out, ask for the most that Brave gives. It costs the same.
    all_sent = {f"site:{domain}" for domain in filters.include_domains + filters.exclude_domains} <= set(query.split())
    params = {"q": query, "count": str(min(request.count, most) if all_sent else most)}
    params |= (NEWS_PARAMS if is_news else WEB_PARAMS) | _freshness(filters) | locale_params(request)
    headers = {"X-Subscription-Token": settings.api_key.get_secret_value(), "Accept": "application/json"}
    if request.fresh:
        headers["Cache-Control"] = "no-cache"
    reply = await http.get(f"/res/v1/{'news' if is_news else 'web'}/search", params=params, headers=headers)
    raise_for_refusal(reply)
    body = reply.json()
    if not (body.get("type") in ("search", "news") or body.keys() & {"query", "results" if is_news else "web"}):
        raise ProviderError("bad_reply", "its reply is not a search reply; check BRAVE_BASE_URL")
    match body:
        case {"query": {"altered": str(altered)}} if altered:
            notes.append(f"it corrected the query to: {_plain(altered)}")
    if request.count > most:
        notes.append(f"it gives at most {most} results a search")
    section = body if is_news else body.get("web") or {}
    found = SearchResponse.from_rows(section.get("results") or [], _hit, notes=notes)
    passed_on = {"language": "search_lang" in params, "country": request.country in COUNTRIES, "topic": is_news}
    return found.model_copy(update={"honoured": [preference for preference, was_sent in passed_on.items() if was_sent]})


def _freshness(filters: Filters) -> dict[str, str]:
    """Brave takes only a closed range, so an open end becomes 1970 or today."""
    if not (filters.start or filters.end):
        return {}
    end = filters.end or datetime.now(UTC).date()
    start = filters.start or min(EARLIEST, end)
    return {"freshness": f"{start}to{max(start, end)}"}


def _hit(row: Any) -> Hit:
    return Hit(
        url=row["url"],
        title=_plain(row.get("title")),
        snippet=_plain(row.get("description")),
        published=row.get("page_age"),
        site=_plain((row.get("profile") or {}).get("name")) or None,
    )


def _plain(markup: str | None) -> str:
    """Tags are removed before entities are decoded, so that `&lt;b&gt;` stays as text."""
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), HIGHLIGHT.sub("", markup or ""))
