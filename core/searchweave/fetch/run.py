"""A whole fetch: several URLs under one deadline, or a cursor."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from searchweave.calls.call import Outcome, deadline_after
from searchweave.calls.dispatcher import Dispatcher
from searchweave.calls.failures import Failure
from searchweave.calls.strategies import Progress
from searchweave.contract.errors import UsageError
from searchweave.contract.text import one_line
from searchweave.fetch.chain import PageOutcome, read_page
from searchweave.net.urls import parse_url
from searchweave.pages.cursors import Cursors, Page
from searchweave.pages.passages import Passages
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.registry import Registry

DEADLINE_S = 45


@dataclass(frozen=True)
class Fetch:
    """What a caller asks for: `urls` or a `cursor`. No `providers` means the chain."""

    urls: Sequence[str] = ()
    cursor: str = ""
    query: str = ""
    max_chars: int = 6000
    providers: Sequence[str] = ()
    fresh: bool = False
    timeout_s: float | None = None


@dataclass(frozen=True)
class FetchOutcome:
    """`reads` has an item for each URL, and `pages` for each that has text, or for the cursor."""

    pages: list[Page]
    reads: list[PageOutcome] = field(default_factory=list)
    providers: list[UsableProvider] = field(default_factory=list)


async def run_fetch(
    fetch: Fetch, registry: Registry, dispatcher: Dispatcher, cursors: Cursors, progress: Progress
) -> FetchOutcome:
    if fetch.cursor:
        return FetchOutcome([await cursors.read(fetch.cursor, fetch.max_chars)])
    urls, chain = _distinct(fetch.urls), registry.for_fetch(fetch.providers)
    deadline = deadline_after(DEADLINE_S, registry.settings, fetch.timeout_s)

    async def read(url: str) -> PageOutcome:
        if not urls[url]:
            return PageOutcome(url, [Outcome("", failure=Failure("rejected", "not an http or https URL"))])
        outcome = await read_page(dispatcher, chain, url, registry.settings.private_hosts, fetch.fresh, deadline)
        await progress("a page was read" if outcome.source else "a page could not be read")
        return outcome

    reads = await asyncio.gather(*map(read, urls))
    return FetchOutcome([await _page(each, fetch.query) for each in reads if each.source], reads, chain)


def _distinct(typed: Sequence[str]) -> dict[str, bool]:
    """Each URL once, and whether it is valid. An invalid one fails alone, unless there is no other."""
    urls = {}
    for text in typed:
        url, is_valid = text, False
        with suppress(ValueError):
            url, is_valid = parse_url(text), True
        urls[url] = is_valid
    if not any(urls.values()):
        raise UsageError(f"url: '{one_line(typed[0], 80)}' is not an http or https URL")
    return urls


async def _page(read: PageOutcome, query: str) -> Page:
    assert read.source and read.source.response
    page = Page(read.url, read.source.response.title, read.source.provider, read.source.response.content)
    if query:
        page.passages = await asyncio.to_thread(Passages, page.text, query)
    return page
