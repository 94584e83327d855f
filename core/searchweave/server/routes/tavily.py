"""Tavily's search and extract."""

import asyncio
import time
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from searchweave.arguments.models import MAX_URLS
from searchweave.contract.errors import UsageError
from searchweave.replies.models import FetchReply
from searchweave.server.routes import mapping
from searchweave.server.routes.endpoint import Api, Json, Unanswered
from searchweave.server.routes.locales import locale_of
from searchweave.tools.toolbox import Toolbox

PERIODS = {"d": "24h", "w": "week", "m": "month", "y": "year"}


class _Search(mapping.Fields):
    query: str
    max_results: mapping.Count = 5
    include_domains: list[str] = Field([])
    exclude_domains: list[str] = Field([])
    start_date: str = ""
    end_date: str = ""
    time_range: Literal["day", "week", "month", "year", "d", "w", "m", "y", ""] = ""
    days: Annotated[int, Field(ge=0)] = 0
    include_raw_content: bool | str = False
    topic: str = ""
    language: str = ""
    country: str = ""
    timeout: mapping.Timeout = 0


class _Extract(mapping.Fields):
    urls: Annotated[
        list[str],
        Field(min_length=1, max_length=MAX_URLS),
        BeforeValidator(lambda urls: [urls] if isinstance(urls, str) else urls),
    ]
    timeout: mapping.Timeout = 0


async def _search(toolbox: Toolbox, fields: Json) -> Json:
    asked, started = _Search.read(fields), time.monotonic()
    recent = PERIODS[asked.time_range[0]] if asked.time_range else f"{asked.days}d" if asked.days else None
    found = await mapping.search(
        toolbox,
        asked.max_results,
        asked.timeout,
        query=asked.query,
        include_domains=asked.include_domains,
        exclude_domains=asked.exclude_domains,
        start_published_date=asked.start_date or recent,
        end_published_date=asked.end_date,
        need_content=asked.include_raw_content not in (False, "", "false"),
        locale=locale_of(asked.language, asked.country),
        topic="news" if asked.topic == "news" else None,
    )
    results = [
        {
            "url": result.url,
            "title": result.title,
            "content": mapping.snippet_of(result),
            "score": score,
            "raw_content": result.content,
            "published_date": mapping.day_of(result),
        }
        for result, score in mapping.scored(found)
    ]
    return {"query": asked.query, "answer": None, "images": [], "results": results, "response_time": _since(started)}


async def _extract(toolbox: Toolbox, fields: Json) -> Json:
    asked, started = _Extract.read(fields), time.monotonic()

    async def read(url: str) -> FetchReply | UsageError | Unanswered:
        try:
            return await mapping.fetch(toolbox, url, asked.timeout)
        except (UsageError, Unanswered) as error:
            return error

    # A call for each URL, since clients look for a page under the URL exactly as they spelt it.
    urls = list(dict.fromkeys(asked.urls))
    endings = dict(zip(urls, await asyncio.gather(*map(read, urls)), strict=True))
    errors = {url: ending for url, ending in endings.items() if isinstance(ending, Exception)}
    pages = {url: ending.pages[0] for url, ending in endings.items() if isinstance(ending, FetchReply)}
    if not pages and all(isinstance(error, UsageError) or error.is_over_budget for error in errors.values()):
        raise errors[urls[0]]
    return {
        "results": [
            {"url": url, "title": page.title, "raw_content": page.content, "images": []} for url, page in pages.items()
        ],
        "failed_results": [{"url": url, "error": str(error)} for url, error in errors.items()],
        "response_time": _since(started),
    }


def _since(started: float) -> float:
    return round(time.monotonic() - started, 2)


API = Api(
    {("POST", "/tavily/search"): _search, ("POST", "/tavily/extract"): _extract},
    lambda reason: {"detail": {"error": reason}},
    over_budget_status=432,
)
