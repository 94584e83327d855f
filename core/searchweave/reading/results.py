"""A search that reads: its best results are read for free, and share one room for their best passages."""

import asyncio
from dataclasses import dataclass

from searchweave.calls.caller import Caller
from searchweave.calls.dispatcher import Dispatcher
from searchweave.calls.reuse import page_call
from searchweave.contract.errors import ExpectedError
from searchweave.contract.text import one_line
from searchweave.fetch.chain import Chain
from searchweave.fetch.run import Fetcher
from searchweave.net.urls import split_fragment
from searchweave.pages.excerpts import excerpts, prepare
from searchweave.pages.walls import DESCRIPTIONS
from searchweave.privacy.check import Privacy
from searchweave.providers.registry import Registry
from searchweave.reading.reader import free_reader
from searchweave.search.merge import Result
from searchweave.search.run import SearchOutcome
from searchweave.throttle.timer import clock

READ_PER_QUERY = 5
MOST_READ = 10
READING_S = 5
REASON_CHARS = 120


@dataclass(frozen=True)
class ResultReader:
    registry: Registry
    dispatcher: Dispatcher
    privacy: Privacy
    fetcher: Fetcher

    async def run(self, found: SearchOutcome, caller: Caller) -> None:
        """Gives each result the page that it shows, and a note if it could not be read."""
        results, wants_whole_pages = found.results[: found.count], found.search.need_content
        best = results[:MOST_READ] if wants_whole_pages else [r for r in results if r.position < READ_PER_QUERY]
        unread = [each for each in best if not each.page or each.page.obstacle]
        for result in unread[MOST_READ:]:
            result.notes.append(f"not read: a search reads at most {MOST_READ} pages")
        await asyncio.gather(*(self._read(each, found, caller) for each in unread[:MOST_READ]))
        if not wants_whole_pages:
            await asyncio.to_thread(_share_room, found)

    async def _read(self, result: Result, found: SearchOutcome, caller: Caller) -> None:
        try:
            async with asyncio.timeout_at(min(clock() + READING_S, found.deadline)):
                reason = await self._give_page(result, found, caller)
        except TimeoutError:
            reason = "it did not come in time"
        except ExpectedError as error:
            reason = str(error)
        if reason:
            result.notes.append(f"not read: {one_line(reason, REASON_CHARS)}")
            return
        await caller.progress("a page was read")
        if result.page and not found.search.need_content:
            await asyncio.to_thread(prepare, result.page)

    async def _give_page(self, result: Result, found: SearchOutcome, caller: Caller) -> str:
        """Returns why there is none."""
        url, fragment = split_fragment(result.url)
        reach = caller.reach(self.registry.settings)
        own = [each for each in self.registry.site_readers(url) if page_call(each, url, reach).price_usd == 0]
        names = [each.name for each in (*own, free_reader(self.registry))]
        chain = Chain(self.registry, self.dispatcher, self.privacy, caller, names, found.search.fresh, found.deadline)
        read = await chain.read(url, [fragment])
        if not read.source:
            return next((each.failure.message for each in read.outcomes if each.failure), "it has no text")
        if read.source.obstacle:
            return f"it gave {DESCRIPTIONS[read.source.obstacle]}"
        result.page = self.fetcher.page(read, url)
        result.notes += result.page.notes
        return ""


def _share_room(found: SearchOutcome) -> None:
    """Of each query's results, only those with one of its best passages keep their page."""
    for index, query in enumerate(found.queries):
        results = [each for each in found.results[: found.count] if each.query == index]
        texts = [(each, each.page) for each in results if each.page and not each.page.obstacle]
        for result in results:
            result.page = None
        for best in excerpts([page for _, page in texts], query.request.terms, found.search.max_chars):
            texts[best.position][0].page = best.page
    for result in found.results[found.count :]:
        result.page = None
