"""Tables, rewritten as plain grids of `<tr>` and `<td>`, or as runs of blocks where a grid would not do."""

import re
from itertools import chain

from searchweave_direct.parsers.html.tree import BLOCKS, Element, text_of

# A longer cell is not repeated across its span, and without a header it suggests that the table is for layout.
LONG_CELL_CHARS = 600
# Spans and ragged rows may multiply the cells by this much.
MAX_GROWTH = 20
MAX_COLSPAN = 1000
# The attribute that marks the box which was a table of data.
DATA = "data-was-table"

_PARTS = ("thead", "tbody", "tfoot", "tr", "td", "th")
_SPAN = re.compile(r"\s*\+?(\d{1,6})")

Grid = list[list[Element]]  # None stands for a slot that no cell covers.


def plain_tables(page: Element) -> None:
    # A Markdown cell is one line, so it cannot hold these.
    too_rich = set()
    for inner in page.iter("pre", "table", "h1", "h2"):
        too_rich.add(next(inner.iterancestors("table"), None))
    parts: dict[Element, list[Element]] = {table: [] for table in page.iter("table")}
    for part in list(page.iter(*_PARTS)):
        if (table := next(part.iterancestors("table"), None)) is None:
            part.tag = "div"
        else:
            parts[table].append(part)
    for table, own_parts in parts.items():
        groups = _row_groups(own_parts)
        grid = _grid(groups)
        is_data = table.get("role") not in ("presentation", "none") and _holds_data(grid)
        if is_data and table not in too_rich:
            _rebuild(table, own_parts, grid)
            continue
        is_labelled = is_data and _label_cells(grid)
        for part in [table, *own_parts]:
            part.tag = "div"
        if is_data:
            table.set(DATA, "")
        if is_data and not is_labelled:
            _join_cells(groups)


def _row_groups(parts: list[Element]) -> list[list[list[Element]]]:
    """The cells of each row of each group, in the order shown: the head first and the foot last."""
    groups: dict[Element, dict[Element, list[Element]]] = {}
    for part in parts:
        if part.tag in ("tr", "td", "th"):
            row = part if part.tag == "tr" else next(part.iterancestors("tr", "table"))
            cells = groups.setdefault(next(part.iterancestors("thead", "tbody", "tfoot", "table")), {})
            cells.setdefault(row, []).extend([] if part is row else [part])
    order = {"thead": -1, "tfoot": 1}
    return [list(groups[group].values()) for group in sorted(groups, key=lambda group: order.get(group.tag, 0))]


def _grid(groups: list[list[list[Element]]]) -> Grid:
    """The cell that covers each slot. Empty if that would be out of all proportion to the table."""
    room = MAX_GROWTH * sum(len(cells) for rows in groups for cells in rows) + MAX_COLSPAN
    grid: Grid = []
    for rows in groups:
        slots: list[dict[int, Element]] = [{} for _ in rows]
        for top, cells in enumerate(rows):
            left = 0
            for cell in cells:
                while left in slots[top]:
                    left += 1
                width = min(_span(cell, "colspan") or 1, MAX_COLSPAN)
                covered = slots[top : top + (_span(cell, "rowspan") or len(rows))]
                if (room := room - width * len(covered)) < 0:
                    return []
                for row in covered:
                    row.update(dict.fromkeys(range(left, left + width), cell))
        grid += [[row.get(column) for column in range(max(row) + 1)] for row in slots if row]
    width = max(map(len, grid), default=0)
    if width * len(grid) > room + sum(map(len, grid)):
        return []
    # A column in which no cell starts has no width.
    starts = {
        at for row in grid for at, cell in enumerate(row) if cell is not None and (not at or cell is not row[at - 1])
    }
    return [[row[at] if at < len(row) else None for at in sorted(starts)] for row in grid]


def _span(cell: Element, name: str) -> int:
    stated = _SPAN.match(cell.get(name, ""))
    return int(stated[1]) if stated else 1


def _holds_data(grid: Grid) -> bool:
    cells = {cell for row in grid for cell in row if cell is not None}
    if not grid or len(grid[0]) < 2:
        return False
    return any(cell.tag == "th" for cell in cells) or not any(_is_laid_out(cell) for cell in cells)


def _is_laid_out(cell: Element) -> bool:
    return len(cell) > 2 and len(text_of(cell)) > LONG_CELL_CHARS


def _rebuild(table: Element, parts: list[Element], grid: Grid) -> None:
    """A spanning cell's text is repeated, so that each row can be read alone."""
    body = table.makeelement("table")
    repeats: dict[Element, str] = {}
    for cells in grid:
        row = body.makeelement("tr")
        body.append(row)
        is_banner = cells[0] is cells[-1]
        for cell in cells:
            slot = row.makeelement("td")
            row.append(slot)
            if cell in repeats:
                slot.text = "" if is_banner else repeats[cell]
            elif cell is not None:
                # Anchors on the row and its group lead to the row's first cell.
                for holder in reversed([each for each in cell.iterancestors(*_PARTS[:4]) if each.get("id")]):
                    slot.append(slot.makeelement("span", id=holder.attrib.pop("id")))
                row.set("class", row.get("class") or cell.getparent().get("class", ""))
                text = text_of(cell) if "rowspan" in cell.attrib or "colspan" in cell.attrib else ""
                repeats[cell] = text if len(text) < LONG_CELL_CHARS else ""
                cell.tail = None
                slot.append(cell)
    for part in parts:
        part.tag = "span"
    # What is left, the caption and any stray text, comes before the rows.
    table.tag = "div"
    table.set(DATA, "")
    table.append(body)


def _join_cells(groups: list[list[list[Element]]]) -> None:
    """Make one line of each row whose cells hold no blocks."""
    for cells in chain.from_iterable(groups):
        if all(next(cell.iterdescendants(*BLOCKS), None) is None for cell in cells):
            for cell in cells:
                cell.tag, cell.tail = "span", " "


def _label_cells(grid: Grid) -> bool:
    """Name each cell's column, which will no longer be plain from its place. False if the table has no header."""
    if any(cell is not None and cell.tag != "th" and text_of(cell) for cell in grid[0]):
        return False
    labels = ["" if cell is None else text_of(cell)[:LONG_CELL_CHARS].rstrip(":") for cell in grid[0]]
    labelled = {None, *grid[0]}
    for row in grid[1:]:
        for label, cell in zip(labels, row, strict=True):
            if cell not in labelled and label and row[0] is not row[-1] and text_of(cell):
                cell.text = f"{label}: {cell.text or ''}"
            labelled.add(cell)
    return True
