"""Firecrawl: `POST /v2/search` and `POST /v2/scrape`, with a key or through its keyless mode."""

from __future__ import annotations

import math
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from searchweave import (
    Estimate,
    FetchRequest,
    FetchResponse,
    Filters,
    Hit,
    Provider,
    ProviderError,
    ProviderSettings,
    SearchRequest,
    SearchResponse,
    hookimpl,
)
from searchweave_firecrawl.refusals import raise_for_page, raise_for_refusal
from searchweave_firecrawl.scraping import (
    SCRAPE_TIMEOUT_S,
    credits_for,
    failed_status,
    pdf_note,
    scrape_options,
    unread_pdf,
)

if TYPE_CHECKING:
    import httpx

MAX_QUERY_CHARS = 500
MAX_PDF_PAGES = 30  # Each costs a credit.
SNIPPET_CHARS = 1000
EARLIEST = date(1970, 1, 1)
CATEGORY_BY_TOPIC = {"papers": "research", "code": "developer"}
# A Markdown link. Its text may hold brackets, and its URL parentheses.
LINK = r'\[([^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*)\]\((?:https?:|/|#)[^()\s]*(?:\([^()\s]*\)[^()\s]*)*(?: "[^"]*")?\)'


class FirecrawlSettings(ProviderSettings):
    api_key: SecretStr | None = None
    base_url: str = "https://api.firecrawl.dev"
    credit_usd: float = Field(0.0032, ge=0, allow_inf_nan=False)

    @field_validator("base_url")
    @classmethod
    def _without_the_api_path(cls, url: str) -> str:
        return url.removesuffix("/v2")


@hookimpl
def provider() -> Provider:
    # After the default priority, so that a search with no key at all asks Tavily first.
    return Provider(name="firecrawl", settings=FirecrawlSettings, keyless=True, priority=110)


@hookimpl
def estimate(request: SearchRequest | FetchRequest, settings: FirecrawlSettings) -> Estimate:
    if isinstance(request, FetchRequest):
        credits = _expected_pages(request, settings)
        return Estimate(cost_usd=_cost(credits, settings), timeout_s=SCRAPE_TIMEOUT_S + 5, slow=True)
    credits = 2 * math.ceil(request.count / 10)
    if request.need_content:
        return Estimate(cost_usd=_cost(credits + request.count, settings), timeout_s=SCRAPE_TIMEOUT_S + 5, slow=True)
    return Estimate(cost_usd=_cost(credits, settings), timeout_s=12)


@hookimpl
async def search(request: SearchRequest, settings: FirecrawlSettings, http: httpx.AsyncClient) -> SearchResponse:
    domains = _domains(request.filters)
    source = "news" if request.topic == "news" else "web"
    # The research category is itself a list of sites, which might share none with the included ones.
    clashes = request.topic == "papers" and "includeDomains" in domains
    category = None if clashes else CATEGORY_BY_TOPIC.get(request.topic or "")
    fields = {
        "query": request.terms[:MAX_QUERY_CHARS],
        "limit": request.count,
        "tbs": _date_range(request.filters),
        "country": request.country,
        "sources": source == "news" and [{"type": source}],
        "categories": category and [{"type": category}],
        "scrapeOptions": request.need_content
        and scrape_options(request.fresh, 1 if settings.api_key else MAX_PDF_PAGES),
    }
    reply = await _post(
        "/v2/search", {name: value for name, value in fields.items() if value} | domains, settings, http
    )
    raise_for_refusal(reply, keyless=not settings.api_key)
    body = reply.json()
    if body.get("success") is False:
        raise ProviderError("server", "it reported that the search failed")
    rows = body["data"].get(source) or []
    notes = [note for row in rows if (note := pdf_note(row))]
    if len(request.terms) > MAX_QUERY_CHARS:
        notes.append(f"the query was shortened to its first {MAX_QUERY_CHARS} characters")
    found = SearchResponse.from_rows(rows, _hit, notes=notes, cost_usd=_cost(body.get("creditsUsed"), settings))
    passed_on = {"country": request.country, "topic": source == "news" or category}
    return found.model_copy(update={"honoured": [preference for preference, was_sent in passed_on.items() if was_sent]})


@hookimpl
async def fetch(
    request: FetchRequest,
    settings: FirecrawlSettings,
    http: httpx.AsyncClient,
    reserve: Callable[[float], Awaitable[bool]],
) -> FetchResponse:
    """A PDF at an address that does not say so is read again, further, if the budgets have room for that."""
    page = await _scrape(request, _expected_pages(request, settings), settings, http)
    credits, (read, total) = credits_for(page), unread_pdf(page) or (0, 0)
    if read < (wanted := min(total, MAX_PDF_PAGES)) and await reserve(_cost(wanted, settings) or 0):
        import httpx

        with suppress(ProviderError, httpx.HTTPStatusError):  # A refusal is free, and the first page is paid for.
            page = await _scrape(request, wanted, settings, http)
            credits += credits_for(page)
    if status := failed_status(page):
        message, cost_usd = f"the site answered it with HTTP {status}", _cost(credits, settings)
        raise ProviderError("unreadable", message, obstacle="gone" if status in (404, 410) else None, cost_usd=cost_usd)
    metadata = page.get("metadata") or {}
    title = metadata.get("title")
    return FetchResponse(
        content=page.get("markdown") or "",
        title=title[0] if title and isinstance(title, list) else title or "",  # A page may have several title tags.
        url=metadata.get("url"),
        notes=[note] if (note := pdf_note(page)) else [],
        cost_usd=_cost(credits, settings),
    )


def _expected_pages(request: FetchRequest, settings: FirecrawlSettings) -> int:
    is_free_or_pdf = not settings.api_key or urlsplit(request.url).path.lower().endswith(".pdf")
    return MAX_PDF_PAGES if is_free_or_pdf else 1


async def _scrape(request: FetchRequest, pdf_pages: int, settings: FirecrawlSettings, http: httpx.AsyncClient) -> Any:
    reply = await _post("/v2/scrape", {"url": request.url, **scrape_options(request.fresh, pdf_pages)}, settings, http)
    if not reply.is_success:
        raise_for_page(reply)
        raise_for_refusal(reply, keyless=not settings.api_key)
    body = reply.json()
    if body.get("success") is False:
        raise ProviderError("unreadable", "it could not load the page")
    return body["data"]


async def _post(
    path: str, body: dict[str, Any], settings: FirecrawlSettings, http: httpx.AsyncClient
) -> httpx.Response:
    headers = {"Authorization": f"Bearer {settings.api_key.get_secret_value()}"} if settings.api_key else {}
    return await http.post(path, json=body, headers=headers)


def _domains(filters: Filters) -> dict[str, list[str]]:
    """Firecrawl takes one list or the other, and only whole hosts."""
    included = list(dict.fromkeys(domain.partition("/")[0] for domain in filters.include_domains))
    if included and all("." in host for host in included):
        return {"includeDomains": included}
    excluded = [domain for domain in filters.exclude_domains if "." in domain and "/" not in domain]
    return {"excludeDomains": excluded} if excluded else {}


def _date_range(filters: Filters) -> str | None:
    """Firecrawl documents only a closed range, so an open end becomes 1970 or today."""
    if not (filters.start or filters.end):
        return None
    last = filters.end or max(filters.start or EARLIEST, datetime.now(UTC).date())
    return f"cdr:1,cd_min:{filters.start or min(EARLIEST, last):%m/%d/%Y},cd_max:{last:%m/%d/%Y}"


def _cost(credits: object, settings: FirecrawlSettings) -> float | None:
    if not settings.api_key:
        return 0
    return credits * settings.credit_usd if isinstance(credits, int) and credits >= 0 else None


def _without_links(markdown: str) -> str:
    """Images go first, since one is often the text of a link."""
    return re.sub(LINK, r"\1", re.sub(f"!{LINK}", r"\1", markdown))


def _hit(row: Any) -> Hit:
    # A description is Markdown, and can be most of the page. Its opening then serves as the snippet.
    text = _without_links(row.get("description") or row.get("snippet") or "")
    is_long = len(text) > SNIPPET_CHARS
    return Hit(
        url=row["url"],
        title=row.get("title"),
        snippet=re.sub(r"\s\S{0,30}$", "", text[:SNIPPET_CHARS]) + " …" if is_long else text,
        summary=text if is_long else None,
        content=None if failed_status(row) else row.get("markdown"),
        truncated=bool(pdf_note(row)),
        published=row.get("date"),
    )
