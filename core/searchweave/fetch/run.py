"""A whole fetch: several URLs under one deadline, or a cursor."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from searchweave.calls.caller import Caller, Progress
from searchweave.calls.dispatcher import Dispatcher
from searchweave.calls.notes import provider_notes
from searchweave.contract.errors import UsageError
from searchweave.contract.models import Image
from searchweave.contract.text import duration, one_line
from searchweave.fetch.chain import Chain, PageOutcome
from searchweave.fetch.images import draw_first, page_number, scan_note, undrawn_notes
from searchweave.net.urls import is_another_page, is_file_name, parse_url, split_fragment
from searchweave.pages.cursors import Cursors
from searchweave.pages.page import Page
from searchweave.pages.views import Shown, View, show
from searchweave.pages.walls import DESCRIPTIONS
from searchweave.privacy.check import Privacy
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.registry import Registry
from searchweave.throttle.timer import clock

DEADLINE_S = 45
# Once some page has been read, the rest are left when none of them has ended for this long.
STRAGGLER_S = 10
# A page that arrives just before the deadline has been paid for, so its view gets this long in any case.
LEAST_VIEW_S = 1
# The plain view of a page this short takes less time than handing it to a thread.
QUICK_CHARS = 10_000


@dataclass(frozen=True)
class Fetch:
    """What a caller asks for: `urls` or a `cursor`. No `providers` means the chain."""

    urls: Sequence[str] = ()
    cursor: str = ""
    view: View = field(default_factory=View)
    max_chars: int = 6000
    providers: Sequence[str] = ()
    fresh: bool = False
    site: bool = False


@dataclass(frozen=True)
class FetchOutcome:
    """`reads` has an item for each URL, and `pages` for each that has text, or for the cursor.

    `heading` and `notes` are for a fetch that is more than the reading of its URLs. In the picture view, `images` has
    one for each page.
    """

    pages: list[Shown]
    reads: list[PageOutcome] = field(default_factory=list)
    providers: list[UsableProvider] = field(default_factory=list)
    heading: str = ""
    notes: Sequence[str] = ()
    images: Sequence[Image] = ()


class Fetcher:
    def __init__(self, registry: Registry, dispatcher: Dispatcher, privacy: Privacy, cursors: Cursors) -> None:
        self._registry = registry
        self._dispatcher = dispatcher
        self._privacy = privacy
        self._cursors = cursors
        # Apart from the default pool, where name look-ups would queue behind large pages.
        self._view_threads = ThreadPoolExecutor(4, thread_name_prefix="views")

    async def run(self, fetch: Fetch, caller: Caller) -> FetchOutcome:
        deadline = caller.deadline(DEADLINE_S, self._registry.settings)
        if fetch.view.kind == "image":
            return await self._draw_urls(fetch, caller, deadline)
        if not fetch.cursor:
            return await self._read_urls(fetch, caller, deadline)
        reach = caller.reach(self._registry.settings)
        if fetch.view in (View(), View("full")):
            piece = await self._cursors.read(fetch.cursor, fetch.max_chars, reach)
            if fetch.view == View() or piece.is_whole:
                return FetchOutcome([Shown(piece, [])])
        page, offset = await self._cursors.read_page(fetch.cursor, reach)
        return FetchOutcome([await self._shown(page, fetch.view, "", deadline, offset)])

    def close(self) -> None:
        self._view_threads.shutdown(wait=False, cancel_futures=True)

    async def _read_urls(self, fetch: Fetch, caller: Caller, deadline: float) -> FetchOutcome:
        urls = self.distinct(fetch.urls)
        chain = Chain(self._registry, self._dispatcher, self._privacy, caller, fetch.providers, fetch.fresh, deadline)
        fragments: dict[str, list[str]] = {}  # All fragments of a page share one read.
        for address, fragment in (split_fragment(url) for url, fault in urls.items() if not fault):
            fragments.setdefault(address, []).append(fragment)
        needs_structure = fetch.view.kind in ("links", "full")
        tasks = {url: asyncio.create_task(chain.read(url, fragments[url], needs_structure)) for url in fragments}
        straggler_s = max(STRAGGLER_S, self._registry.settings.straggler_ms / 1000)
        await _wait_for_all(set(tasks.values()), chain.give_up, straggler_s, caller.progress)
        by_address = {address: task.result() for address, task in tasks.items()}

        reads, showing = [], []
        for url, fault in urls.items():
            if fault:
                reads.append(self._rejected(url, fault))
                continue
            address, fragment = split_fragment(url)
            read = by_address[address]
            reads.append(read := replace(read, url=self._privacy.masked(url, only_own=bool(read.source))))
            # Another fragment of the same page costs nothing.
            by_address[address] = replace(read, outcomes=[replace(each, cost_usd=0) for each in read.outcomes])
            if read.source:
                showing.append(self._shown(self.page(read, url), fetch.view, fragment, deadline))
        return FetchOutcome(await asyncio.gather(*showing), reads, chain.providers)

    async def _draw_urls(self, fetch: Fetch, caller: Caller, deadline: float) -> FetchOutcome:
        urls = self.distinct(fetch.urls)
        chain = Chain(self._registry, self._dispatcher, self._privacy, caller, fetch.providers, fetch.fresh, deadline)

        async def draw(url: str) -> PageOutcome:
            if urls[url]:
                return self._rejected(url, urls[url])
            address, fragment = split_fragment(url)
            read = await chain.draw(address, page_number(fragment))
            return replace(read, url=self._privacy.masked(url, only_own=bool(read.source)))

        reads = await draw_first(list(urls), draw)
        pages = [Shown(self.page(read, url), []) for url, read in zip(urls, reads, strict=False) if read.source]
        undrawn = [self._privacy.masked(url) for url in list(urls)[len(reads) :]]
        responses = [each.response for read in reads for each in read.outcomes if each.response]
        images = [response.image for response in responses if response.image]
        return FetchOutcome(pages, reads, chain.providers, notes=undrawn_notes(undrawn), images=images)

    def _rejected(self, url: str, fault: str) -> PageOutcome:
        return PageOutcome.rejected(self._privacy.masked(url), fault)

    def distinct(self, typed: Sequence[str]) -> dict[str, str]:
        """Each URL once, with what is wrong with it. A faulty one fails alone, unless there is no other."""
        urls = dict(map(_parsed, typed))
        if all(urls.values()):
            raise UsageError(f"url: '{one_line(self._privacy.masked(typed[0]), 80)}' is {urls[typed[0]]}")
        return urls

    def page(self, read: PageOutcome, asked_url: str) -> Page:
        """The text that was read, with the notes that hold for all of it."""
        source = read.source
        assert source and source.response
        response = source.response
        page = Page(read.url, response.title, source.provider, response.content, structure=response.structure)
        notes = provider_notes(source)
        if response.scanned_pages:
            notes.append(scan_note(response.scanned_pages, self._registry.settings.images))
        if response.url and is_another_page(response.url, asked_url):
            page.final_url = self._privacy.masked(response.url, only_own=True)
            notes.insert(0, f"redirected to {page.final_url}")
        if source.obstacle:
            remedy = "no provider gave better" + (f"; {read.hint}" if read.hint else "")
            wall = DESCRIPTIONS[source.obstacle]
            notes.insert(0, f"warning: the text looks like {wall}, not the page itself; {remedy}")
        return replace(page, notes=notes, obstacle=source.obstacle)

    async def _shown(
        self, page: Page, view: View, fragment: str, deadline: float, cursor_offset: int | None = None
    ) -> Shown:
        if view == View() and not fragment and len(page.text) < QUICK_CHARS:
            return show(page, view)
        try:
            async with asyncio.timeout_at(max(deadline, clock() + LEAST_VIEW_S)):
                return await asyncio.get_running_loop().run_in_executor(
                    self._view_threads, show, page, view, fragment, cursor_offset
                )
        except TimeoutError:
            return Shown(page, ["the deadline passed while the page was being searched, so it is shown from its start"])


def _parsed(typed: str) -> tuple[str, str]:
    """The URL and no fault, or else the text as typed and what it is instead."""
    if is_file_name(typed):
        return typed, "a file's name, and only http and https URLs are read; if it is a site, put https:// before it"
    try:
        return parse_url(typed), ""
    except ValueError:
        return typed, "not an http or https URL"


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
