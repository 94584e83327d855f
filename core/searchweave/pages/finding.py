"""A page as the list of the places that hold some text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

from searchweave.contract.text import counted, one_line
from searchweave.pages.cutting import Frame, Span, frame_across
from searchweave.pages.listings import listing_of
from searchweave.pages.matches import Matches, matches_in
from searchweave.pages.page import Page
from searchweave.pages.sources import Source

MOST_MATCHES = 2000
CHARS_BEFORE, CHARS_AFTER = 60, 100
# A row, or a line of code, that is longer than this is cut as prose is.
LONGEST_ROW = 3000


class _Hit(NamedTuple):
    place: str
    frame: Frame | None
    text: str


def find(page: Page, sources: list[Source], wanted: str) -> Page:
    """The matches in the content come first."""
    found, quoted = {source: matches_in(source, wanted) for source in sources}, f'"{one_line(wanted, 100)}"'
    if sources[-1].is_outside and not any(each.count for each in found.values()):  # It may lie across the border.
        whole = replace(sources[-1], spans=[Span(0, len(sources[-1].places.text))])
        found = {whole: matches_in(whole, wanted)}
    if not (count := sum(each.count for each in found.values())):
        return listing_of(page, f"No match for {quoted} in {len(sources[-1].places.text):,} characters.")
    outside = sum(each.count for source, each in found.items() if source.is_outside)
    text = f"{counted(count, 'match', 'matches')} for {quoted}"
    text += f", {outside:,} outside the main content" if outside else ""
    text += f"; the first {MOST_MATCHES:,} are listed, so try a longer text\n" if count > MOST_MATCHES else "\n"
    frames, hits = [], (hit for source, each in found.items() for hit in _hits(source, each))
    for place, at_place in groupby(islice(hits, MOST_MATCHES), key=lambda hit: hit.place):
        text += f"\n{place}\n"
        for frame, group in groupby(at_place, key=lambda hit: hit.frame):
            lines = "".join(hit.text for hit in group)
            if frame:
                lines = frame.head + lines + frame.tail
                text += "" if text.endswith(f"{place}\n") else "\n"
                frames.append(frame._replace(start=len(text), end=len(text) + len(lines)))
            elif frames and frames[-1].end == len(text):
                text += "\n"
            text += lines
    return listing_of(page, text, frames)


def _hits(source: Source, found: Matches) -> Iterator[_Hit]:
    """A match that is already in view is not shown again, and rows that follow each other share a place."""
    places, shown_to, place = source.places, 0, ""
    for match in islice(found, MOST_MATCHES):
        if match.end <= shown_to:
            continue
        frame = frame_across(places.frames, match.start + 1)
        lines = frame and _lines_in(frame, source, match)
        if not (frame and lines and lines.start == shown_to > frame.start):
            place = " ".join(source.describe(match.start)).strip()
        if frame and lines:
            shown_to = max(lines.end, match.end)
            text = places.text[lines.start : lines.end]
            yield _Hit(place, frame, text if text.endswith("\n") or not text else f"{text}\n")
        else:
            context, shown_to = _context(source, match)
            yield _Hit(place, None, context)


def _lines_in(frame: Frame, source: Source, match: Span) -> Span | None:
    """The whole rows or lines of code that hold a match, without the header or the fences."""
    places, text = source.places, source.places.text
    if match.end > frame.end or len(frame.head) > LONGEST_ROW:
        return None
    if frame.tail:
        closing = text.rfind("\n", 0, frame.end - 1) + 1
        start, end = text.rfind("\n", 0, match.start) + 1, text.find("\n", match.end - 1) + 1 or len(text)
        start, end = min(start, closing), min(end, closing)
    else:
        start, end = places.block_at(match.start).start, places.block_at(match.end - 1).end
    body = frame.start + len(frame.head)
    return Span(max(start, body), max(end, body)) if end - start <= LONGEST_ROW else None


def _context(source: Source, match: Span) -> tuple[str, int]:
    """A line with the words around a match, and where they end. They stop short of a table or code that follows."""
    text = source.places.text
    first, last = max(match.start - CHARS_BEFORE, 0), match.end + CHARS_AFTER
    if stretch := source.span_at(match.start):
        last = min(last, stretch.end)
    if (frame := source.places.next_frame(match.end)) and frame.start < last:
        last = frame.start
    *earlier_paragraphs, before = re.split(r"\n\r?\n", text[first : match.start])
    words = " ".join((before + text[match.start : last]).split())
    return f"- {'…' if first and not earlier_paragraphs else ''}{words}{'…' if last < len(text) else ''}\n", last
