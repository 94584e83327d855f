"""The header of a table that has no borders: its lines, and the columns that each title stands over."""

from bisect import bisect
from dataclasses import dataclass
from itertools import pairwise

from searchweave_direct.parsers.pdf.columns import Columns, Row
from searchweave_direct.parsers.pdf.geometry import Box
from searchweave_direct.parsers.pdf.tables import Cell, Phrase

MAX_HEADER_LINES = 10
# In heights of a line.
MAX_GAP = 1.7
MAX_LEADING = 0.35


@dataclass
class _Title:
    words: Cell
    columns: range
    level: int


def header_lines(above: list[Row], first: Row, columns: Columns, rules: list[Box]) -> list[Row]:
    """Those of the rows above a table's first row that are its header, from the top down."""
    frame = Box.around(columns.boxes)
    lines: list[Row] = []
    below = first
    for row in reversed(above[-MAX_HEADER_LINES:]):
        box = Box.around(row)
        has_rule = is_ruled_off(row, below, columns, rules)
        if below[0].top - box.bottom > (MAX_GAP + has_rule) * row[0].height or (has_rule and _has_titles(lines)):
            break
        # Two spaced lines that both have a label are rows of their own.
        is_spaced = below[0].top - box.bottom > MAX_LEADING * row[0].height
        if lines and is_spaced and columns.nearest(row[0]) == columns.nearest(below[0]) == 0:
            break
        if not lines:
            row = [part for phrase in row for part in _titles_in(phrase, row, columns)]
        if any(_is_prose(phrase, columns, frame) for phrase in row):
            break
        lines.insert(0, row)
        below = row
    # What stands alone at the top, over the labels or over the whole table, is a caption.
    while lines and len(lines[0]) == 1 and _is_caption(lines, columns, frame, rules):
        del lines[0]
    return lines if _has_titles(lines) else []


def header_rows(lines: list[Row], columns: Columns, rules: list[Box]) -> list[list[Cell]]:
    """A row for each level of titles. Lines over the same columns are one title."""
    titles: list[_Title] = []
    for line in lines:
        spans = [_own_span(phrase, columns) for phrase in line] if line is lines[-1] else _spans(line, columns, rules)
        for phrase, span in zip(line, spans, strict=True):
            over = [title for title in titles if title.columns.start < span.stop and span.start < title.columns.stop]
            if over and (over[-1].columns == span or over[-1].words[-1].is_level_with(phrase)):
                over[-1].words += phrase.words
            else:
                titles.append(_Title(list(phrase.words), span, max((title.level + 1 for title in over), default=0)))
    depth = max((title.level + 1 for title in titles), default=0)
    rows: list[list[Cell]] = [[[] for _ in columns.boxes] for _ in range(depth)]
    for title in titles:
        for row in rows[title.level :]:
            row[title.columns.start : title.columns.stop] = [title.words] * len(title.columns)
    return rows


def is_ruled_off(above: Row, below: Row, columns: Columns, rules: list[Box]) -> bool:
    frame = Box.around(columns.boxes)
    return any(above[0].y < rule.top < below[0].y and rule.shared_width(frame) > 0.95 * frame.width for rule in rules)


def _has_titles(lines: list[Row]) -> bool:
    return any(len(line) > 1 for line in lines)


def _titles_in(phrase: Phrase, row: Row, columns: Columns) -> list[Phrase]:
    """Titles of narrow columns may stand as close as words do."""
    parts = columns.parts(phrase)
    are_spaced = all(right.left - left.right > 0.35 * phrase.height for left, right in pairwise(parts))
    return parts if are_spaced or len(row) > len(columns) / 2 else [phrase]


def _is_prose(phrase: Phrase, columns: Columns, frame: Box) -> bool:
    under = columns.under(phrase)
    return (
        len(under) > 1 and under[0] == 0
    ) or not frame.left - 3 * phrase.height < phrase.x < frame.right + phrase.height


def _is_caption(lines: list[Row], columns: Columns, frame: Box, rules: list[Box]) -> bool:
    phrase = lines[0][0]
    is_framed = any(
        0 < phrase.y - rule.top < 2 * phrase.height and rule.shared_width(frame) > 0.95 * frame.width for rule in rules
    )
    is_close = len(lines) > 1 and lines[1][0].top - phrase.bottom < 0.3 * phrase.height
    return (
        not is_framed
        and not _underline(phrase, lines[0], columns, rules)
        and not (is_close and columns.nearest(phrase))
    )


def _own_span(phrase: Phrase, columns: Columns) -> range:
    under = columns.under(phrase) or [columns.nearest(phrase)]
    return range(under[0], under[-1] + 1)


def _underline(phrase: Phrase, line: Row, columns: Columns, rules: list[Box]) -> range | None:
    """The columns of a rule that runs under this title and no other."""
    for rule in rules:
        if 0 < rule.top - phrase.y < 1.5 * phrase.height and [
            other for other in line if rule.left < other.x < rule.right
        ] == [phrase]:
            under = [at for at, column in enumerate(columns.boxes) if rule.left < column.x < rule.right]
            if len(under) > 1 and under[0]:
                return range(under[0], under[-1] + 1)
    return None


def _walled_spans(line: Row, columns: Columns, rules: list[Box]) -> list[range] | None:
    """The columns between the upright rules on either side of each title, if such rules part all the titles."""
    walls = sorted(rule.left for rule in rules if rule.top < line[0].y < rule.bottom)
    rooms = [bisect(walls, phrase.x) for phrase in line]
    places = [bisect(walls, column.x) for column in columns.boxes]
    if not walls or len(set(rooms)) < len(line) or not set(rooms) <= set(places) or places.count(0) > 1:
        return None
    return [range(places.index(room), places.index(room) + places.count(room)) for room in rooms]


def _spans(line: Row, columns: Columns, rules: list[Box]) -> list[range]:
    """A title over one column may only be the first line of that column's, unless such titles share out all of them."""
    if walled := _walled_spans(line, columns, rules):
        return walled
    centred = [_centred_span(phrase, line, columns) for phrase in line]
    wide = [span for span in centred if len(span) > 1]
    are_groups = len(wide) > 1 and sum(map(len, wide)) >= 0.7 * (len(columns) - 1)
    return [
        _underline(phrase, line, columns, rules)
        or (span if are_groups or len(columns.under(phrase)) != 1 else _own_span(phrase, columns))
        for phrase, span in zip(line, centred, strict=True)
    ]


def _centred_span(phrase: Phrase, line: Row, columns: Columns) -> range:
    """The most columns that a title is centred over, of those that no other title is nearer to."""
    boxes, own = columns.boxes, _own_span(phrase, columns)
    free = [at for at in range(1, len(boxes)) if max(line, key=boxes[at].shared_width) is phrase]
    spans = [range(start, end + 1) for start in free for end in free if start <= own.start and end >= own[-1]]
    centred = [
        span
        for span in spans
        if abs((boxes[span[0]].left + boxes[span[-1]].right) / 2 - phrase.x) < 1.5 * phrase.height
    ]
    return max(centred, key=len, default=own)
