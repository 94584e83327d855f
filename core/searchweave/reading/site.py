"""A fetch of a whole site: the best passages of its likeliest pages, or the list of its pages."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from searchweave.calls.call import Outcome
from searchweave.calls.caller import Caller
from searchweave.calls.dispatcher import Dispatcher
from searchweave.contract.text import counted, duration, one_line
from searchweave.fetch.chain import PageOutcome
from searchweave.fetch.run import Fetch, Fetcher, FetchOutcome
from searchweave.pages.excerpts import excerpts
from searchweave.pages.listings import link_line
from searchweave.pages.page import Page
from searchweave.pages.views import Shown
from searchweave.privacy.check import Privacy
from searchweave.providers.registry import Registry
from searchweave.reading.reader import free_reader
from searchweave.reading.visit import Unread, Visit, host_throttles
from searchweave.reading.walk import Walk

MOST_PAGES_SHOWN = 5
MOST_FAILURES_NAMED = 3


class SiteFetcher:
    def __init__(self, registry: Registry, dispatcher: Dispatcher, privacy: Privacy, fetcher: Fetcher) -> None:
        self._registry, self._dispatcher, self._privacy, self._fetcher = registry, dispatcher, privacy, fetcher
        self._throttle_of = host_throttles(dispatcher)

    async def run(self, fetch: Fetch, caller: Caller) -> FetchOutcome:
        (url,), reader = self._fetcher.distinct(fetch.urls), free_reader(self._registry, fetch.providers)
        visit = Visit(reader, self._dispatcher, self._throttle_of, caller, fetch.fresh)
        try:
            walk = await Walk.from_page(url.partition("#")[0], fetch.view.query, visit, caller.progress)
        except Unread as unread:
            failed = PageOutcome(self._privacy.masked(url), [Outcome(reader.name, failure=unread.failure)])
            return FetchOutcome([], [failed])
        notes = [self._privacy.masked(note, only_own=True) for note in _notes(walk)]
        if not fetch.view.query:
            return FetchOutcome([await asyncio.to_thread(self._listing, walk)], heading="Listed the site", notes=notes)
        shown = await asyncio.to_thread(self._passages, walk, fetch)
        heading = f"Best passages, from {counted(len(shown), 'page')}" if shown else "No passage matches the query."
        return FetchOutcome(shown, heading=heading, notes=notes)

    def _passages(self, walk: Walk, fetch: Fetch) -> list[Shown]:
        pages = [replace(page, url=self._privacy.masked(url, only_own=True)) for url, page in walk.pages.items()]
        best = excerpts(pages, fetch.view.query, fetch.max_chars, most_pages=MOST_PAGES_SHOWN)
        return [Shown(replace(each.page, url=each.page.url + each.fragment), []) for each in best]

    def _listing(self, walk: Walk) -> Shown:
        prefix = walk.frontier.scope.prefix
        lines = [
            link_line(page.title or unquote(page.address.path.removeprefix(prefix.path)) or "/", page.address.url)
            for page in walk.frontier.listed()
        ]
        text = self._privacy.masked("".join(lines), only_own=True)
        return Shown(Page(prefix.url, "Pages of the site", walk.visit.reader.name, text, is_listing=True), [])


def _notes(walk: Walk) -> Iterator[str]:
    frontier, visit, failures = walk.frontier, walk.visit, walk.failures
    yield f"read {len(walk.pages)} of {len(frontier.listed())} known pages under {frontier.scope.prefix.url}"
    if frontier.is_full:
        yield "the site names more pages than one call takes in; start from a URL further down"
    if walk.robots.why_closed:
        yield f"only the page that was named was read: {walk.robots.why_closed}"
    elif barred := sum(not (page.is_allowed or page.is_taken) for page in frontier.listed()):
        yield f"robots.txt bars {counted(barred, 'known page')} from being read here"
    elif not walk.robots.allows(frontier.scope.prefix):
        yield "robots.txt bars this part of the site from being read here"
    if visit.ended:
        yield f"reading ended early: {visit.ended}"
    if failures:
        named = [f"{one_line(url, 120)} ({one_line(each.message, 80)})" for url, each in failures.items()]
        more = "; …" if len(named) > MOST_FAILURES_NAMED else ""
        yield f"{counted(len(named), 'page')} could not be read: {'; '.join(named[:MOST_FAILURES_NAMED])}{more}"
    if visit.oldest_reused_s is not None:
        yield f"reused what was read up to {duration(visit.oldest_reused_s)} ago; fresh=true asks again"
