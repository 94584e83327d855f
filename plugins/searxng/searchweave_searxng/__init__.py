"""Search on the user's own SearXNG instance."""

from __future__ import annotations

import html
import re
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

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

# Engines ignore the end of a long query, so it carries only a few `site:` operators of each kind.
MAX_SITES = 5
DAYS_IN_RANGE = {"day": 1, "week": 7, "month": 28, "year": 365}
# A word that starts so may choose an engine, a language or a timeout, or redirect to another site.
COMMAND = re.compile(r'(?<!\S)[!:<][^\s"]+')
# Only inline tags, because most text is not escaped and `Vec<T>` or `<div>` in it is its subject.
INLINE_TAG = re.compile(r"</?(?:a|b|code|em|i|mark|p|span|strong|sub|sup|u)(?: [\w-]+=[^<>]*)?>")
LINE_BREAK = re.compile(r"<br ?/?>|</p>(?=<p)")
ENTITY = re.compile(r"&#?\w+;")


class SearxngSettings(ProviderSettings):
    base_url: str
    language: str = "all"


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
    params = {"q": query, "format": "json", "language": settings.language, **period}
    # The header sets the language of the reasons that engines failed for.
    reply = await http.get("/search", params=params, headers={"Accept-Language": "en"})
    _raise_for_setup(reply)
    body = reply.json()
    rows = body["results"]
    failed = ", ".join(f"{name} ({reason})" for name, reason, *_ in body.get("unresponsive_engines") or [])
    if failed and not rows:
        raise ProviderError("server", f"it has no results because its engines failed: {failed}")
    notes = [f"some of its engines failed: {failed}"] if failed else []
    if period and not rows:
        notes.append("its engines that cannot filter by date were not asked; a search without dates may find more")
    return SearchResponse.from_rows(rows, _hit, notes=notes)


def _query(terms: str, filters: Filters) -> str:
    # Engines pass over single quotes, which unlike double ones leave a quoted phrase whole.
    words = COMMAND.sub(r"'\g<0>'", terms)
    hosts = dict.fromkeys(domain.partition("/")[0] for domain in filters.include_domains)
    # All the included sites or none, since a part of them would hide the rest.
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
    """SearXNG has no keys, so these statuses mean something else than they do elsewhere."""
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


def _hit(row: Any) -> Hit:
    author, engines = row.get("author"), row.get("engines")
    return Hit(
        url=row["url"],
        title=_plain(row.get("title")),
        snippet=_plain(row.get("content")),
        published=row.get("publishedDate"),
        author=_plain(author) if author and isinstance(author, str) else None,
        extras={"engines": sorted(engines)} if engines else {},
    )


def _plain(markup: str | None) -> str:
    """Tags go first, so that an escaped `&lt;b&gt;` survives."""
    text = INLINE_TAG.sub("", LINE_BREAK.sub(" ", markup or ""))
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
