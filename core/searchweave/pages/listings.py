"""A page as a list: of its headings, of its links, or of the places that hold some text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, islice
from urllib.parse import quote

from searchweave.contract.text import counted, one_line
from searchweave.pages import markdown
from searchweave.pages.matches import Matches
from searchweave.pages.page import Excerpt, Page
from searchweave.pages.places import PageMap

MOST_MATCHES = 2000
CHARS_BEFORE, CHARS_AFTER = 60, 100


def outline(page: Page, places: PageMap) -> Page:
    headings = places.headings
    if not headings:
        return _listing(page, f"No headings in {len(page.text):,} characters; use query or find.")
    lines = []
    for each in headings:
        size = places.section_end(each.offset, each.level) - each.offset
        lines.append(f"{'#' * min(each.level, 9)} {each.title} ({size:,} chars) {each.fragment}\n")
    listing, starts = _listing(page, "".join(lines)), [0, *accumulate(map(len, lines))]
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


def links(page: Page, places: PageMap) -> Page:
    """Links within the page come last, since a long table of contents would crowd out the way to other pages."""
    address = (places.structure.url or page.url).partition("#")[0]
    found = markdown.links(page.text, address) if places.structure.links is None else places.structure.links
    own = (f"{address}#", f"{page.url.partition('#')[0]}#")
    ordered = sorted(found, key=lambda url: url.startswith(own) and not url.partition("#")[2].startswith(("/", "!")))
    lines = [_link_line(found[url], url) for url in ordered]
    return _listing(page, "".join(lines) or "No links in the text that this reader gave.")


def _link_line(text: str, url: str) -> str:
    """Escaped, so that neither part can end the link and show another."""
    label = re.sub(r"[\[\]\\]", r"\\\g<0>", one_line(text, 200))
    target = re.sub(r"\s|\](?=\()", lambda mark: quote(mark[0]), url)
    return f"[{label}]({one_line(target, 8192)})\n"


def matches(page: Page, places: PageMap, wanted: str) -> Page:
    found, quoted = Matches(page.text, wanted), f'"{one_line(wanted, 100)}"'
    if not found.count:  # Words copied from a browser have none of our links and emphasis between them.
        found = Matches(_straight_quotes(markdown.hide_markup(page.text)), _straight_quotes(wanted))
        quoted += ", ignoring formatting" if found.count else ""
    if not found.count:
        return _listing(page, f"No match for {quoted} in {len(page.text):,} characters.")
    limit = f"; the first {MOST_MATCHES:,} are listed, so try a longer text" if found.count > MOST_MATCHES else ""
    heading = f"{counted(found.count, 'match', 'matches')} for {quoted}{limit}\n"
    return _listing(page, "".join([heading, *_match_lines(found, places)]))


def _match_lines(found: Matches, places: PageMap) -> Iterator[str]:
    """A place is named once for all its matches, and a match that is already in view is not shown again."""
    text, shown_to, last_place = places.text, 0, ""
    for start, end in islice(found, MOST_MATCHES):
        if end <= shown_to:
            continue
        if (place := " ".join(places.describe(start)).strip()) != last_place:
            last_place = place
            yield f"\n{place}\n"
        first, shown_to = max(start - CHARS_BEFORE, 0), end + CHARS_AFTER
        *earlier_paragraphs, before = re.split(r"\n\r?\n", text[first:start])
        context = " ".join((before + text[start:shown_to]).split())
        opening = "…" if first and not earlier_paragraphs else ""
        yield f"- {opening}{context}{'…' if shown_to < len(text) else ''}\n"


def _straight_quotes(text: str) -> str:
    return text.replace("‘", "'").replace("’", "'").replace("“", '"').replace("”", '"')


def _listing(page: Page, text: str) -> Page:
    return Page(page.url, page.title, page.provider, text, page.notes, source=page, is_listing=True)
