"""The structure of a text with no markup: the rows of a CSV or TSV file, and numbered sections as in an RFC."""

import csv
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from searchweave.pages.markdown import Block, in_windows

SAMPLE_CHARS, SAMPLE_ROWS, LEAST_ROWS = 2**15, 30, 5
LEAST_SECTIONS = 3

# A first line of prose, of code, of a log or of Markdown.
_NO_HEADER = re.compile(r".*[.。,;]\r?\n|[\d#|\[-]")
_NUMBERED = re.compile(
    r"(?m)^\f?(?P<indent> {0,8})(?P<title>(?:(?:Appendix|APPENDIX) (?P<letter>[A-Z])\b[.:]?"
    r"|(?P<number>\d\d?(?:\.\d{1,3})*+|[A-Z](?:\.\d{1,3})++)\.?) {1,8}+(?=.{0,60}[^\W\d]).{1,100}+)$"
)
# A line of a table of contents ends in a page's number, and a step in a list as a sentence does.
_NO_TITLE = re.compile(r"(?:(?:\. ?){2,}|\s{3,})\s*\d+$|[a-z]{4}\.$|[,;]$")


def delimiter_of(text: str, suffix: str) -> str:
    """What separates the cells, if the text is a table. With no suffix to say so, its first rows must be alike."""
    widths = {each: _widths(text[:SAMPLE_CHARS], each) for each in "\t,;"}
    if suffix in (".csv", ".tsv"):
        return max(widths, key=lambda each: widths[each][:1])
    if _NO_HEADER.match(text[:SAMPLE_CHARS]):
        return ""
    return next((each for each, row in widths.items() if len(row) >= LEAST_ROWS and min(row) == max(row) > 1), "")


def _widths(sample: str, delimiter: str) -> list[int]:
    whole_lines = sample.splitlines(keepends=True)[: -1 if len(sample) == SAMPLE_CHARS else None]
    with suppress(csv.Error):
        return [len(row) for row in islice(csv.reader(whole_lines, delimiter=delimiter), SAMPLE_ROWS)]
    return []


def rows(text: str, delimiter: str) -> Iterator[Block]:
    """The header and each row. A quoted cell may hold line ends."""
    start = end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        while end < len(text):
            yield text[end : (end := text.find("\n", end) + 1 or len(text))]

    with suppress(csv.Error):  # What follows a fault is left as text.
        for _ in csv.reader(lines(), delimiter=delimiter):
            yield Block(start, end, "row" if start else "header")
            start = end
    if start < len(text):
        yield Block(start, len(text))


class _Section(NamedTuple):
    start: int
    end: int
    number: str
    title: str
    is_indented: bool

    @property
    def order(self) -> list[int]:
        """Appendices come after the numbered sections."""
        return [int(part) if part.isdecimal() else 1000 + ord(part) for part in self.number.split(".")]

    @property
    def name(self) -> str:
        return f"{'appendix' if self.number[0].isalpha() else 'section'}-{self.number}"


def numbered_sections(text: str) -> list[tuple[int, int, str, str]]:
    """The offset, level, title and customary fragment of each."""
    lines = [
        _Section(*found.span(), found["letter"] or found["number"], found["title"].strip(), bool(found["indent"]))
        for found in in_windows(_NUMBERED, text)
    ]
    # Some texts indent their subsections. Where they stand at the margin, what is indented is a list.
    may_indent = not any(len(each.order) > 1 and not each.is_indented for each in lines)
    likely = [
        each
        for each, following in zip(lines, [*lines[1:], None], strict=False)
        if not each.is_indented or (may_indent and len(each.order) > 1 and _is_set_apart(each, text))
        if not _NO_TITLE.search(each.title) and _has_a_body(each, following, text)
    ]
    found = _longest_rising(likely)
    return [(each.start, len(each.order), each.title, each.name) for each in found if len(found) >= LEAST_SECTIONS]


def _is_set_apart(line: _Section, text: str) -> bool:
    return text.endswith(("\n\n", "\n\r\n"), 0, line.start) and text.startswith(("\n\n", "\n\r\n"), line.end)


def _has_a_body(line: _Section, following: _Section | None, text: str) -> bool:
    """An item of a list is directly followed by the next, but a heading only by its first subsection."""
    if not following or following.start > line.end + 1 or following.is_indented > line.is_indented:
        return True
    return following.order[:-1] == line.order


def _longest_rising(lines: list[_Section]) -> list[_Section]:
    """Sections are numbered in order, which a stray numbered line is not. Of two equals the later is kept."""
    ends: list[int] = []  # For each length, the index of the line that ends the lowest sequence so long.
    before: list[int | None] = []
    for index, line in enumerate(lines):
        length = bisect_left(ends, line.order, key=lambda each: lines[each].order)
        before.append(ends[length - 1] if length else None)
        ends[length : length + 1] = [index]
    found, last = [], ends[-1] if ends else None
    while last is not None:
        found.append(lines[last])
        last = before[last]
    return found[::-1]
