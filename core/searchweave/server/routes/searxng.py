"""SearXNG's JSON search. Its clients send no credentials, so the token is part of the path."""

import re
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from searchweave.contract.text import split_list
from searchweave.server.routes import mapping
from searchweave.server.routes.endpoint import Api, Json
from searchweave.server.routes.locales import locale_of
from searchweave.tools.toolbox import Toolbox

COUNT = 10
TOPICS = {"news": "news", "science": "papers", "scientific publications": "papers", "it": "code"}
_MEDIA = re.compile(r"(.*[ ._])?(images|videos)|youtube")


class _Search(mapping.Fields):
    model_config = ConfigDict(strict=False)  # A query string holds only text.

    q: str
    pageno: Annotated[int, Field(ge=0)] = 1
    time_range: Literal["day", "week", "month", "year"] | None = None
    language: str = ""
    categories: str = ""
    engines: str = ""
    timeout_limit: mapping.Timeout = 0


async def _search(toolbox: Toolbox, fields: Json) -> Json:
    # SearXNG takes `None` for unset, since Python clients send it.
    given = {name: value for name, value in fields.items() if value and (value != "None" or name == "q")}
    asked = _Search.read(given)
    categories = _names(asked.categories)
    if asked.pageno > 1 or _only_media(categories) or _only_media(_names(asked.engines)):
        return _reply(asked.q, [], [])
    topics = {TOPICS.get(category) for category in categories}
    found = await mapping.search(
        toolbox,
        COUNT,
        asked.timeout_limit,
        query=asked.q,
        start_published_date="24h" if asked.time_range == "day" else asked.time_range,
        locale=locale_of(asked.language),
        topic=topics.pop() if len(topics) == 1 else None,
    )
    results = [
        {
            "url": result.url,
            "title": result.title,
            "content": mapping.snippet_of(result),
            "score": score,
            "engine": result.sources[0],
            "engines": result.sources,
            "category": "general",
            "publishedDate": result.published and f"{result.published}T00:00:00",
        }
        for result, score in mapping.scored(found)
    ]
    return _reply(asked.q, results, [[failure.provider, failure.message] for failure in found.failures])


async def _config(toolbox: Toolbox, fields: Json) -> Json:
    """Some apps read the list of engines first, and search only with those of a category that they know."""
    return {"engines": [{"name": "searchweave", "enabled": True, "categories": ["general", "web"]}]}


def _names(text: str) -> list[str]:
    return [str(name) for name in split_list(text.lower())]


def _only_media(names: list[str]) -> bool:
    """Apps ask for pictures and videos beside each search. Web pages would be paid for and thrown away."""
    return bool(names) and all(_MEDIA.fullmatch(name) for name in names)


def _reply(query: str, results: list[Json], unresponsive: list[list[str]]) -> Json:
    return {
        "query": query,
        "number_of_results": len(results),
        "results": results,
        "answers": [],
        "suggestions": [],
        "infoboxes": [],
        "corrections": [],
        "unresponsive_engines": unresponsive,
    }


# A token may hold a slash. Some clients never look at the status, so an error has `results` too.
API = Api(
    {
        "/searxng/{token:path}/config": {"GET": _config},
        "/searxng/{token:path}/search": {"GET": _search, "POST": _search},
        "/searxng/{token:path}": {"GET": _search, "POST": _search},
    },
    lambda reason: {"error": reason, "results": []},
    takes_forms=True,
)
