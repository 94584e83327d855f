"""Each method's signature and docstring, written once for both clients."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Generic, Literal, TypeVar

from searchweave.app.status import Status
from searchweave.arguments.models import LONGEST_READ
from searchweave.replies.models import FetchReply, SearchReply

Data = TypeVar("Data")


@dataclass(frozen=True)
class ToolCall(Generic[Data]):
    """A call whose reply is a `Data`. `options` are the providers' own arguments."""

    tool: str
    arguments: Mapping[str, object] = field(default_factory=dict)
    options: Mapping[str, object] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        return {name: _as_json(value) for name, value in {**self.arguments, **self.options}.items()}


def search(
    query: str | Sequence[str] = "",
    *,
    queries: Sequence[str] = (),
    provider: str | Sequence[str] = "",
    count: int = 8,
    read: bool = False,
    need_content: bool = False,
    max_chars: int = 4000,
    snippet_chars: int | None = None,
    include_domains: Sequence[str] = (),
    exclude_domains: Sequence[str] = (),
    start_published_date: date | str | None = None,
    end_published_date: date | str | None = None,
    locale: str | None = None,
    topic: Literal["news", "papers", "code"] | None = None,
    fresh: bool = False,
    **options: object,
) -> ToolCall[SearchReply]:
    """Search the web, and get one ranked list of results merged from several providers.

    With `read`, the top results are read for free, and their best passages share `max_chars`.
    `options` are the providers' own arguments, by their names in the `search` tool.
    """
    arguments = dict(locals())
    del arguments["options"]
    return ToolCall("search", arguments, options)


def fetch(
    url: str = "",
    *,
    urls: Sequence[str] = (),
    cursor: str = "",
    query: str = "",
    find: str = "",
    view: Literal["text", "full", "outline", "links", "image"] = "text",
    site: bool = False,
    max_chars: int | None = None,
    provider: str | Sequence[str] = "",
    fresh: bool = False,
) -> ToolCall[FetchReply]:
    """Read web pages or documents as text. Each comes whole unless `max_chars` is given.

    With `site`, get the best passages for `query` from the pages under `url`, or with no query a list of those pages.
    """
    return ToolCall("fetch", locals() | {"max_chars": max_chars or (None if site and query else LONGEST_READ)})


def status() -> ToolCall[Status]:
    """Show which providers work, and how to fix the others. It asks none of them."""
    return ToolCall("status")


def _as_json(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    is_collection = isinstance(value, Sequence | Set) and not isinstance(value, str | bytes)
    return list(value) if is_collection else value  # type: ignore[call-overload]
