"""Parallel: `POST /v1/search` and `POST /v1/extract`."""

from __future__ import annotations

import html
import re
from typing import TYPE_CHECKING, Any, Literal

from pydantic import SecretStr, field_validator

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

if TYPE_CHECKING:
    import httpx

MAX_QUERY_CHARS = 200
MAX_OBJECTIVE_CHARS = 5000
MAX_RESULTS = 20
# A search's price covers this many results. Each further one costs as much as a page.
INCLUDED_RESULTS = 10
PAGE_USD = 0.001
SEARCH_USD = {"turbo": 0.001, "fast": 0.001, "basic": 0.005, "advanced": 0.005}
FRESH_POLICY = {"max_age_seconds": 600}  # The lowest that Parallel takes.
# Only whole entities, since `html.unescape` would also turn the `&copy=1` of a URL into a symbol.
ENTITY = re.compile(r"&#?\w{1,32};")


class ParallelSettings(ProviderSettings):
    api_key: SecretStr
    base_url: str = "https://api.parallel.ai"
    mode: Literal["turbo", "fast", "basic", "advanced"] = "fast"

    @field_validator("mode", mode="before")
    @classmethod
    def _in_any_case(cls, mode: object) -> str:
        return str(mode).lower()


@hookimpl
def provider() -> Provider:
    return Provider(name="parallel", settings=ParallelSettings, search_rate=10, fetch_rate=10)


@hookimpl
def estimate(request: SearchRequest | FetchRequest, settings: ParallelSettings) -> Estimate:
    if isinstance(request, FetchRequest):
        return Estimate(cost_usd=PAGE_USD, timeout_s=25, slow=True)
    further_results = max(min(request.count, MAX_RESULTS) - INCLUDED_RESULTS, 0)
    slow = request.fresh or settings.mode == "advanced"
    return Estimate(
        cost_usd=SEARCH_USD[settings.mode] + PAGE_USD * further_results, timeout_s=20 if slow else 6, slow=slow
    )


@hookimpl
async def search(request: SearchRequest, settings: ParallelSettings, http: httpx.AsyncClient) -> SearchResponse:
    filters = request.filters
    if settings.mode == "turbo":  # It ignores a domain's path, so it would exclude the whole site.
        whole_sites = [domain for domain in filters.exclude_domains if "/" not in domain]
        filters = filters.model_copy(update={"exclude_domains": whole_sites})
    # When the core has to filter some hits out, ask for all that the price covers.
    all_sent = (
        filters == request.filters and not filters.end and not (filters.include_domains and filters.exclude_domains)
    )
    advanced = {
        "max_results": min(request.count if all_sent else max(request.count, INCLUDED_RESULTS), MAX_RESULTS),
        "source_policy": _source_policy(filters),
        "fetch_policy": request.fresh and FRESH_POLICY,
        "location": request.country,
    }
    query = {
        # A long query loses nothing here, since the objective holds it whole.
        "search_queries": [request.terms[:MAX_QUERY_CHARS]],
        "objective": request.terms[:MAX_OBJECTIVE_CHARS],
        "mode": settings.mode,
        "advanced_settings": {name: value for name, value in advanced.items() if value},
    }
    body = await _post("/v1/search", query, settings, http)
    notes = _warnings(body)
    if len(request.terms) > MAX_OBJECTIVE_CHARS:
        notes.append(f"the query was shortened to its first {MAX_OBJECTIVE_CHARS:,} characters")
    if request.count > MAX_RESULTS:
        notes.append(f"it gives at most {MAX_RESULTS} results a search")
    return SearchResponse.from_rows(body["results"], _hit, notes=notes, honoured=["country"] if request.country else [])


@hookimpl
async def fetch(request: FetchRequest, settings: ParallelSettings, http: httpx.AsyncClient) -> FetchResponse:
    advanced = {"full_content": True} | ({"fetch_policy": FRESH_POLICY} if request.fresh else {})
    body = await _post("/v1/extract", {"urls": [request.url], "advanced_settings": advanced}, settings, http)
    if body["results"]:
        page = body["results"][0]
        return FetchResponse(
            content=page.get("full_content"), title=page.get("title"), url=page.get("url"), notes=_warnings(body)
        )
    error = (body.get("errors") or [{}])[0]
    status = error.get("http_status_code")
    reason = (error.get("error_type") or "no reason") + (f", HTTP {status}" if status else "")
    raise ProviderError(
        "unreadable", f"it could not read the page ({reason})", obstacle="gone" if status in (404, 410) else None
    )


async def _post(path: str, query: dict[str, Any], settings: ParallelSettings, http: httpx.AsyncClient) -> Any:
    reply = await http.post(path, json=query, headers={"x-api-key": settings.api_key.get_secret_value()})
    return reply.raise_for_status().json()


def _source_policy(filters: Filters) -> dict[str, Any]:
    """Parallel ignores excluded domains beside included ones, spells a top-level domain `.gov`, and has no end date."""
    policy: dict[str, Any] = {"after_date": filters.start.isoformat()} if filters.start else {}
    if domains := filters.include_domains or filters.exclude_domains:
        name = "include_domains" if filters.include_domains else "exclude_domains"
        policy[name] = [domain if "." in domain.partition("/")[0] else f".{domain}" for domain in domains]
    return policy


def _warnings(body: Any) -> list[str]:
    return [str(each["message"]) for each in body.get("warnings") or [] if isinstance(each, dict) and "message" in each]


def _hit(row: Any) -> Hit:
    return Hit(
        url=row["url"],
        title=_unescaped(row.get("title") or ""),
        snippet=_unescaped(" … ".join(filter(None, row.get("excerpts") or []))),
        published=row.get("publish_date"),
    )


def _unescaped(text: str) -> str:
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
