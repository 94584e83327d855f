"""The columns of a table that has no borders."""

from bisect import bisect
from itertools import groupby
from operator import attrgetter

from searchweave_direct.parsers.pdf.geometry import Box
from searchweave_direct.parsers.pdf.tables import Cell, Phrase, is_figure, phrase_of

# Phrases on one level, from left to right.
Row = list[Phrase]


class Columns:
    """Stretches of the page's width that never touch. They widen as rows are added."""

    def __init__(self, row: Row) -> None:
        self.boxes = [Box.around([phrase]) for phrase in row]

    def __len__(self) -> int:
        return len(self.boxes)

    def under(self, box: Box) -> list[int]:
        return [at for at, column in enumerate(self.boxes) if column.left < box.right and box.left < column.right]

    def nearest(self, box: Box) -> int:
        # Only the columns on either side of the box's middle can be nearest.
        after = bisect(self.boxes, box.x, key=attrgetter("left"))
        return max(range(max(0, after - 1), min(len(self), after + 1)), key=lambda at: self.boxes[at].shared_width(box))

    def parts(self, phrase: Phrase) -> list[Phrase]:
        """The phrase, cut wherever its words pass from one column to the next."""
        if len(self.under(phrase)) < 2 or any(len(self.under(word)) > 1 for word in phrase.words):
            return [phrase]
        return [phrase_of(list(words)) for _, words in groupby(phrase.words, key=self.nearest)]

    def fit(self, row: Row) -> Row | None:
        """The row with each phrase in at most one column, or None if it would join two or put two figures in one."""
        fitted: Row = []
        for phrase in row:
            parts = self.parts(phrase)
            if not all(is_figure(part.text) for part in parts[1:]):
                return None
            fitted += parts
        with_figure = set()
        for phrase in fitted:
            under = self.under(phrase)
            if len(under) > 1:
                return None
            if under and is_figure(phrase.text):
                if under[0] in with_figure:
                    return None
                with_figure.add(under[0])
        return fitted

    def add(self, row: Row) -> None:
        taken = {at for phrase in row for at in self.under(phrase)}
        added = []
        for phrase in row:
            at = self.nearest(phrase)
            # Short labels with different indents need not overlap.
            if self.under(phrase) or (at not in taken and self.boxes[at].shared_width(phrase) > -phrase.height):
                self.boxes[at] = Box.around([self.boxes[at], phrase])
            else:
                added.append(Box.around([phrase]))
        self.boxes = sorted(self.boxes + added, key=lambda box: box.left)

    def join_halves(self, rows: list[Row]) -> None:
        """A title at the left and figures at the right need not overlap. Neighbours that share no row are one."""
        filled = [set(map(self.nearest, row)) for row in rows]
        for at in range(len(self.boxes) - 1, 0, -1):
            if not any(at in row and at - 1 in row for row in filled):
                self.boxes[at - 1 : at + 1] = [Box.around(self.boxes[at - 1 : at + 1])]
                filled = [{at - 1 if each == at else each for each in row} for row in filled]

    def cells(self, row: Row) -> list[Cell]:
        cells: list[Cell] = [[] for _ in self.boxes]
        for phrase in row:
            cells[self.nearest(phrase)] += phrase.words
        return cells
