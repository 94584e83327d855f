"""The picture view: which page a URL asks for, and what a reply says about pictures."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence

from searchweave.contract.text import counted
from searchweave.fetch.chain import PageOutcome

# Some clients refuse a reply of over 1 MB, which is about four pictures.
MAX_IMAGES = 4
MOST_PAGES_NAMED = 10


def page_number(fragment: str) -> int:
    found = re.search(r"(?i)(?:^|&)page=(-?\d{1,9})(?:&|$)", fragment)
    return int(found[1]) if found else 1


async def draw_first(urls: Sequence[str], draw: Callable[[str], Awaitable[PageOutcome]]) -> list[PageOutcome]:
    """The outcomes of the first URLs, up to the one that gives the last picture that a reply has room for."""
    reads: list[PageOutcome] = []
    while batch := urls[len(reads) :][: MAX_IMAGES - sum(bool(read.source) for read in reads)]:
        reads += await asyncio.gather(*map(draw, batch))
    return reads


def undrawn_notes(urls: Sequence[str]) -> list[str]:
    note = f"a reply holds {MAX_IMAGES} pictures, so ask again for {counted(len(urls), 'more URL')}: {' '.join(urls)}"
    return [note] if urls else []


def scan_note(pages: Sequence[int], can_show: bool) -> str:
    numbers = ", ".join(map(str, pages[:MOST_PAGES_NAMED]))
    if len(pages) > MOST_PAGES_NAMED:
        numbers += f" and {len(pages) - MOST_PAGES_NAMED:,} more"
    subject = f"pages {numbers} are" if len(pages) > 1 else f"page {numbers} is"
    note = f"the document's {subject} mostly a scan or picture, whose text was not read"
    return f'{note}; view="image" with #page={pages[0]} shows it' if can_show else note
