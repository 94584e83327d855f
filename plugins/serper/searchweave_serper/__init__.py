"""Google's results through Serper: `POST /search`, `/news` and `/scholar`."""

from __future__ import annotations

from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

from pydantic import Field, SecretStr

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

if TYPE_CHECKING:
    import httpx

PAGE_RESULTS = 10
# Google ignores all but the first 32 words, so a query carries only a few `site:` operators of each kind.
MAX_SITES = 6
PATH_BY_TOPIC = {"news": "/news", "papers": "/scholar"}
# Google's periods, which all end now, and the days that each is sure to cover.
PERIODS = {"qdr:d": 1, "qdr:w": 7, "qdr:m": 28, "qdr:y": 365}
# The locales for which Google wants more than the language's code.
RESPELT = {"pt-BR": "pt-br", "pt-PT": "pt-pt", "zh": "zh-cn", "zh-HK": "zh-tw", "zh-MO": "zh-tw", "zh-TW": "zh-tw"}


class SerperSettings(ProviderSettings):
    api_key: SecretStr
    base_url: str = "https://google.serper.dev"
    credit_usd: float = Field(0.001, ge=0, allow_inf_nan=False)


@hookimpl
def provider() -> Provider:
    return Provider(name="serper", settings=SerperSettings)


@hookimpl
def estimate(settings: SerperSettings) -> Estimate:
    return Estimate(cost_usd=settings.credit_usd)


@hookimpl
async def search(request: SearchRequest, settings: SerperSettings, http: httpx.AsyncClient) -> SearchResponse:
    path = PATH_BY_TOPIC.get(request.topic or "", "/search")
    # No count is sent: more than one page costs more, and a free account is refused.
    fields = {
        "q": _query(request.terms, request.filters),
        "hl": RESPELT.get(request.locale or "") or RESPELT.get(request.language or "", request.language),
        "gl": request.country and request.country.lower(),
        "tbs": path != "/scholar" and _period(request.filters.start),
    }
    query = {name: value for name, value in fields.items() if value}
    reply = await http.post(path, json=query, headers={"X-API-KEY": settings.api_key.get_secret_value()})
    _raise_for_refusal(reply)
    body, section = reply.json(), "news" if path == "/news" else "organic"
    if not body.keys() & {section, "searchParameters", "credits"}:
        raise ProviderError("bad_reply", "its reply is not a search reply; check SERPER_BASE_URL")
    notes = [f"it gives at most {PAGE_RESULTS} results a search"] if request.count > PAGE_RESULTS else []
    found = SearchResponse.from_rows(body.get(section) or [], _hit, notes=notes)
    passed_on = {"language": request.language, "country": request.country, "topic": path != "/search"}
    return found.model_copy(update={"honoured": [preference for preference, was_sent in passed_on.items() if was_sent]})


def _query(terms: str, filters: Filters) -> str:
    # Send all the included sites or none, since sending only some would hide the others.
    sites = (
        [f"site:{domain}" for domain in filters.include_domains] if len(filters.include_domains) <= MAX_SITES else []
    )
    clauses = [f"({' OR '.join(sites)})"] if len(sites) > 1 else sites
    clauses += [f"-site:{domain}" for domain in filters.exclude_domains[:MAX_SITES]]
    has_open_quote = clauses and terms.count('"') % 2  # It would swallow the clauses.
    return " ".join([f'{terms}"' if has_open_quote else terms, *clauses])


def _period(start: date | None) -> str | None:
    """The shortest period that reaches back to `start`."""
    if not start:
        return None
    age = (datetime.now(UTC).date() - start).days
    return next((period for period, days in PERIODS.items() if age < days), None)


def _raise_for_refusal(reply: httpx.Response) -> None:
    """Serper gives the limits of an account as a 400."""
    complaint = reply.text.lower() if reply.status_code == 400 else ""
    if "not enough credits" in complaint:
        raise ProviderError("quota", "the account has no credit left")
    if "free accounts" in complaint:
        remedy = "search without quotes, operators and domain filters, or use a paid plan"
        raise ProviderError("rejected", f"Serper's free plan does not allow this query; {remedy}")
    reply.raise_for_status()


def _hit(row: Any) -> Hit:
    return Hit(
        url=row["link"],
        title=row.get("title"),
        snippet=row.get("snippet"),
        published=row.get("date"),
        site=row.get("source"),
        extras={name: row[field] for name, field in (("year", "year"), ("cited_by", "citedBy")) if row.get(field)},
    )
