"""Finding and reading a site's own index: that of its search box, or else llms.txt and sitemaps."""

import asyncio
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from urllib.parse import urljoin

from searchweave.contract.downloads import DownloadResponse
from searchweave.contract.models import PARSING_ERRORS
from searchweave.reading import entries
from searchweave.reading.entries import Entry
from searchweave.reading.frontier import Frontier
from searchweave.reading.robots import Robots
from searchweave.reading.scope import Address
from searchweave.reading.visit import Unread, Visit, text_of

Parser = Callable[[str, str], Iterable[Entry]]  # From an index's text and address.

MOST_SITEMAPS = 3
MOST_LISTED_SITEMAPS = 1000
MOST_UNPACKED_BYTES = 20 * 2**20

_SOURCE = r"""\ssrc=["']?([^"'\s>]*?)(?<![^/"'=])"""
_SPHINX = re.compile(rf"{_SOURCE}_static/(?:documentation_options|doctools)\.js")
_MKDOCS = re.compile(rf"{_SOURCE}(?:search/main\.js|assets/javascripts/bundle\.)")


@dataclass(frozen=True)
class Indexes:
    """Each method adds what it reads to the frontier, and says whether that named any page in scope."""

    visit: Visit
    robots: Robots
    frontier: Frontier

    async def read_search_index(self, url: str, scripts: str, links: list[str]) -> bool:
        """Of the page at `url`, given its script tags and its links."""
        if root := _root(_SPHINX, scripts, url):
            query = self.frontier.query
            return await self._add(
                (f"{root}searchindex.js", lambda text, _: entries.of_sphinx(text, root, query, links))
            )
        if root := _root(_MKDOCS, scripts, url):
            return await self._add((f"{root}search/search_index.json", lambda text, _: entries.of_mkdocs(text, root)))
        return False

    async def read_lists(self) -> bool:
        prefix = self.frontier.scope.prefix
        folders = dict.fromkeys([prefix.url, f"{prefix.origin}/"])
        sitemaps = self._nearest([*self.robots.rules.sitemaps, *(f"{folder}sitemap.xml" for folder in folders)])
        lists = [(f"{folder}llms.txt", entries.of_llms_txt) for folder in folders]
        inner: list[str] = []

        def of_sitemap(text: str, url: str) -> Iterable[Entry]:
            if "<sitemapindex" in text[:2000]:
                inner.extend(entry.url for entry in islice(entries.of_sitemap(text), MOST_LISTED_SITEMAPS))
            return entries.of_sitemap(text) if "<urlset" in text[:2000] else ()

        named = await self._add(*lists, *((url, of_sitemap) for url in sitemaps))
        return await self._add(*((url, of_sitemap) for url in self._nearest(inner) if url not in sitemaps)) or named

    def _nearest(self, urls: list[str]) -> list[str]:
        """The few sitemaps that are likeliest to cover the prefix: those that lie in it, or are named after it."""
        prefix = self.frontier.scope.prefix
        folders = set(re.findall(r"[^\W_]+", prefix.path))
        allowed = [each for each in map(Address.of, dict.fromkeys(urls)) if each and self._may_request(each)]
        allowed.sort(key=lambda each: -len(folders.intersection(re.findall(r"[^\W_]+", each.path))))
        return [each.url for each in allowed[:MOST_SITEMAPS]]

    def _may_request(self, address: Address) -> bool:
        return address.origin == self.frontier.scope.prefix.origin and self.robots.allows(address)

    async def _add(self, *indexes: tuple[str, Parser]) -> bool:
        """They are requested at once, but added in order, so that it does not matter which answers first."""
        named = False
        for index in await asyncio.gather(*(self._entries(*each) for each in indexes)):
            with suppress(*PARSING_ERRORS, RecursionError, zlib.error):
                named |= await asyncio.to_thread(self.frontier.add, index)
        return named

    async def _entries(self, url: str, parse: Parser) -> Iterable[Entry]:
        with suppress(Unread):
            if (address := Address.of(url)) and self._may_request(address):
                return _parsed(*await self.visit.get(address.url, self._may_request), parse)
        return ()


def _root(script: re.Pattern[str], scripts: str, url: str) -> str:
    """The folder that a site's generator wrote, from the address of one of its scripts."""
    with suppress(ValueError):
        if found := script.search(scripts):
            return urljoin(url, found[1] or ".")
    return ""


def _parsed(url: str, reply: DownloadResponse, parse: Parser) -> Iterator[Entry]:
    """A generator, so that the work is done in the thread that takes the entries."""
    if text := text_of(reply, MOST_UNPACKED_BYTES):
        yield from parse(text, url)
