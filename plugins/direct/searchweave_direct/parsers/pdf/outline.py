"""The sections of a PDF: its bookmarks, or else the lines that look like titles."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from searchweave_direct.parsers.pdf.characters import HYPHEN

# How much larger than the body a title is.
TITLE_SIZE = 1.08
MAX_TITLE_CHARS = 120
MAX_TITLE_LINES = 3
MAX_LEVEL = 4

# A line of the contents, a sentence, or the end of a function's signature.
_NO_TITLE = re.compile(r"(\. ?){4}|[,;]$|( \w+){6}\.$|^[^(]*\)$")


class SizedLine(NamedTuple):
    text: str
    size: float
    bottom: float


class Title(NamedTuple):
    page_index: int
    level: int
    text: str


def bookmarks(pdf: pdfium.PdfDocument) -> list[Title]:
    titles = []
    for bookmark in pdf.get_toc():
        with suppress(UnicodeError):
            text, destination = " ".join(bookmark.get_title().split()), bookmark.get_dest()
            index = destination and destination.get_index()
            if text and index is not None and index < len(pdf):
                titles.append(Title(index, bookmark.level + 1, text))
    return titles


def large_titles(pages: list[list[SizedLine]]) -> list[Title]:
    """Short lines that are larger than the body, with a level for each size."""
    chars = Counter[float]()
    for lines in pages:
        for line in lines:
            chars[line.size] += len(line.text)
    body = max(chars, key=chars.__getitem__, default=0)
    found = [
        (index, line)
        for index, lines in enumerate(pages)
        for line in _paragraphs(lines, TITLE_SIZE * body)
        if len(line.text) <= MAX_TITLE_CHARS and re.search(r"[^\W\d]{2}", line.text) and not _NO_TITLE.search(line.text)
    ]
    # A running head stands in the same place on most pages.
    repeats = Counter((line.text, round(line.bottom)) for _, line in found)
    found = [(index, line) for index, line in found if repeats[line.text, round(line.bottom)] <= max(2, len(pages) / 3)]
    sizes = sorted({line.size for _, line in found}, reverse=True)
    return [Title(index, min(sizes.index(line.size) + 1, MAX_LEVEL), line.text) for index, line in found]


def offset_of(title: str, text: str) -> int:
    """Where the line with this title starts in a page's text, or else 0."""
    words = r"\s*".join(map(re.escape, title.split()[:30]))
    # A title may follow its number, and a whole line is likelier to be it than the start of one.
    patterns = (rf"(?im)^(\S{{1,12}} +){{0,2}}?{words} *$", rf"(?im)^(\S{{1,12}} +)??{words}")
    line = next(filter(None, (re.search(pattern, text) for pattern in patterns)), None)
    return line.start() if line else 0


def _paragraphs(lines: list[SizedLine], least_size: float) -> Iterator[SizedLine]:
    """Each short run of large lines of one size, as one line."""
    runs: list[list[SizedLine]] = []
    for above, line in zip([None, *lines], lines, strict=False):
        if line.size < least_size:
            continue
        if not (above and above.size == line.size and 0 < line.bottom - above.bottom < 1.4 * line.size):
            runs.append([])
        runs[-1].append(line)
    for run in runs:
        if len(run) <= MAX_TITLE_LINES:
            text = " ".join(line.text for line in run).replace(f"{HYPHEN} ", "")
            yield run[0]._replace(text=text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
