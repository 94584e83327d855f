"""What a reply is made of, and how much of each part it shows."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import blake2s
from typing import Any

from pydantic import BaseModel

from searchweave.calls.call import Outcome
from searchweave.calls.failures import Failure
from searchweave.contract.models import MAX_URL_CHARS, Image
from searchweave.contract.text import clip, inert, one_line
from searchweave.pages.cursors import WHOLE, cursor_at
from searchweave.pages.page import Page
from searchweave.replies.models import Pagination, ProviderFailure
from searchweave.replies.shell import as_flags

_CURSOR_CALL = re.compile(r"(?i)(fetch\s*)(?:\(|--)(\s*cursor)")


@dataclass(frozen=True)
class Reply:
    """`data` is set when JSON was asked for, and `text` is then that JSON without any picture."""

    text: str
    data: BaseModel | None = None
    is_error: bool = False
    providers: tuple[str, ...] = ()
    cost_usd: float = 0
    failures: tuple[tuple[str, Failure], ...] = ()  # Each with its provider's name, if it has one.
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class Sizes:
    """How much of each part a reply shows. `remarks` counts notes and failures.

    `no_cursors` says why nothing can be saved, when that is so.
    """

    entries: int
    page_chars: int
    expires_at: float
    no_cursors: str | None = None
    snippet_chars: int = WHOLE
    label_chars: int = MAX_URL_CHARS
    remarks: int = WHOLE
    extra_chars: int = WHOLE
    in_shell: bool = False

    def spelt(self, line: str) -> str:
        """A line of our own, with its hints in the caller's terms."""
        return as_flags(line) if self.in_shell else line

    def cursor(self, page: Page, offset: int | None) -> str | None:
        return cursor_at(page, offset) if offset is not None and (page.saved or not self.no_cursors) else None

    def small_extras(self, extras: dict[str, Any]) -> dict[str, Any]:
        if self.extra_chars == WHOLE:
            return extras
        return {name: value for name, value in extras.items() if len(name) + len(str(value)) <= self.extra_chars}


class Entry(ABC):
    """A result, a page or an unread URL: the unit that is shown whole or left for a cursor."""

    page: Page | None = None
    urls: Sequence[str] = ()  # Where its text is from.

    @abstractmethod
    def text(self, sizes: Sizes) -> str: ...


class Renderer(ABC):
    """A reply before it is fitted. `asked` is how many of the entries the caller wanted."""

    noun: str
    leftover: bool  # Whether what is left out may be evicted before any page.
    least_entries: int
    least_page_chars: int

    def __init__(
        self, entries: Sequence[Entry], asked: int, notes: list[str], outcomes: Sequence[Outcome[Any]]
    ) -> None:
        self.entries = entries
        self.asked = asked
        self.notes = notes
        self.outcomes = outcomes
        self.cost_usd = round(sum(outcome.cost_usd for outcome in outcomes), 6)

    @abstractmethod
    def text(self, sizes: Sizes) -> list[str]:
        """The paragraphs: a heading, and the entries that are shown."""

    def losses(self, sizes: Sizes, as_json: bool) -> list[str]:
        """A note on each thing that these sizes cut, other than what a cursor keeps."""
        return []

    @abstractmethod
    def data(self, sizes: Sizes, notes: list[str], next_cursor: str | None) -> BaseModel: ...

    @property
    @abstractmethod
    def failed(self) -> bool:
        """Whether nothing could be retrieved."""


def label(text: str, limit: int) -> str:
    """Outside text on one line of a reply, where it cannot pass for one of our cursor lines."""
    line = one_line(text, limit)
    return _CURSOR_CALL.sub(r"\1[\2", line) if "(" in line or "--" in line else line


def page_text(page: Page, sizes: Sizes) -> list[str]:
    """The lines that show a page's text, between delimiters that the text does not contain."""
    content, _, resume, extent, head, tail = page.excerpt(sizes.page_chars)
    lines = []
    if content := inert(head + content + tail):
        tag = blake2s(content.encode(), digest_size=4).hexdigest()
        while tag in content:
            tag = blake2s(tag.encode(), digest_size=4).hexdigest()
        lines = [f"<<<untrusted web content {tag}>>>", content, f"<<<end {tag}>>>"]
    extent = label(extent, 300)
    if cursor := sizes.cursor(page, resume):
        extent += sizes.spelt(f' Read on: fetch(cursor="{cursor}")')
    return [*lines, extent] if extent else lines


def page_data(page: Page, sizes: Sizes) -> tuple[str, Pagination]:
    content, start, resume, *_ = page.excerpt(sizes.page_chars)
    cursor = sizes.cursor(page, resume)
    expiry = page.saved.expires_at if page.saved else sizes.expires_at if cursor else None
    return content, Pagination(
        returned_length=len(content),
        total_length=page.total_length,
        next_cursor=cursor,
        expires_at=f"{datetime.fromtimestamp(expiry, UTC):%Y-%m-%dT%H:%M:%S}.000Z" if expiry else None,
        offset=start,
    )


def failure_data(
    provider: str, failure: Failure, sizes: Sizes, url: str | None = None, query: str | None = None
) -> ProviderFailure:
    return ProviderFailure(
        url=url and clip(url, sizes.label_chars),
        query=query and clip(query, sizes.label_chars),
        provider=provider,
        kind=failure.kind,
        message=clip(failure.message, sizes.label_chars),
        retryable=failure.retryable,
        obstacle=failure.obstacle,
        withheld=failure.withheld,
    )
