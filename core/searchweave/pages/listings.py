"""A page as a list: of its headings, or of its links."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from urllib.parse import quote, unquote

from searchweave.contract.text import counted, one_line
from searchweave.pages import markdown
from searchweave.pages.cutting import Frame
from searchweave.pages.page import Excerpt, Page
from searchweave.pages.places import PageMap
from searchweave.pages.words import normalised

DEEPEST_KEY = 3


def outline(page: Page, places: PageMap) -> Page:
    headings = [each for each in places.headings if not each.is_pointer or each.level <= DEEPEST_KEY]
    if not headings:
        return listing_of(page, f"No headings in {len(page.text):,} characters; use query or find.")
    lines = []
    for each in headings:
        size = places.section_end(each.offset, each.level) - each.offset
        lines.append(f"{'#' * min(each.level, 9)} {one_line(each.title, 300)} ({size:,} chars) {each.fragment}\n")
    listing, starts = listing_of(page, "".join(lines)), [0, *accumulate(map(len, lines))]
    levels = sorted({each.level for each in headings}, reverse=True)
    # For each depth from the deepest up, the lines that it shows and their size.
    depths = [[index for index, each in enumerate(headings) if each.level <= level] for level in levels]
    if len(depths) > 1 and len(depths[-1]) == 1:  # A lone title would be no outline.
        depths.pop()
    choices = [(shown, sum(len(lines[index]) for index in shown)) for shown in depths]

    def select(max_chars: int) -> Excerpt:
        shown, _ = next((choice for choice in choices if choice[1] <= max_chars), choices[-1])
        if len(shown) == len(lines) or len(lines[shown[0]]) > max_chars:
            return listing.read_from(0, max_chars)
        fitting, size = [], 0
        for index in shown:
            if (size := size + len(lines[index])) > max_chars:
                break
            fitting.append(index)
        first_left_out = next((number for number, index in enumerate(fitting) if number != index), len(fitting))
        left_out = "deeper levels" if fitting == shown else "deeper levels and later sections"
        extent = f"{len(fitting):,} of {len(lines):,} headings; {left_out} were left out."
        return Excerpt("".join(lines[index] for index in fitting), 0, starts[first_left_out], extent)

    return replace(listing, select=select)


def links(page: Page, places: PageMap, wanted: str) -> Page:
    """Links within the page come last, since a long table of contents would crowd out the way to other pages."""
    address = (places.structure.url or page.url).partition("#")[0]
    found = markdown.links(page.text, address) if places.structure.links is None else places.structure.links
    own = (f"{address}#", f"{page.url.partition('#')[0]}#")
    ordered = sorted(found, key=lambda url: url.startswith(own) and not url.partition("#")[2].startswith(("/", "!")))
    if not ordered:
        return listing_of(page, "No links in the text that this reader gave.")
    lines = [
        link_line(found[url], url)
        for url in ordered
        if not wanted or any(_folded(wanted) in _folded(part) for part in (found[url], url, unquote(url)))
    ]
    return listing_of(
        page, "".join(lines) or f'No match for "{one_line(wanted, 100)}" in {counted(len(found), "link")}.'
    )


def _folded(text: str) -> str:
    return " ".join(normalised(text).casefold().split())


def link_line(text: str, url: str) -> str:
    """Escaped, so that neither part can end the link and show another."""
    label = re.sub(r"[\[\]\\]", r"\\\g<0>", one_line(text, 200))
    target = re.sub(r"\s|\](?=\()", lambda mark: quote(mark[0]), url)
    return f"[{label}]({one_line(target, 8192)})\n"


def listing_of(page: Page, text: str, frames: Sequence[Frame] = ()) -> Page:
    return Page(
        *(page.url, page.title, page.provider, text, page.notes),
        frames=frames,
        final_url=page.final_url,
        quoted_urls=page.quoted_urls,
        obstacle=page.obstacle,
        source=page,
        is_listing=True,
    )
