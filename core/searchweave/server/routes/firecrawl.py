"""Firecrawl's search and scrape. They stand at the root, since its SDK drops the path of a base URL."""

import asyncio
import re
from datetime import datetime
from typing import Annotated

from pydantic import BeforeValidator, Field

from searchweave.contract.errors import Obstacle, UsageError
from searchweave.replies.models import SearchReply, SearchResult
from searchweave.server.routes import mapping
from searchweave.server.routes.endpoint import Api, Json, Unanswered
from searchweave.server.routes.locales import locale_of
from searchweave.tools.toolbox import Toolbox

TOPICS = {"research": "papers", "github": "code", "developer": "code"}
# Firecrawl gives a site's own status inside a success. Its SDKs would retry an error, and each try can cost money.
SITE_STATUSES: dict[Obstacle | None, int] = {"gone": 404, "bot_check": 403, "login": 401}

# An item is a name, or an object with the name as its `type`.
Names = list[Annotated[str, BeforeValidator(lambda item: item.get("type") if isinstance(item, dict) else item)]]


class _ScrapeOptions(mapping.Fields):
    formats: Names | None = None
    max_age: float | None = Field(None, alias="maxAge")


class _Scrape(_ScrapeOptions):
    url: str
    timeout: mapping.Timeout = 0


class _Source(mapping.Fields):
    type: str
    tbs: str | None = None
    location: str | None = None


# A source is such an object, or only its type.
Sources = list[Annotated[_Source, BeforeValidator(lambda item: {"type": item} if isinstance(item, str) else item)]]


class _Search(mapping.Fields):
    query: str
    limit: mapping.Count = 10
    sources: Sources = Field([])
    categories: Names = Field([])
    include_domains: list[str] = Field([], alias="includeDomains")
    exclude_domains: list[str] = Field([], alias="excludeDomains")
    tbs: str = ""
    lang: str = ""
    country: str = ""
    location: str = ""
    scrape_options: _ScrapeOptions | None = Field(None, alias="scrapeOptions")
    timeout: mapping.Timeout = 0


async def _scrape(toolbox: Toolbox, fields: Json) -> Json:
    asked = _Scrape.read(fields)
    try:
        page = await mapping.fetch(toolbox, asked.url, asked.timeout / 1000, fresh=asked.max_age == 0)
    except Unanswered as error:
        met = {failure.obstacle for failure in error.data.failures if failure.kind == "unreadable"}
        status = next((status for obstacle, status in SITE_STATUSES.items() if obstacle in met), None)
        if not status:
            raise
        return {"success": True, "data": _document("", "", asked.url, asked.url, status) | {"warning": str(error)}}
    text, status = mapping.text_of(page) or "", SITE_STATUSES.get(page.obstacle, 200)
    document = _document(text, page.title, page.final_url or page.url, asked.url, status)
    return {"success": True, "data": document | mapping.warning(mapping.warnings_on(page))}


async def _search(toolbox: Toolbox, fields: Json) -> Json:
    asked = _Search.read(fields)
    sources = {source.type: source for source in asked.sources or [_Source(type="web")]}
    # The other sources, such as images, stay empty.
    searches = {name: _arguments(asked, source) for name, source in sources.items() if name in ("web", "news")}

    async def search(arguments: Json) -> SearchReply | Unanswered:
        try:
            return await mapping.search(toolbox, asked.limit, asked.timeout / 1000, **arguments)
        except Unanswered as error:
            return error

    outcomes = await asyncio.gather(*map(search, searches.values()))
    errors = [outcome for outcome in outcomes if isinstance(outcome, Unanswered)]
    if errors and len(errors) == len(outcomes):
        raise errors[0]
    data: dict[str, list[Json]] = {name: [] for name in sources}
    warnings = []
    for name, found in zip(searches, outcomes, strict=True):
        if isinstance(found, Unanswered):
            warnings.append(f"the {name} search failed: {found}")
            continue
        data[name] = [_row(result, position, name) for position, result in enumerate(found.results, 1)]
        warnings += [f"{failure.provider}: {failure.message}" for failure in found.failures]
        warnings += [line for result in found.results for line in mapping.warnings_on(result)]
    return {"success": True, "data": data} | mapping.warning(warnings)


def _arguments(asked: _Search, source: _Source) -> Json:
    """The search tool's arguments for one source, whose own dates and place come before the request's."""
    (start, end), scraping = _dates_in(source.tbs or asked.tbs), asked.scrape_options
    place = source.location or asked.country or asked.location
    topics = {TOPICS.get(category) for category in asked.categories}
    wants_pages = scraping is not None and scraping.formats != []
    return {
        "query": asked.query,
        "include_domains": asked.include_domains,
        "exclude_domains": asked.exclude_domains,
        "start_published_date": start,
        "end_published_date": end,
        "need_content": wants_pages,
        "read": wants_pages,
        "fresh": scraping is not None and scraping.max_age == 0,
        "locale": locale_of(asked.lang, place.rpartition(",")[2]),
        "topic": "news" if source.type == "news" else topics.pop() if len(topics) == 1 else None,
    }


def _row(result: SearchResult, position: int, source: str) -> Json:
    row: Json = {"url": result.url, "title": result.title, "position": position}
    snippet, text = mapping.snippet_of(result), mapping.text_of(result)
    row |= {"snippet": snippet, "date": mapping.day_of(result)} if source == "news" else {"description": snippet}
    # The SDK keeps only the document of a row that has one.
    return row | (_document(text, result.title, result.url, result.url) if text else {})


def _document(markdown: str, title: str, final_url: str, asked_url: str, status: int = 200) -> Json:
    metadata = {"title": title, "url": final_url, "sourceURL": asked_url, "statusCode": status}
    return {"markdown": markdown, "metadata": metadata}


def _dates_in(tbs: str) -> tuple[str | None, str | None]:
    """The first and last day of a range in Google's notation. Its other parts, such as the order, are ignored."""
    parts = {name.strip(): value.strip() for name, _, value in (part.partition(":") for part in tbs.split(","))}
    try:
        start, end = (_day(parts.get(name)) for name in ("cd_min", "cd_max"))
        return start or _period(parts.get("qdr")), end
    except ValueError:
        raise UsageError("tbs: expected a form such as qdr:w or cdr:1,cd_min:3/25/2026,cd_max:4/1/2026") from None


def _day(month_first: str | None) -> str | None:
    return datetime.strptime(month_first, "%m/%d/%Y").date().isoformat() if month_first else None


def _period(qdr: str | None) -> str | None:
    if not qdr:
        return None
    if not (found := re.fullmatch(r"([hdwmy])(\d*)", qdr)):
        raise ValueError
    return f"{found[2] or 1}{found[1]}"


API = Api(
    {"/v2/search": {"POST": _search}, "/v2/scrape": {"POST": _scrape}},
    lambda reason: {"success": False, "error": reason},
)
