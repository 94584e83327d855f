"""Finding exact text in a page as a person reads it: whatever its case, white space, markup and Unicode form."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from searchweave.pages.cutting import Span
from searchweave.pages.markdown import HIDDEN, hide_markup
from searchweave.pages.sources import Source
from searchweave.pages.words import INVISIBLE, normalised

# The page is folded in short pieces, so that a match is quickly traced back.
PIECE_CHARS = 120

# No run of white space spans two pieces, and no letter is parted from its accent.
_PIECE = re.compile(rf".{{1,{PIECE_CHARS}}}[\s{HIDDEN}{INVISIBLE}\u0300-\u036f\u1160-\u11ff\u3099\u309a]*", re.DOTALL)
_ODD_SPACE = re.compile(r"\s{2,}|[^\S ]")
_MAY_BE_MARKUP = re.compile(r"[`*_\[\]\\>/#^~|]")


def matches_in(source: Source, wanted: str) -> "Matches":
    """Markup is searched too when the text is not found without it, or may itself be markup or a link's address."""
    places = source.places
    shown = Matches([(span.start, places.with_prose(hide_markup, span)) for span in source.spans], wanted)
    if not places.is_markdown or (shown.count and not _MAY_BE_MARKUP.search(wanted)):
        return shown
    as_written = Matches([(start, places.text[start:end]) for start, end in source.spans], wanted)
    return as_written if as_written.count > shown.count else shown


class Matches:
    def __init__(self, stretches: list[tuple[int, str]], wanted: str) -> None:
        """Each stretch comes with its offset in the page. No match spans two."""
        self._wanted = _folded(wanted).strip()
        self._pieces: list[tuple[int, str]] = []
        folded = []
        for offset, text in stretches:
            for piece in _PIECE.finditer(text):
                self._pieces.append((offset + piece.start(), piece[0]))
                folded.append(_folded(piece[0]) + HIDDEN * (piece.end() == len(text)))
        self._folded_starts = [0, *accumulate(map(len, folded))]
        self._folded = "".join(folded)
        self.count = self._folded.count(self._wanted) if self._wanted else 0

    def __iter__(self) -> Iterator[Span]:
        """Each match, in the page as it is."""
        end = 0
        for _ in range(self.count):
            at = self._folded.find(self._wanted, end)
            end = at + len(self._wanted)
            yield Span(self._original(at), self._original(end - 1) + 1)

    def _original(self, at: int) -> int:
        """The offset of the character that this folded one came from."""
        index = bisect_right(self._folded_starts, at) - 1
        (start, piece), within = self._pieces[index], at - self._folded_starts[index]
        return start + bisect_right(range(1, len(piece) + 1), within, key=lambda end: len(_folded(piece[:end])))


def _folded(text: str) -> str:
    return _ODD_SPACE.sub(" ", normalised(text.replace(HIDDEN, "")).casefold())
