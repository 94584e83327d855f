"""The pages of a site that are known, and which of them is likeliest to answer."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from urllib.parse import unquote

from searchweave.contract.models import FetchResponse
from searchweave.pages.names import name_in
from searchweave.pages.ranking import bm25
from searchweave.pages.words import Terms
from searchweave.reading.entries import Entry, of_page
from searchweave.reading.robots import Robots
from searchweave.reading.scope import Address, Scope

# These bound the time and the memory that a site of any size takes.
MOST_KNOWN = 10_000
MOST_ENTRIES = 100_000
MOST_HUBS = 3
# A change log mentions everything, and explains little.
HISTORY_WEIGHT = 0.5

_NO_TERMS: Mapping[str, float] = {}
_HISTORY = re.compile(r"(?i)change-?_?log|changes\b|release|what-?s-?new|history|announcement")
# The label of a link to a page that lists the others.
_HUB = re.compile(
    r"(?i)(\w+ )?(index|contents)|table of contents|site ?map|class(es| list)"
    r"|(\w+ ){0,2}all .{0,20}(classes|items|pages)|.?(索引|目录|目錄|目次)"
)


@dataclass(eq=False)
class Known:
    """`naming` says how surely one of its entries is the name that the query asks for."""

    address: Address
    is_allowed: bool
    weight: float
    title: str = ""
    is_taken: bool = False
    is_listed: bool = True
    is_hub: bool = False
    naming: int = 0
    seen: set[int] = field(default_factory=set)


class _Texts:
    """Short texts about pages, of which only the length and the query's terms are kept."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._pages: list[Known] = []
        self._counts: list[Mapping[str, float]] = []
        self._lengths: list[int] = []

    def add(self, page: Known, text: str) -> None:
        self._pages.append(page)
        self._counts.append(self._terms.count(text) or _NO_TERMS)
        self._lengths.append(len(text))

    def best_scores(self) -> defaultdict[Known, float]:
        best = defaultdict[Known, float](float)
        for page, score in zip(self._pages, bm25(self._counts, self._lengths), strict=True):
            if score > best[page]:
                best[page] = score
        return best


class Frontier:
    """Its methods take time in proportion to the site, so they belong in a thread. After `seconds` it adds nothing."""

    def __init__(self, scope: Scope, robots: Robots, query: str, seconds: float) -> None:
        self.scope = scope
        self.query = query
        self.known: dict[str, Known] = {}
        self.is_full = False
        self.has_search_index = False
        self.name = name_in(query)
        self._robots = robots
        self._hubs_left, self._entries_left, self._until = MOST_HUBS, MOST_ENTRIES, time.monotonic() + seconds
        self._by_url: dict[str, Known] = {}
        self._terms = Terms(query)
        self._entries, self._addresses = _Texts(self._terms), _Texts(self._terms)

    def add(self, entries: Iterable[Entry]) -> bool:
        """Whether any of them is in scope."""
        is_any = False
        for entry in entries:
            url, _, fragment = entry.url.partition("#")
            if self._entries_left <= 0 or time.monotonic() > self._until:
                self.is_full = True
                break
            if page := self._by_url.get(url) or self._new_page(url, entry):
                self._entries_left -= 1
                self._note(page, entry, unquote(fragment))
                is_any = True
        return is_any

    def add_links(self, page: FetchResponse, url: str) -> None:
        """A search index tells more of its pages than links do, so then only links to other pages count."""
        if self.has_search_index:
            self.add(
                Entry(*link) for link in (page.links or {}).items() if link[0].partition("#")[0] not in self._by_url
            )
        else:
            self.add(of_page(page, url, self._terms.count))

    def page_at(self, address: Address) -> Known:
        if (key := address.key) not in self.known:
            below = unquote(address.url.removeprefix(self.scope.prefix.url))
            weight = HISTORY_WEIGHT if _HISTORY.search(below) and not _HISTORY.search(self.query) else 1
            page = self.known[key] = Known(address, self._robots.allows(address), weight)
            if self.query:
                self._addresses.add(page, below)
        return self.known[key]

    def moved(self, page: Known, address: Address | None) -> Known:
        """The page that a request led to. If that is another page of the site, the two are now known as one."""
        if address and self.scope.admits(address):
            page.is_listed = address.key == page.address.key
            page = self.page_at(address)
            page.address = address
        page.is_taken = True
        return page

    def listed(self) -> list[Known]:
        return [page for page in self.known.values() if page.is_listed]

    def waiting(self) -> Iterator[Known]:
        return (page for page in self.known.values() if page.is_allowed and not page.is_taken)

    def take(self, count: int) -> list[Known]:
        """The best pages that are still to be read. Among equals, the first that became known."""
        by_entry, by_address = self._entries.best_scores(), self._addresses.best_scores()
        scores = {page: page.weight * (by_entry[page] + by_address[page]) for page in self.waiting()}
        hubs = set(
            islice((page for page in self.waiting() if page.is_hub), 0 if self.has_search_index else self._hubs_left)
        )
        best = sorted(scores, key=lambda page: (-page.naming, page not in hubs, -scores[page]))
        for page in best[:count]:
            page.is_taken = True
            self._hubs_left -= page in hubs
        return best[:count]

    def _new_page(self, url: str, entry: Entry) -> Known | None:
        """Once many pages are known, only those that match the query are added, and then none."""
        if "%" not in url and unquote(self.scope.prefix.path) not in url:
            return None  # This is far quicker than parsing each address of a large sitemap.
        if (known := len(self.known)) >= MOST_KNOWN:
            below = unquote(url.removeprefix(self.scope.prefix.url))
            if known >= 2 * MOST_KNOWN or not self._terms.count(f"{below} {entry.label} {entry.text}"):
                self.is_full = True
                return None
        if (address := Address.of(url)) and self.scope.admits(address):
            self._by_url[url] = self.page_at(address)
        return self._by_url.get(url)

    def _note(self, page: Known, entry: Entry, fragment: str) -> None:
        if (identity := hash((fragment, entry.label, entry.text))) in page.seen or page.is_taken:
            return
        page.seen.add(identity)
        if not fragment:
            page.title = max(page.title, entry.label.strip(), key=len)
            page.is_hub |= bool(_HUB.fullmatch(entry.label.strip()))
        if self.query:
            self._entries.add(page, f"{entry.label} {entry.text}")
        if self.name:
            page.naming = max(page.naming, _naming(self.name.parts, page.address, entry.label, fragment))


def _naming(parts: list[str], address: Address, label: str, fragment: str) -> int:
    """For `Path.read`, from best to worst: `Path.read`, `path.read`, `Path`, another thing's `read`, and nothing."""
    written = f"{label} {fragment} {address.path}".lower().replace("-", "_")
    if not any(part.lower().replace("-", "_") in written for part in parts[-2:]):
        return 0  # As for nearly all entries, and this is far quicker.
    file = re.sub(r"(/index)?(\.html?|\.md|/)$", "", unquote(address.path))
    names = [each.partition("(")[0].strip() for each in (label, fragment, file)]

    def is_named(part: str, flags: str = "(?i)") -> bool:
        ending = rf"{flags}(?<![\w$]){re.escape(part).replace('_', '[-_]')}$"
        return any(re.search(ending, name[-200:]) for name in names)

    if not is_named(parts[-1]):
        return 2 if len(parts) > 1 and is_named(parts[-2]) else 0
    if len(parts) > 1 and parts[-2].lower() not in re.findall(r"\w+", " ".join(names).lower()):
        return 1
    return 4 if is_named(parts[-1], flags="") else 3
