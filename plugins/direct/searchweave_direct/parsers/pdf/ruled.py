"""Tables whose cells have borders."""

from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, pairwise

from searchweave_direct.parsers.pdf.geometry import Box
from searchweave_direct.parsers.pdf.tables import Cell, Table, is_apart
from searchweave_direct.parsers.pdf.words import Line, Word

# Rules that come this close, in points, meet.
REACH = 3
MAX_RULES = 400


def joined(rules: list[Box]) -> list[Box]:
    """The level rules, with those that continue each other made one."""
    result: list[Box] = []
    for band in _bands([rule for rule in rules if not rule.height]):
        y, start = band[0].top, len(result)
        for rule in sorted(band, key=lambda rule: rule.left):
            if len(result) > start and rule.left < result[-1].right + REACH:
                result[-1].right = max(result[-1].right, rule.right)
            else:
                result.append(Box(rule.left, y, rule.right, y))
    return result


def ruled_tables(lines: list[Line], level: list[Box], upright: list[Box]) -> Iterator[Table]:
    if max(len(level), len(upright)) > MAX_RULES:
        return
    taken: set[Word] = set()
    # A table may stand inside a frame, so the smaller goes first.
    for across, down in sorted(_grids(level, upright), key=lambda grid: Box.around(grid[1]).height):
        table = _table(lines, across, down)
        if table and not table.has_fused_cells and taken.isdisjoint(words := table.words):
            taken |= words
            yield table


def _bands(rules: list[Box]) -> list[list[Box]]:
    bands: list[list[Box]] = []
    for rule in sorted(rules, key=lambda rule: rule.top):
        if not bands or rule.top - bands[-1][0].top > REACH:
            bands.append([])
        bands[-1].append(rule)
    return bands


def _grids(level: list[Box], upright: list[Box]) -> list[tuple[list[Box], list[Box]]]:
    """Each set of rules that meet: the level ones, and the upright ones."""
    grids: list[tuple[set[Box], list[Box]]] = []
    for rule in upright:
        met = {
            other
            for other in level
            if rule.top - REACH < other.top < rule.bottom + REACH
            and other.left - REACH < rule.left < other.right + REACH
        }
        touched = [grid for grid in grids if not met.isdisjoint(grid[0])]
        grids = [grid for grid in grids if met.isdisjoint(grid[0])]
        grids.append(
            (met.union(*(grid[0] for grid in touched)), [rule, *(each for grid in touched for each in grid[1])])
        )
    return [(list(across), down) for across, down in grids if len(across) > 1]


def _table(lines: list[Line], across: list[Box], down: list[Box]) -> Table | None:
    frame = Box.around(across + down)
    xs = _borders([frame.left, frame.right, *(rule.left for rule in down)])
    ys = _borders([frame.top, frame.bottom, *(rule.top for rule in across)])
    if len(xs) < 3 or len(ys) < 3:
        return None
    slots = _slots(xs, ys, across, down)
    for line in lines:
        inside = [word for word in line if frame.holds(word)]
        if inside and _runs_past(line, inside):
            return None
        for word in inside:
            row, column = bisect(ys, word.y, 1, len(ys) - 1) - 1, bisect(xs, word.x, 1, len(xs) - 1) - 1
            cell = slots[row][column]
            slack = word.height / 3
            for x in (word.left + slack, word.right - slack):
                if word.width > 2 * slack and slots[row][bisect(xs, x, 1, len(xs) - 1) - 1] is not cell:
                    return None
            cell.append(word)
    _split_lists(slots, ys)
    rows = _without_spacers([list(column) for column in zip(*_without_spacers(slots), strict=True)])
    table = Table([list(row) for row in zip(*rows, strict=True)])
    filled_rows = sum(len({id(cell) for cell in row if cell}) > 1 for row in table.rows)
    return table if filled_rows > 1 and sum(map(bool, table.cells)) >= 0.3 * len(table.cells) else None


def _borders(places: list[float]) -> list[float]:
    borders: list[float] = []
    for place in sorted(places):
        if not borders or place - borders[-1] > REACH:
            borders.append(place)
    return borders


def _slots(xs: list[float], ys: list[float], across: list[Box], down: list[Box]) -> list[list[Cell]]:
    """The empty cell of each slot. Slots with no rule between them share one."""
    walls = [[rule for rule in down if abs(rule.left - x) <= REACH] for x in xs]
    floors = [[rule for rule in across if abs(rule.top - y) <= REACH] for y in ys]
    slots: list[list[Cell]] = []
    for row, (top, bottom) in enumerate(pairwise(ys)):
        y = (top + bottom) / 2
        cuts = [at for at in range(1, len(xs) - 1) if any(rule.top < y < rule.bottom for rule in walls[at])]
        slots.append([])
        for start, end in pairwise([0, *cuts, len(xs) - 1]):
            is_open = row and not any(
                rule.left < xs[end] - 2 * REACH and rule.right > xs[start] + 2 * REACH for rule in floors[row]
            )
            is_as_wide = (
                is_open and [cell is slots[row - 1][start] for cell in slots[row - 1]].count(True) == end - start
            )
            cell = slots[row - 1][start] if is_as_wide and slots[row - 1][start] is slots[row - 1][end - 1] else []
            slots[row] += [cell] * (end - start)
    return slots


def _split_lists(slots: list[list[Cell]], ys: list[float]) -> None:
    """A cell beside several rows that has a line level with each of them is a column without rules."""
    for column in range(len(slots[0])):
        for _, run in groupby(range(len(slots)), key=lambda row: id(slots[row][column])):
            rows = list(run)
            if len(rows) < 3:
                continue
            cell = slots[rows[0]][column]
            parts = {row: [word for word in cell if ys[row] <= word.y < ys[row + 1]] for row in rows}
            level = [
                row
                for row, part in parts.items()
                if part
                and any(other and other is not cell and abs(other[0].y - part[0].y) < 1.5 for other in slots[row])
            ]
            if len(level) >= max(3, 0.7 * len(rows)):
                for row, part in parts.items():
                    slots[row] = [part if each is cell else each for each in slots[row]]


def _without_spacers(rows: list[list[Cell]]) -> list[list[Cell]]:
    """Drop each row that has no text but what a neighbouring row has too."""
    kept: list[list[Cell]] = []
    for row in rows:
        if kept and all(not cell or cell is above for cell, above in zip(row, kept[-1], strict=True)):
            continue
        if kept and all(not above or cell is above for cell, above in zip(row, kept[-1], strict=True)):
            kept.pop()
        kept.append(row)
    return kept


def _runs_past(line: Line, inside: list[Word]) -> bool:
    return len(inside) < len(line) and any(
        (before in inside) != (word in inside) and not is_apart(before, word) for before, word in pairwise(line)
    )
