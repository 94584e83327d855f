"""A whole fetch: several URLs under one deadline, or a cursor."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace

from searchweave.calls.call import Outcome, clock, deadline_after
from searchweave.calls.caller import Progress
from searchweave.calls.dispatcher import Dispatcher
from searchweave.calls.failures import Failure
from searchweave.calls.notes import provider_notes
from searchweave.contract.errors import UsageError
from searchweave.contract.text import duration, one_line
from searchweave.fetch.chain import Chain, PageOutcome
from searchweave.net.urls import parse_url, split_fragment
from searchweave.pages.cursors import Cursors
from searchweave.pages.page import Page
from searchweave.pages.views import Shown, View, show
from searchweave.pages.walls import DESCRIPTIONS
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.registry import Registry

DEADLINE_S = 45
# Once some page has been read, the rest are left when none of them has ended for this long.
STRAGGLER_S = 10
# A page that arrives just before the deadline has been paid for, so its view gets this long in any case.
LEAST_VIEW_S = 1

# Apart from the default pool, where name look-ups would queue behind large pages.
_view_threads = ThreadPoolExecutor(4, thread_name_prefix="views")


@dataclass(frozen=True)
class Fetch:
    """What a caller asks for: `urls` or a `cursor`. No `providers` means the chain."""

    urls: Sequence[str] = ()
    cursor: str = ""
    view: View = field(default_factory=View)
    max_chars: int = 6000
    providers: Sequence[str] = ()
    fresh: bool = False
    timeout_s: float | None = None


@dataclass(frozen=True)
class FetchOutcome:
    """`reads` has an item for each URL, and `pages` for each that has text, or for the cursor."""

    pages: list[Shown]
    reads: list[PageOutcome] = field(default_factory=list)
    providers: list[UsableProvider] = field(default_factory=list)


async def run_fetch(
    fetch: Fetch, registry: Registry, dispatcher: Dispatcher, cursors: Cursors, progress: Progress
) -> FetchOutcome:
    deadline = deadline_after(DEADLINE_S, registry.settings, fetch.timeout_s)
    if fetch.cursor and fetch.view == View():
        return FetchOutcome([Shown(await cursors.read(fetch.cursor, fetch.max_chars), [])])
    if fetch.cursor:
        page, offset = await cursors.read_whole(fetch.cursor)
        return FetchOutcome([await _shown(page, fetch.view, "", deadline, offset)])

    urls = _distinct(fetch.urls)
    chain = Chain(registry, dispatcher, fetch.providers, fetch.fresh, deadline)
    fragments: dict[str, list[str]] = {}  # All fragments of a page share one read.
    for address, fragment in (split_fragment(url) for url in urls if urls[url]):
        fragments.setdefault(address, []).append(fragment)
    needs_links, straggler_s = fetch.view.kind == "links", max(STRAGGLER_S, registry.settings.straggler_ms / 1000)
    tasks = {url: asyncio.create_task(chain.read(url, fragments[url], needs_links)) for url in fragments}
    await _wait_for_all(set(tasks.values()), chain.give_up, straggler_s, progress)
    by_address = {address: task.result() for address, task in tasks.items()}
    pages = {address: _page(read) for address, read in by_address.items() if read.source}

    reads, showing = [], []
    for url, is_valid in urls.items():
        if not is_valid:
            reads.append(PageOutcome(url, [Outcome("", failure=Failure("rejected", "not an http or https URL"))]))
            continue
        address, fragment = split_fragment(url)
        reads.append(read := replace(by_address[address], url=url))
        unpaid = [replace(each, cost_usd=0) for each in read.outcomes]  # Another fragment of the page costs nothing.
        by_address[address] = replace(read, outcomes=unpaid)
        if address in pages:
            showing.append(_shown(replace(pages[address], url=url), fetch.view, fragment, deadline))
    return FetchOutcome(await asyncio.gather(*showing), reads, chain.providers)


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


async def _wait_for_all(
    pending: set[asyncio.Task[PageOutcome]], give_up: asyncio.Future[str], straggler_s: float, progress: Progress
) -> None:
    timeout = None
    try:
        while pending:
            done, pending = await asyncio.wait(pending, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            if not (done or give_up.done()):
                waited = duration(straggler_s)
                give_up.set_result(f"too slow: no answer {waited} after the other pages; fetch it alone to wait longer")
            for task in done:
                timeout = straggler_s if task.result().source else timeout
                await progress("a page was read" if task.result().source else "a page could not be read")
    finally:
        for task in pending:
            task.cancel()


def _page(read: PageOutcome) -> Page:
    source = read.source
    assert source and source.response
    response, notes = source.response, provider_notes(source)
    if source.obstacle:
        remedy = "no provider gave better" + (f", but {read.hint}" if read.hint else "")
        notes.insert(0, f"warning: the text looks like {DESCRIPTIONS[source.obstacle]}, not the page itself; {remedy}")
    page = Page(read.url, response.title, source.provider, response.content, notes)
    return replace(page, structure=response.structure, obstacle=source.obstacle)


async def _shown(page: Page, view: View, fragment: str, deadline: float, cursor_offset: int | None = None) -> Shown:
    if view == View() and not fragment:
        return Shown(page, [])
    try:
        async with asyncio.timeout_at(max(deadline, clock() + LEAST_VIEW_S)):
            return await asyncio.get_running_loop().run_in_executor(
                _view_threads, show, page, view, fragment, cursor_offset
            )
    except TimeoutError:
        return Shown(page, ["the deadline passed while the page was being searched, so it is shown from its start"])
