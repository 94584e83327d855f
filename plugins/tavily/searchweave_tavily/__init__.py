"""Tavily search and page reading, with a key or through Tavily's keyless mode."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr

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
from searchweave_tavily.preferences import preference_fields
from searchweave_tavily.refusals import raise_for_refusal

if TYPE_CHECKING:
    import httpx

MAX_QUERY_CHARS = 1500
MAX_RESULTS = 20
MAX_EXCLUDED = 150
CREDIT_USD = 0.008
PAGES_PER_CREDIT = 5
EXTRACT_TIMEOUT_S = 10
REDIRECTS = "/goto?url= links that name no page"


class TavilySettings(ProviderSettings):
    api_key: SecretStr | None = None
    base_url: str = "https://api.tavily.com"


@hookimpl
def provider() -> Provider:
    return Provider(name="tavily", settings=TavilySettings, keyless=True, search_rate=16, fetch_rate=16)


@hookimpl
def estimate(request: SearchRequest | FetchRequest, settings: TavilySettings) -> Estimate:
    credit_usd = CREDIT_USD if settings.api_key else 0
    if isinstance(request, FetchRequest):
        return Estimate(cost_usd=credit_usd / PAGES_PER_CREDIT, timeout_s=EXTRACT_TIMEOUT_S + 5)
    return Estimate(cost_usd=credit_usd, timeout_s=20 if request.need_content else 10, slow=request.need_content)


@hookimpl
async def search(request: SearchRequest, settings: TavilySettings, http: httpx.AsyncClient) -> SearchResponse:
    filters = request.filters
    preferences = preference_fields(request)
    # When the core has to filter some hits out, ask for the most that Tavily gives. It costs the same.
    all_sent = len(filters.exclude_domains) <= MAX_EXCLUDED
    query = {
        "query": request.terms[:MAX_QUERY_CHARS],
        "max_results": min(request.count, MAX_RESULTS) if all_sent else MAX_RESULTS,
        "search_depth": "basic",
        "include_published_date": True,
        "include_usage": True,
        "include_raw_content": "markdown" if request.need_content else False,
    }
    body = await _post("/search", query | _domains(filters) | _dates(filters) | preferences, settings, http)
    if "results" not in body and "query" not in body:
        raise ProviderError("bad_reply", "its reply is not a search reply; check TAVILY_BASE_URL")
    rows, notes = _without_redirects(body.get("results") or [])
    if len(request.terms) > MAX_QUERY_CHARS:
        notes.append(f"the query was shortened to its first {MAX_QUERY_CHARS:,} characters")
    if request.count > MAX_RESULTS:
        notes.append(f"it gives at most {MAX_RESULTS} results a search")
    if request.fresh and request.need_content:
        notes.append("its page text may come from its own cache")
    found = SearchResponse.from_rows(rows, _hit, notes=notes, cost_usd=_billed(body) if settings.api_key else 0)
    return found.model_copy(update={"honoured": list(preferences)})


@hookimpl
async def fetch(request: FetchRequest, settings: TavilySettings, http: httpx.AsyncClient) -> FetchResponse:
    query = {"urls": [request.url], "format": "markdown", "timeout": EXTRACT_TIMEOUT_S}
    body = await _post("/extract", query, settings, http)
    match body:
        case {"results": [page, *_]}:
            return FetchResponse(content=page["raw_content"], title=page.get("title"), url=page.get("url"))
        # Without a key, the reason is withheld: it may urge the model to sign up.
        case {"failed_results": [{"error": str(reason)}, *_]} if settings.api_key:
            raise ProviderError("unreadable", f"it could not read the page: {reason}")
    raise ProviderError("unreadable", "it could not read the page")


async def _post(path: str, query: dict[str, Any], settings: TavilySettings, http: httpx.AsyncClient) -> Any:
    key = settings.api_key
    headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {"X-Tavily-Access-Mode": "keyless"}
    reply = await http.post(path, json=query, headers=headers)
    raise_for_refusal(reply, keyless=not key)
    return reply.json()


def _domains(filters: Filters) -> dict[str, list[str]]:
    """Tavily takes hosts and paths as they are, and a top-level domain as `*.gov`."""
    lists = {"include_domains": filters.include_domains, "exclude_domains": filters.exclude_domains[:MAX_EXCLUDED]}
    return {
        name: [domain if "." in domain.partition("/")[0] else f"*.{domain}" for domain in domains]
        for name, domains in lists.items()
        if domains
    }


def _dates(filters: Filters) -> dict[str, str]:
    start, end = filters.start, filters.end
    if start and start == end:  # Tavily refuses a range that starts and ends on one day.
        start, end = start - timedelta(days=1), start + timedelta(days=1)
    return {name: day.isoformat() for name, day in (("start_date", start), ("end_date", end)) if day}


def _without_redirects(rows: Any) -> tuple[list[Any], list[str]]:
    """The usable rows, and a note on the others. Tavily sometimes gives `/goto?url=` and a token in place of a URL."""
    kept = [row for row in rows if not (isinstance(row, dict) and str(row.get("url")).startswith("/goto?"))]
    if len(kept) == len(rows):
        return kept, []
    if not kept:
        raise ProviderError("bad_reply", f"it sent only {REDIRECTS}, as it sometimes does", retry_after=0)
    return kept, [f"dropped {len(rows) - len(kept)} of its results for {REDIRECTS}"]


def _billed(body: Any) -> float | None:
    match body:
        case {"usage": {"credits": int(credits) | float(credits)}} if credits >= 0:
            return credits * CREDIT_USD
    return None


def _hit(row: Any) -> Hit:
    return Hit(
        url=row["url"],
        title=row.get("title"),
        snippet=row.get("content"),
        content=row.get("raw_content"),
        published=row.get("published_date"),
        extras={"score": row["score"]} if "score" in row else {},
    )
