"""Reasons to leave words that line up as plain text. A wrong table misleads more than none."""

import re
from itertools import pairwise

from searchweave_direct.parsers.pdf.body import count_figures, count_words, is_data
from searchweave_direct.parsers.pdf.columns import Row
from searchweave_direct.parsers.pdf.tables import Table
from searchweave_direct.parsers.pdf.words import Line

MIN_ROWS = 3
CONTENTS_ENTRY = re.compile(r"\. ?\. ?\.\s*(\d+, )*\d+$")

_LONE_LETTER = re.compile(r"(?<!\S)[^\W\d] ")


def is_convincing(table: Table, body: list[Row], has_header: bool) -> bool:
    data = list(filter(is_data, body))
    slots = [cell for row in table.rows for cell in row]
    if len(data) + has_header < MIN_ROWS or len(data) < 0.4 * len(body) or sum(map(bool, slots)) < 0.4 * len(slots):
        return False
    if table.has_fused_cells or _is_contents(body) or _is_formula(body):
        return False
    figures = sum(map(count_figures, data))
    # Cells of words may wrap, so only the order in which they were written shows where a row ends.
    words, has_stray_lines = sum(map(count_words, body)), len(data) < 0.9 * len(body)
    if (words >= figures or (has_stray_lines and 3 * words > figures)) and not _keeps_order(table):
        return False
    if not figures:
        return len(table.rows[0]) > 2 and all(table.rows[0][1:])
    # The two axes of a chart have one figure a line, and no header.
    return has_header or figures > 1.2 * len(data)


def tears_lines(table: Table, lines: list[Line]) -> bool:
    """Whether most rows would be parted from the rest of their line, as when a column was missed."""
    words = table.words
    touched = [line for line in lines if not words.isdisjoint(line)]
    return 2 * sum(not words.issuperset(line) for line in touched) > len(touched)


def _is_contents(body: list[Row]) -> bool:
    return 3 * sum(bool(CONTENTS_ENTRY.search(" ".join(phrase.text for phrase in row))) for row in body) > len(body)


def _is_formula(body: list[Row]) -> bool:
    """Formulas have many lone letters, and so have listings whose letters are spread out."""
    return sum(len(_LONE_LETTER.findall(phrase.text)) for row in body for phrase in row) > 2 * len(body)


def _keeps_order(table: Table) -> bool:
    return all(before.start < word.start for before, word in pairwise(word for cell in table.cells for word in cell))
