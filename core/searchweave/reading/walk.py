"""Reading a site from one page outwards, the likeliest pages first."""

import asyncio
from dataclasses import dataclass, field
from typing import Self

from searchweave.calls.call import Outcome
from searchweave.calls.caller import Progress
from searchweave.calls.failures import Failure
from searchweave.calls.notes import provider_notes
from searchweave.contract.downloads import DownloadResponse
from searchweave.contract.text import counted
from searchweave.pages import markdown
from searchweave.pages.definitions import definitions_of
from searchweave.pages.page import Page
from searchweave.pages.sources import sources_of
from searchweave.pages.walls import DESCRIPTIONS, detect_wall
from searchweave.reading.frontier import Frontier, Known
from searchweave.reading.indexes import Indexes
from searchweave.reading.robots import Robots
from searchweave.reading.scope import Address, Scope
from searchweave.reading.visit import AT_ONCE, Unread, Visit

MOST_PAGES = 20
# Ranking takes time in proportion to the text, so a page that would take it past this is left out.
MOST_CHARS = 5_000_000


@dataclass
class Walk:
    """`pages` and `failures` go by the address at which the redirects ended."""

    visit: Visit
    robots: Robots
    frontier: Frontier
    pages: dict[str, Page] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    _read: set[Known] = field(default_factory=set)

    @classmethod
    async def from_page(cls, url: str, query: str, visit: Visit, progress: Progress) -> Self:
        """Raises `Unread` if no page can be had. With no query, it only looks for the site's pages."""
        url, reply = await visit.get(url, lambda target: True, parse=True, is_named=True)
        if not (reply.page and (first := Address.of(url))):
            raise Unread(_failure(reply, "it redirects to an address that cannot be read"))
        await progress("the first page was read")
        links = list(reply.page.links or await asyncio.to_thread(markdown.links, reply.page.content, url))
        scope = await asyncio.to_thread(Scope.around, first, links, visit.reach)
        robots = await Robots.read(visit, first.origin)
        walk = cls(visit, robots, frontier := Frontier(scope, robots, query, visit.seconds_left))
        await asyncio.to_thread(walk._keep, frontier.page_at(first), url, reply)

        indexes = Indexes(visit, robots, frontier)
        frontier.has_search_index = await indexes.read_search_index(url, reply.body.decode(errors="replace"), links)
        has_index = frontier.has_search_index or await indexes.read_lists()
        if query or not has_index:
            await walk._go_on(progress)
        if not (walk.pages or (has_index and not query)):
            raise Unread(walk.failures[url])
        return walk

    async def _go_on(self, progress: Progress) -> None:
        """A round ends before the next is chosen, so the way never depends on which page came first."""
        while self.visit.can_go_on and (room := min(AT_ONCE, MOST_PAGES - len(self.pages), self.visit.requests_left)):
            if not (chosen := await asyncio.to_thread(self.frontier.take, room)):
                return
            answers = await asyncio.gather(*map(self._get, chosen))
            has_definition = await asyncio.to_thread(self._end_round, chosen, answers)
            await progress(f"read {len(self.pages)} of {counted(len(self.frontier.known), 'known page')}")
            if has_definition:
                return

    async def _get(self, page: Known) -> tuple[str, DownloadResponse] | Failure:
        def may_follow(target: Address) -> bool:
            is_read = self.frontier.known.get(target.key) in self._read
            return self.frontier.scope.admits(target) and self.robots.allows(target) and not is_read

        try:
            return await self.visit.get(page.address.url, may_follow, parse=True)
        except Unread as unread:
            return unread.failure

    def _end_round(self, chosen: list[Known], answers: list[tuple[str, DownloadResponse] | Failure]) -> bool:
        """Whether the query is a name, and the page that is likeliest to define it has done so."""
        for page, answer in zip(chosen, answers, strict=True):
            if not isinstance(answer, Failure):
                self._keep(page, *answer)
            elif answer.kind not in ("skipped", "rate_limit"):  # These are about the walk, not the page.
                self.failures[page.address.url] = answer
        if not (name := self.frontier.name):
            return False
        least = max([1, *(page.naming for page in self.frontier.waiting())])
        likeliest = filter(None, (self.pages.get(page.address.url) for page in chosen if page.naming >= least))
        return any(each.is_entry for page in likeliest for each in definitions_of(name, sources_of(page)))

    def _keep(self, asked: Known, url: str, reply: DownloadResponse) -> None:
        known = self.frontier.moved(asked, Address.of(reply.location or url))
        if known in self._read:
            return
        self._read.add(known)
        if not (page := reply.page):
            self.failures[url] = _failure(reply, "it redirects out of the site, or to a page that robots.txt bars")
            return
        known.title = page.title or known.title
        self.frontier.add_links(page, url)
        if wall := page.obstacle or detect_wall(page.content, page.title):
            self.failures[url] = Failure("unreadable", f"it returned {DESCRIPTIONS[wall]}", obstacle=wall)
        elif self.pages and len(page.content) + sum(len(each.text) for each in self.pages.values()) > MOST_CHARS:
            self.failures[url] = Failure("unreadable", "it is too long to search with the others; fetch it alone")
        else:
            reader = self.visit.reader.name
            notes = provider_notes(Outcome(reader, page))
            self.pages[url] = Page(url, page.title, reader, page.content, notes, structure=page.structure)


def _failure(reply: DownloadResponse, of_redirect: str) -> Failure:
    return Failure("unreadable", reply.error or of_redirect, obstacle=reply.obstacle)
