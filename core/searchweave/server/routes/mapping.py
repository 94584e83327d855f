"""What the routes that imitate another service share: reading its fields, and calling the tools for whole texts."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Self, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from searchweave.arguments.models import LONGEST_READ
from searchweave.arguments.repair import split_urls
from searchweave.calls.caller import Caller
from searchweave.contract.errors import UsageError, first_complaint
from searchweave.contract.text import one_line
from searchweave.pages.walls import DESCRIPTIONS
from searchweave.replies.models import FetchedPage, FetchReply, SearchReply, SearchResult
from searchweave.server.routes.endpoint import Json, Unanswered
from searchweave.tools.toolbox import Toolbox

# A client stops listening when its timeout is up, so the reply must leave a little before.
MARGIN_S = 0.3

Count = Annotated[int, Field(ge=1)]
Timeout = Annotated[float, Field(ge=0, le=10**9)]


class Fields(BaseModel):
    """A request's fields. Unknown ones are ignored, and a wrong type is refused."""

    model_config = ConfigDict(strict=True, defer_build=True)

    @classmethod
    def read(cls, fields: Json) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise UsageError(": ".join(first_complaint(error))) from None


async def search(toolbox: Toolbox, count: int, timeout_s: float = 0, **arguments: object) -> SearchReply:
    found = cast(SearchReply, await _call(toolbox, "search", {**arguments, "count": count}, timeout_s))
    del found.results[count:]  # Some merge orders give `count` from each provider.
    return found


async def fetch(toolbox: Toolbox, url: str, timeout_s: float, fresh: bool = False) -> FetchedPage:
    """One page, whole."""
    if len(split_urls(url)) > 1:
        raise UsageError(f"url: '{one_line(url, 80)}' holds more than one URL")
    return cast(FetchReply, await _call(toolbox, "fetch", {"url": url, "fresh": fresh}, timeout_s)).pages[0]


def scored(found: SearchReply) -> Iterator[tuple[SearchResult, float]]:
    """Apps sort by score and some drop low ones, so it falls slowly from 1."""
    return ((result, round(100 / (100 + place), 4)) for place, result in enumerate(found.results))


def text_of(page: FetchedPage | SearchResult) -> str | None:
    """A wall is no text, since an app would hand it to its model as the page."""
    return None if page.obstacle else page.content


def warnings_on(page: FetchedPage | SearchResult) -> Iterator[str]:
    """Why the text is missing, or what its reader noted about it."""
    if page.obstacle:
        yield f"{page.url} gave {DESCRIPTIONS[page.obstacle]}, not the page itself"
    elif isinstance(page, FetchedPage):
        yield from page.notes


def warning(lines: Iterable[str]) -> Json:
    """The field `warning`, if there is anything to put in it."""
    text = "; ".join(dict.fromkeys(lines))
    return {"warning": text} if text else {}


def snippet_of(result: SearchResult) -> str:
    return result.snippet or result.summary or ""


def day_of(result: SearchResult) -> str | None:
    return result.published.isoformat() if result.published else None


async def _call(toolbox: Toolbox, tool: str, arguments: Json, timeout_s: float) -> BaseModel | None:
    caller = Caller(as_json=True, timeout_s=max(timeout_s - MARGIN_S, timeout_s * 0.8) or None)
    reply = await toolbox.run(tool, arguments | {"max_chars": LONGEST_READ}, caller)
    if reply.is_error:
        raise Unanswered(reply)
    return reply.data
