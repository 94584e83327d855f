"""What both kinds of table share: phrases, cells and Markdown."""

import re
from dataclasses import dataclass
from itertools import pairwise

from searchweave_direct.parsers.pdf.geometry import Box
from searchweave_direct.parsers.pdf.words import Line, Word, text_of

# A gap of this share of the text's height is wider than any space.
COLUMN_GAP = 0.7
# Columns of figures may stand closer.
FIGURE_GAP = 0.35
# A longer cell is written once, not in each slot that it spans.
MAX_REPEATED_CHARS = 80

_FIGURE = re.compile(r"\W{0,3}\d[-–−±$€£\d\s.,:/%()]*(\^\d+\^)?\W{0,3}([a-zA-Z]{1,2}\W{0,2})?")
_LEADER = re.compile(r"(\s?[.…·]){3,}\s*$| \.\.$")
_PREFIXES = ("$", "€", "£", "¥", "•", "\uf0b7")

# A cell that spans is one list in several slots.
Cell = list[Word]


@dataclass(slots=True, eq=False)
class Phrase(Box):
    """Words that follow each other with no wide gap."""

    words: list[Word]
    text: str


@dataclass
class Table:
    rows: list[list[Cell]]

    @property
    def cells(self) -> list[Cell]:
        """Row by row, and each once."""
        return list({id(cell): cell for row in self.rows for cell in row}.values())

    @property
    def words(self) -> set[Word]:
        return {word for row in self.rows for cell in row for word in cell}

    @property
    def has_fused_cells(self) -> bool:
        """Whether rows or columns seem to have run together."""
        return any(map(_has_several_figures, self.cells))

    def markdown(self) -> str:
        written: set[int] = set()
        lines = []
        for row in self.rows:
            texts = []
            for cell in row:
                text = _LEADER.sub("", text_of(cell)).replace("|", r"\|")
                is_banner = cell is row[0] is row[-1]
                texts.append("" if id(cell) in written and (is_banner or len(text) > MAX_REPEATED_CHARS) else text)
                written.add(id(cell))
            lines.append(f"| {' | '.join(texts)} |")
        lines.insert(1, "|" + " --- |" * len(self.rows[0]))
        return "\n".join(lines)


def is_figure(text: str) -> bool:
    return len(text) < 30 and bool(_FIGURE.fullmatch(text))


def is_apart(before: Word, word: Word) -> bool:
    gap = word.left - before.right if word.left > before.left else before.left - word.right
    height = word.bottom - word.top
    if gap <= FIGURE_GAP * height:
        return False
    # A bracket after a figure holds its footnote or its share.
    return gap > COLUMN_GAP * height or (is_figure(before.text) and is_figure(word.text) and word.text[0] != "(")


def _has_several_figures(cell: Cell) -> bool:
    """Figures that stand far from the words before them, or above each other, are cells of their own."""
    runs = [cell[:1]]
    for before, word in pairwise(cell):
        if not word.is_level_with(before):
            runs.append([])
        elif word.left - before.right > COLUMN_GAP * word.height and is_figure(word.text):
            if is_figure(before.text):
                return True
            runs.append([])
        runs[-1].append(word)
    texts = [text_of(run) for run in runs] if len(runs) > 1 else []
    figures = sum(is_figure(text) and text[0] not in "([" for text in texts)
    return figures > 1 and 3 * figures > len(texts)


def phrase_of(words: list[Word]) -> Phrase:
    box = Box.around(words)
    return Phrase(box.left, words[0].top, box.right, words[0].bottom, words, text_of(words))


def phrases_of(line: Line, upright_rules: list[Box]) -> list[Phrase]:
    walls = [rule.left for rule in upright_rules if rule.top < line[0].y < rule.bottom]
    runs = [[line[0]]]
    for before, word in pairwise(line):
        is_walled = walls and any(before.right - 1 < x < word.left + 1 for x in walls)
        # A currency's sign may stand at the left of its column, and a bullet far from its item.
        if (is_walled or is_apart(before, word)) and not (len(runs[-1]) == 1 and before.text in _PREFIXES):
            runs.append([])
        runs[-1].append(word)
    return list(map(phrase_of, runs))
