"""Firecrawl's search and scrape. They stand at the root, since its SDK drops the path of a base URL."""

import asyncio
import re
from datetime import datetime
from typing import Annotated

from pydantic import BeforeValidator, Field

from searchweave.contract.errors import UsageError
from searchweave.replies.models import SearchReply, SearchResult
from searchweave.server.routes import mapping
from searchweave.server.routes.endpoint import Api, Json
from searchweave.server.routes.locales import locale_of
from searchweave.tools.toolbox import Toolbox

TOPICS = {"research": "papers", "github": "code", "developer": "code"}

# An item is a name, or an object with the name as its `type`.
Names = list[Annotated[str, BeforeValidator(lambda item: item.get("type") if isinstance(item, dict) else item)]]


class _ScrapeOptions(mapping.Fields):
    formats: Names | None = None
    max_age: float | None = Field(None, alias="maxAge")


class _Scrape(_ScrapeOptions):
    url: str
    timeout: mapping.Timeout = 0


class _Search(mapping.Fields):
    query: str
    limit: mapping.Count = 10
    sources: Names = Field([])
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
    fetched = await mapping.fetch(toolbox, asked.url, asked.timeout / 1000, fresh=asked.max_age == 0)
    page = fetched.pages[0]
    warnings = [note for note in fetched.notes if note.startswith("warning")]
    document = _document(page.content, page.title, page.url, asked.url)
    return {"success": True, "data": document | _warning(warnings)}


async def _search(toolbox: Toolbox, fields: Json) -> Json:
    asked = _Search.read(fields)
    (start, end), scraping = _dates_in(asked.tbs), asked.scrape_options
    topics = {TOPICS.get(category) for category in asked.categories}
    topic = topics.pop() if len(topics) == 1 else None

    async def search(source: str) -> SearchReply:
        return await mapping.search(
            toolbox,
            asked.limit,
            asked.timeout / 1000,
            query=asked.query,
            include_domains=asked.include_domains,
            exclude_domains=asked.exclude_domains,
            start_published_date=start,
            end_published_date=end,
            need_content=scraping is not None and scraping.formats != [],
            fresh=scraping is not None and scraping.max_age == 0,
            locale=locale_of(asked.lang, asked.country or asked.location.rpartition(",")[2]),
            topic="news" if source == "news" else topic,
        )

    data: dict[str, list[Json]] = {source: [] for source in asked.sources or ["web"]}
    searched = [source for source in data if source in ("web", "news")]  # The others, such as images, stay empty.
    failures = []
    for source, found in zip(searched, await asyncio.gather(*map(search, searched)), strict=True):
        data[source] = [_row(result, position, source) for position, result in enumerate(found.results, 1)]
        failures += [f"{failure.provider}: {failure.message}" for failure in found.failures]
    return {"success": True, "data": data} | _warning(failures)


def _row(result: SearchResult, position: int, source: str) -> Json:
    row: Json = {"url": result.url, "title": result.title, "position": position}
    snippet = mapping.snippet_of(result)
    row |= {"snippet": snippet, "date": mapping.day_of(result)} if source == "news" else {"description": snippet}
    # The SDK keeps only the document of a row that has one.
    return row | (_document(result.content, result.title, result.url, result.url) if result.content else {})


def _document(markdown: str, title: str, url: str, asked_url: str) -> Json:
    return {"markdown": markdown, "metadata": {"title": title, "url": url, "sourceURL": asked_url, "statusCode": 200}}


def _warning(lines: list[str]) -> Json:
    return {"warning": "; ".join(dict.fromkeys(lines))} if lines else {}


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
    {("POST", "/v2/search"): _search, ("POST", "/v2/scrape"): _scrape},
    lambda reason: {"success": False, "error": reason},
)
