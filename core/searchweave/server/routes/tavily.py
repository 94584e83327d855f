"""Tavily's search and extract."""

import asyncio
import time
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from searchweave.arguments.models import MAX_URLS
from searchweave.contract.errors import UsageError
from searchweave.replies.models import FetchedPage
from searchweave.server.routes import mapping
from searchweave.server.routes.endpoint import Api, Json, Unanswered
from searchweave.server.routes.locales import locale_of
from searchweave.tools.toolbox import Toolbox

PERIODS = {"d": "24h", "w": "week", "m": "month", "y": "year"}


class _Search(mapping.Fields):
    query: str
    max_results: mapping.Count = 5
    include_domains: list[str] = Field([])
    include_domains_mode: str = ""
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

    @property
    def start(self) -> str | None:
        if self.start_date or self.time_range:
            return self.start_date or PERIODS[self.time_range[0]]
        # `days` is for news only, and some SDKs send it with every search.
        return f"{self.days}d" if self.days and self.topic == "news" and not self.end_date else None


class _Extract(mapping.Fields):
    urls: Annotated[
        list[str],
        Field(min_length=1, max_length=MAX_URLS),
        BeforeValidator(lambda urls: [urls] if isinstance(urls, str) else urls),
    ]
    timeout: mapping.Timeout = 0


async def _search(toolbox: Toolbox, fields: Json) -> Json:
    asked, started = _Search.read(fields), time.monotonic()
    wants_pages = asked.include_raw_content not in (False, "", "false")
    found = await mapping.search(
        toolbox,
        asked.max_results,
        asked.timeout,
        query=asked.query,
        include_domains=[] if asked.include_domains_mode == "prefer" else asked.include_domains,
        exclude_domains=asked.exclude_domains,
        start_published_date=asked.start,
        end_published_date=asked.end_date,
        need_content=wants_pages,
        read=wants_pages,
        locale=locale_of(asked.language, asked.country),
        topic="news" if asked.topic == "news" else None,
    )
    results = [
        {
            "url": result.url,
            "title": result.title,
            "content": mapping.snippet_of(result),
            "score": score,
            "raw_content": mapping.text_of(result),
            "published_date": mapping.day_of(result),
            **mapping.warning(mapping.warnings_on(result)),
        }
        for result, score in mapping.scored(found)
    ]
    return {"query": asked.query, "answer": None, "images": [], "results": results, "response_time": _since(started)}


async def _extract(toolbox: Toolbox, fields: Json) -> Json:
    asked, started = _Extract.read(fields), time.monotonic()

    async def read(url: str) -> FetchedPage | UsageError | Unanswered:
        try:
            return await mapping.fetch(toolbox, url, asked.timeout)
        except (UsageError, Unanswered) as error:
            return error

    # A call for each URL, since clients look for a page under the URL exactly as they spelt it.
    urls = list(dict.fromkeys(asked.urls))
    outcomes = await asyncio.gather(*map(read, urls))
    refusals = [
        each
        for each in outcomes
        if isinstance(each, UsageError) or (isinstance(each, Unanswered) and each.is_over_budget)
    ]
    if len(refusals) == len(urls):
        raise refusals[0]
    results, failed = [], []
    for url, outcome in zip(urls, outcomes, strict=True):
        if isinstance(outcome, Exception):
            failed.append({"url": url, "error": str(outcome)})
        elif outcome.obstacle:
            failed.append({"url": url, "error": "; ".join(mapping.warnings_on(outcome))})
        else:
            page: Json = {"url": url, "title": outcome.title, "raw_content": outcome.content, "images": []}
            results.append(page | mapping.warning(mapping.warnings_on(outcome)))
    return {"results": results, "failed_results": failed, "response_time": _since(started)}


def _since(started: float) -> float:
    return round(time.monotonic() - started, 2)


API = Api(
    {"/tavily/search": {"POST": _search}, "/tavily/extract": {"POST": _extract}},
    lambda reason: {"detail": {"error": reason}},
    over_budget_status=432,
)
