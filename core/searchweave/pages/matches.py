"""Finding exact text in a page, whatever its case and its kind of white space."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from searchweave.pages.markdown import HIDDEN

# The page is folded in short pieces, so that a match is quickly traced back. No run of white space spans two.
PIECE_CHARS = 120

_PIECE = re.compile(rf".{{1,{PIECE_CHARS}}}[\s{HIDDEN}]*", re.DOTALL)
_ODD_SPACE = re.compile(r"\s{2,}|[^\S ]")


class Matches:
    def __init__(self, text: str, wanted: str) -> None:
        self._text = text
        self._wanted = " ".join(wanted.casefold().split())
        self._starts, pieces = [], []
        for piece in _PIECE.finditer(text):
            self._starts.append(piece.start())
            pieces.append(_folded(piece[0]))
        self._folded_starts = [0, *accumulate(map(len, pieces))]
        self._folded = "".join(pieces)
        self.count = self._folded.count(self._wanted)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """The start and end of each match, in the page as it is."""
        at = self._folded.find(self._wanted)
        while at >= 0:
            end = at + len(self._wanted)
            yield self._original(at), self._original(end - 1) + 1
            at = self._folded.find(self._wanted, end)

    def _original(self, at: int) -> int:
        """The offset of the character that this folded one came from."""
        index = bisect_right(self._folded_starts, at) - 1
        start, within = self._starts[index], at - self._folded_starts[index]
        ends = range(start + 1, start + PIECE_CHARS + 1)
        return start + bisect_right(ends, within, key=lambda end: len(_folded(self._text[start:end])))


def _folded(text: str) -> str:
    return _ODD_SPACE.sub(" ", text.replace(HIDDEN, "").casefold())
