"""Tables without borders, found by how their phrases line up."""

import re
import statistics
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from searchweave_direct.parsers.pdf.body import body_rows, count_figures, count_words, is_data
from searchweave_direct.parsers.pdf.code import is_monospaced
from searchweave_direct.parsers.pdf.columns import Columns, Row
from searchweave_direct.parsers.pdf.doubts import CONTENTS_ENTRY, is_convincing, tears_lines
from searchweave_direct.parsers.pdf.geometry import Box
from searchweave_direct.parsers.pdf.header import header_lines, header_rows, is_ruled_off
from searchweave_direct.parsers.pdf.tables import Phrase, Table, is_apart, is_figure, phrases_of
from searchweave_direct.parsers.pdf.words import Line, text_of

# In heights of a line.
MAX_ROW_GAP = 2.5
MAX_LINES_BETWEEN_ROWS = 3

_YEARS = re.compile(r"(19|20)\d\d([-–/]\d+)?(\^\d\^)?")
_CODE_SIGN = re.compile(r'[="{};#\[]')


def aligned_tables(lines: list[Line], level_rules: list[Box], upright_rules: list[Box]) -> Iterator[Table]:
    """Each table grows up and down from a seed, which is a line that looks like a row of data."""
    seeds = _seeds(lines, upright_rules)
    if len(seeds) < 2:
        return
    free = sorted((phrase for line in lines for phrase in phrases_of(line, upright_rules)), key=lambda each: each.y)
    rules = level_rules + upright_rules
    while seeds:
        # The row with the most figures shows the most columns.
        seed = max(seeds, key=lambda row: (count_figures(row), len(row)))
        width = _width_around(seed, seeds)
        table, tried = _table(_rows(phrase for phrase in free if phrase.shared_width(width) > 0), seed, rules)
        seeds = [row for row in seeds if row is not seed and not tried.holds(row[0])]
        if table and not tears_lines(table, lines):
            taken = table.words
            seeds = [row for row in seeds if all(phrase.words[0] not in taken for phrase in row)]
            free = [phrase for phrase in free if phrase.words[0] not in taken]
            yield table


def _seeds(lines: list[Line], upright_rules: list[Box]) -> list[Row]:
    gapped = [line for line in lines if _has_gap(line) and not CONTENTS_ENTRY.search(text_of(line[-8:]))]
    # Among other text, columns in a font of one width are code or its output. A typed report has no other font.
    is_typed_report = gapped and sum(map(is_monospaced, lines)) >= 0.9 * len(lines)
    rows = (
        phrases_of(line, upright_rules)
        for line in gapped
        if not is_monospaced(line) or (is_typed_report and not _CODE_SIGN.search(text_of(line))) or _is_numeric(line)
    )
    return list(filter(is_data, rows))


def _has_gap(line: Line) -> bool:
    return any(map(is_apart, line, line[1:]))


def _is_numeric(line: Line) -> bool:
    """Figures have one width in most fonts."""
    return all(word.text.isdigit() for word in line)


def _width_around(seed: Row, seeds: list[Row]) -> Box:
    """A row may lack its first or last cell, so its neighbours help to say how wide the table is."""
    box, reach = Box.around(seed), 10 * seed[0].height
    near = [each for each in map(Box.around, seeds) if abs(each.y - box.y) <= reach and each.shared_width(box) > 0]
    return Box.around([box, *near])


def _rows(phrases: Iterable[Phrase]) -> list[Row]:
    rows: list[Row] = []
    for phrase in phrases:
        if not rows or phrase.y - rows[-1][0].y > 0.4 * min(phrase.height, rows[-1][0].height):
            rows.append([])
        rows[-1].append(phrase)
    return [sorted(row, key=lambda phrase: phrase.left) for row in rows]


def _table(rows: list[Row], seed: Row, rules: list[Box]) -> tuple[Table | None, Box]:
    """The table that grows from this row, if it is one, and the area that was tried."""
    at = next((at for at, row in enumerate(rows) if any(phrase.words[0] is seed[-1].words[0] for phrase in row)), None)
    if at is None or not is_data(rows[at]) or any(left.right > right.left for left, right in pairwise(rows[at])):
        return None, Box.around(seed)
    columns = Columns(rows[at])
    below = _grow(columns, rows[at], rows[at + 1 :])
    above = _grow(columns, rows[at], rows[:at][::-1])
    body = [*reversed(above), rows[at], *below]
    tried = Box.around([phrase for row in body for phrase in row])
    end = at + len(below) + 1
    if end < len(rows) and _ends_label(rows[end], body[-1], columns):
        body.append(rows[end])
    header, body = _header_and_body(rows[: at - len(above)], body, columns, rules)
    if header:
        columns.join_halves([header[-1], *body])
    table = Table(header_rows(header, columns, rules) + body_rows(body, columns, rules))
    return table if is_convincing(table, body, bool(header)) else None, tried


def _grow(columns: Columns, last: Row, rows: list[Row]) -> list[Row]:
    """The next rows that fit the columns, up to the last one with data."""
    accepted: list[Row] = []
    pending: list[Row] = []
    for row in rows:
        if abs(row[0].y - last[0].y) > (MAX_ROW_GAP + 1) * last[0].height or len(pending) > MAX_LINES_BETWEEN_ROWS:
            break
        fitted, last = columns.fit(row), row
        if fitted and is_data(fitted):
            columns.add(fitted)
            accepted += [*pending, fitted]
            pending = []
        elif fitted or (len(row) == 1 and _is_banner(row[0], columns)):
            pending.append(fitted or row)
        else:
            break
    return accepted


def _header_and_body(
    above: list[Row], body: list[Row], columns: Columns, rules: list[Box]
) -> tuple[list[Row], list[Row]]:
    """The header may be among the rows that fit the columns, or above them."""
    while len(body) > 2 and _is_header(body[0], body[1:]):
        above, body = [*above, body[0]], body[1:]
    # Labels between the header and the first figures belong to the body.
    labels = list(takewhile(lambda row: _is_label(row, columns), reversed(above[-MAX_LINES_BETWEEN_ROWS:])))[::-1]
    if header := header_lines(above[: len(above) - len(labels)], (labels + body)[0], columns, rules):
        return header, labels + body
    if len(body) > 2 and (not count_figures(body[0]) or is_ruled_off(body[0], body[1], columns, rules)):
        header = header_lines([*above, body[0]], body[1], columns, rules)
    return header, body[bool(header) :]


def _is_label(row: Row, columns: Columns) -> bool:
    is_placed = columns.nearest(row[0]) == 0 or len(columns.under(row[0])) > 1
    return len(row) == 1 and is_placed and not (row[0].text[0].islower() or row[0].text[0] == "(")


def _is_banner(phrase: Phrase, columns: Columns) -> bool:
    """A title over a group of rows."""
    return phrase.width < 0.7 * Box.around(columns.boxes).width and not phrase.words[-1].text[0].isdigit()


def _is_header(row: Row, rest: list[Row]) -> bool:
    """Whether a row at the top has words, or years, where the others have figures."""
    data = list(filter(is_data, rest)) or rest
    figures, words = (statistics.median(map(count, data)) for count in (count_figures, count_words))
    if len(row) == 1 or (figures and (not count_figures(row) or count_words(row) - words >= figures / 2)):
        return True
    return not _has_amounts(row) and any(map(_has_amounts, rest[:3]))


def _has_amounts(row: Row) -> bool:
    return any(is_figure(phrase.text) and not _YEARS.fullmatch(phrase.text) for phrase in row[1:])


def _ends_label(row: Row, above: Row, columns: Columns) -> bool:
    is_close = row[0].top - above[0].bottom < 0.4 * row[0].height
    return is_close and len(row) == 1 and columns.under(row[0]) == [0] and row[0].text[0].islower()
