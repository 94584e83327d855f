"""The body of a table that has no borders: which lines are rows, and which only go on with the row above."""

import re

from searchweave_direct.parsers.pdf.characters import HYPHEN
from searchweave_direct.parsers.pdf.columns import Columns, Row
from searchweave_direct.parsers.pdf.geometry import Box
from searchweave_direct.parsers.pdf.tables import Cell, is_figure
from searchweave_direct.parsers.pdf.words import text_of

MAX_SHORT_WORDS = 4

_WORD = re.compile(r"[^\W\d]{3}|[^\W\d]{2}\.")


def is_data(row: Row) -> bool:
    """Whether what follows the label is mostly figures and signs, or the row has three or more short cells."""
    values = row[1:]
    figures = sum(is_figure(phrase.text) or len(phrase.text) < 3 for phrase in values)
    are_short = sum(len(phrase.words) <= MAX_SHORT_WORDS for phrase in row) >= max(3, len(row) - 1)
    return bool(values) and (2 * figures >= len(values) or are_short)


def count_figures(row: Row) -> int:
    """A label does not count, even if it is a figure."""
    return sum(is_figure(phrase.text) for phrase in row[1:])


def count_words(row: Row) -> int:
    """The cells after the label that hold words. A sign such as a dash or `NA` only stands in for a figure."""
    return sum(bool(_WORD.search(phrase.text)) for phrase in row[1:])


def body_rows(body: list[Row], columns: Columns, rules: list[Box]) -> list[list[Cell]]:
    """The cells of each row, with wrapped lines joined."""
    rows: list[list[Cell]] = []
    for above, line in zip([None, *body], body, strict=False):
        cells = columns.cells(line)
        if len(line) == 1 and len(columns.under(line[0])) > 1:
            rows.append([line[0].words] * len(columns))
        elif above and _are_close(above, line, rules) and _is_wrapped(rows[-1], cells, above, line, columns):
            for cell, more in zip(rows[-1], cells, strict=True):
                cell += more
        else:
            rows.append(cells)
    return rows


def _are_close(above: Row, line: Row, rules: list[Box]) -> bool:
    upper, lower = above[0], line[0]
    is_ruled = any(upper.y < rule.top < lower.y and rule.shared_width(lower) > 0 for rule in rules)
    return lower.top - upper.bottom <= 0.4 * lower.height and not is_ruled


def _is_wrapped(upper: list[Cell], lower: list[Cell], above: Row, line: Row, columns: Columns) -> bool:
    """Whether the cells of a line go on with those of the row above."""
    if upper[0] is upper[-1] or (upper[0] and lower[0] and is_data(above) and is_data(line)):
        return False
    shared = [at for at in range(len(columns)) if upper[at] and lower[at]]
    if not shared:
        # Figures that are centred beside a label of two lines overlap both.
        return above[0].bottom >= line[0].top + 0.2 * line[0].height
    if any(at and is_figure(text_of(upper[at])) for at in shared):
        return False
    for at in shared:
        # A label that starts at the margin may as well be the title of the next rows.
        may_be_new = is_data(line) or (at == 0 and lower[0][0].left <= upper[0][0].left + 1)
        is_full = len(upper[at]) > 1 and upper[at][-1].right + lower[at][0].width > columns.boxes[at].right
        if upper[at][-1].text.endswith(":") or not (_reads_on(upper[at], lower[at]) or (is_full and not may_be_new)):
            return False
    return True


def _reads_on(upper: Cell, lower: Cell) -> bool:
    start = lower[0].text[0]
    is_mid_sentence = start.islower() and not upper[0].text[0].islower()
    return upper[-1].text[-1] in f",-/&{HYPHEN}" or start == "(" or is_mid_sentence
