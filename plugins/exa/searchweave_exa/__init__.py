"""Exa: `POST /search` and `POST /contents`."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator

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

MAX_TEXT_CHARS = 1_000_000
MAX_URL_CHARS = 2048
HIGHLIGHT_CHARS = 1000
LIVE_CRAWL_S = 10
PAGE_USD = 0.001
# For each type: the price of up to ten results, and the seconds that one attempt gets.
TYPES = {
    "auto": (0.007, 6),
    "lite": (0.004, 6),
    "instant": (0.004, 6),
    "fast": (0.007, 6),
    "deep-lite": (0.012, 20),
    "deep": (0.012, 40),
}
RENAMED_CATEGORIES = {"research paper": "publication", "linkedin profile": "people", "linkedin": "people"}
CATEGORY_BY_TOPIC = {"news": "news", "papers": "publication"}
# A 403 with one of these tags refuses the request, not the key.
REFUSALS = ("PROHIBITED_CONTENT", "CONTENT_FILTER_ERROR", "FEATURE_DISABLED")


class ExaSettings(ProviderSettings):
    api_key: SecretStr
    base_url: str = "https://api.exa.ai"


class ExaOptions(BaseModel):
    model_config = ConfigDict(defer_build=True)

    category: Literal["company", "publication", "news", "personal site", "financial report", "people"] | None = Field(
        None, alias="category", description="Exa only."
    )
    type: Literal["auto", "lite", "deep-lite", "deep", "instant", "fast"] = Field(
        "auto", alias="type", description="Exa: lite is cheap, deep is slow."
    )

    @field_validator("category", mode="before")
    @classmethod
    def _by_its_current_name(cls, name: object) -> object:
        return RENAMED_CATEGORIES.get(str(name).lower(), name)


@hookimpl
def provider() -> Provider:
    return Provider(name="exa", settings=ExaSettings, options=ExaOptions, priority=10, search_rate=10, fetch_rate=100)


@hookimpl
def estimate(request: SearchRequest | FetchRequest, options: ExaOptions) -> Estimate:
    if isinstance(request, FetchRequest):
        return Estimate(cost_usd=PAGE_USD, timeout_s=6 + LIVE_CRAWL_S, slow=True)
    price, seconds = TYPES[options.type]
    return Estimate(
        cost_usd=price + PAGE_USD * max(request.count - 10, 0),
        timeout_s=seconds + LIVE_CRAWL_S * request.need_content,
        slow=request.need_content or options.type.startswith("deep"),
    )


@hookimpl
async def search(
    request: SearchRequest, settings: ExaSettings, options: ExaOptions, http: httpx.AsyncClient
) -> SearchResponse:
    contents: dict[str, Any] = {"highlights": {"maxCharacters": HIGHLIGHT_CHARS}}
    notes = []
    if request.need_content:
        contents["text"] = {"maxCharacters": MAX_TEXT_CHARS}
        if request.fresh and options.type == "lite":
            notes.append("type lite reads only Exa's cache, so the page text was not fetched live")
        elif request.fresh:
            contents["maxAgeHours"] = 0
    topic_category = CATEGORY_BY_TOPIC.get(request.topic or "")
    category = options.category or topic_category
    body = {
        "query": request.terms,
        "type": options.type,
        "numResults": min(request.count, 100),
        "category": category,
        "userLocation": request.country,
        "contents": contents,
        **_filter_fields(request.filters, category),
    }
    reply = await _post(http, "/search", {name: value for name, value in body.items() if value}, settings)
    found = SearchResponse.from_rows(reply["results"], _hit, notes=notes + _notices(reply), cost_usd=_cost(reply))
    cut = [_cut_note(hit.url) for hit in found.hits if hit.truncated]
    passed_on = {"country": request.country, "topic": topic_category and category == topic_category}
    honoured = [preference for preference, was_sent in passed_on.items() if was_sent]
    return found.model_copy(update={"notes": found.notes + cut, "honoured": honoured})


@hookimpl
async def fetch(request: FetchRequest, settings: ExaSettings, http: httpx.AsyncClient) -> FetchResponse:
    if len(request.url) > MAX_URL_CHARS:
        raise ProviderError("rejected", f"it takes URLs of up to {MAX_URL_CHARS:,} characters")
    # One URL a call costs the same, and the reply need not be matched to its URL, which Exa may respell.
    body = {"urls": [request.url], "text": {"maxCharacters": MAX_TEXT_CHARS}}
    reply = await _post(http, "/contents", body | ({"maxAgeHours": 0} if request.fresh else {}), settings)
    for status in _listed(reply.get("statuses")):
        if isinstance(status, dict) and status.get("status") == "error":
            raise _page_failure(status.get("error") or {})
    page = (reply.get("results") or [{}])[0]
    notes = _notices(reply) + ([_cut_note("the page")] if _is_cut(page.get("text") or "") else [])
    return FetchResponse(
        content=page.get("text") or "", title=page.get("title"), url=page.get("url"), notes=notes, cost_usd=_cost(reply)
    )


def _page_failure(error: Any) -> ProviderError:
    tag, status = error.get("tag") or "no reason", error.get("httpStatusCode")
    is_gone = tag in ("CRAWL_NOT_FOUND", "CRAWL_HTTP_404", "CRAWL_HTTP_410") or status in (404, 410)
    reason = f"{tag}, HTTP {status}" if status else tag
    return ProviderError("unreadable", f"it could not read the page ({reason})", obstacle="gone" if is_gone else None)


def _filter_fields(filters: Filters, category: str | None) -> dict[str, Any]:
    """The filters as Exa's fields. Any that it would refuse are left out, since the core checks every hit anyway."""
    included, excluded = filters.include_domains, [] if filters.include_domains else filters.exclude_domains
    if category == "people":
        only_linkedin = all(".linkedin.com/" in f".{domain}/" for domain in included)
        return {"includeDomains": _with_subdomains(included)} if only_linkedin else {}
    fields: dict[str, Any] = {"includeDomains": _with_subdomains(included)}
    if category != "company":
        fields["excludeDomains"] = _with_subdomains(excluded)
        fields["startPublishedDate"] = filters.start and f"{filters.start}T00:00:00.000Z"
        fields["endPublishedDate"] = filters.end and f"{filters.end}T23:59:59.999Z"
    return fields


def _with_subdomains(domains: list[str]) -> list[str]:
    """Exa does not say whether a host covers its subdomains, so both forms are sent."""
    return domains + [f"*.{domain}" for domain in domains if "/" not in domain and domain[-1].isalpha()]


async def _post(http: httpx.AsyncClient, path: str, body: dict[str, Any], settings: ExaSettings) -> Any:
    reply = await http.post(path, json=body, headers={"x-api-key": settings.api_key.get_secret_value()})
    if reply.status_code == 403:
        with suppress(ValueError, LookupError, TypeError):
            error = reply.json()
            if error["tag"] in REFUSALS:
                raise ProviderError("rejected", f"it refused this request ({error['tag']}): {error.get('error', '')}")
    return reply.raise_for_status().json()


def _hit(row: Any) -> Hit:
    return Hit(
        url=row["url"],
        title=row.get("title"),
        snippet=" … ".join(filter(None, _listed(row.get("highlights")))) or row.get("summary"),
        summary=row.get("summary"),
        content=row.get("text"),
        truncated=_is_cut(row.get("text") or ""),
        published=row.get("publishedDate"),
        author=row.get("author"),
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _notices(reply: Any) -> list[str]:
    return [
        str(each["message"]) for each in _listed(reply.get("notices")) if isinstance(each, dict) and "message" in each
    ]


def _cost(reply: Any) -> float | None:
    cost = reply.get("costDollars")
    total = cost.get("total") if isinstance(cost, dict) else None
    return total if isinstance(total, int | float) and 0 <= total < math.inf else None


def _is_cut(text: str) -> bool:
    """Whether a text reaches the limit. Exa does not mark a cut, and may count in UTF-16 units."""
    return len(text) >= MAX_TEXT_CHARS // 2 and len(text.encode("utf-16-le", "replace")) // 2 >= MAX_TEXT_CHARS - 1


def _cut_note(what: str) -> str:
    return f"the text of {what} was cut at its limit of {MAX_TEXT_CHARS:,} characters"
