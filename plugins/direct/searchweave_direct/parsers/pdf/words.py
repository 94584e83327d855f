"""Characters, gathered into words and lines."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from searchweave_direct.parsers.pdf.characters import HYPHEN, Characters
from searchweave_direct.parsers.pdf.geometry import Box

# A row of dots counts as one word.
_WORD = re.compile(rf"(\s*)(\.(?: \.){{2,}}(?!\S)|[^\s{HYPHEN}]+{HYPHEN}?|{HYPHEN})")
# A word of body text is no higher than this, unless it is turned.
_BODY_HEIGHT = 18


@dataclass(slots=True, eq=False)
class Word(Box):
    """`start` and `end` count the page's characters. `pitch` is the width of its first and last, if that is one."""

    text: str
    start: int
    end: int
    pitch: float
    is_attached: bool = False  # It follows the word before with no space.
    is_slanted: bool = False


Line = list[Word]


def read_lines(characters: Characters) -> list[Line]:
    """The page's lines, in PDFium's order."""
    lines: list[Line] = []
    edges, spelling = characters.edges, characters.spelling
    previous = None
    for found in _WORD.finditer(characters.text):
        start, end = found.span(2)
        if not (text := "".join(spelling[start:end])):
            continue
        left, top, right, bottom = edges(start)
        word = Word(left, top, right, bottom, text, start, end, right - left)
        if end - start > 1:
            last_left, last_top, word.right, last_bottom = edges(end - 1)
            if not -0.05 < word.right - last_left - word.pitch < 0.05:
                word.pitch = 0
            if last_left < left or not -5 < last_bottom - bottom < 5:
                # It runs from right to left, or at a slant.
                word.left, word.right = min(left, last_left), max(right, word.right)
                word.top, word.bottom = min(top, last_top), max(bottom, last_bottom)
        if word.bottom - word.top > _BODY_HEIGHT:
            word.is_slanted = characters.is_slanted(start)
        if previous is None or (("\n" in found[1] or previous.text[-1] == HYPHEN) and not _follows(word, previous)):
            lines.append([word])
        else:
            word.is_attached = not spelling[start - 1].isspace()
            lines[-1].append(word)
        previous = word
    return lines


def _follows(word: Word, previous: Word) -> bool:
    """PDFium also breaks a line where the text is only raised or lowered."""
    return -1 < word.left - previous.right < max(word.height, previous.height) and word.is_level_with(previous)


def text_of(words: Iterable[Word]) -> str:
    text = "".join([word.text if word.is_attached else " " + word.text for word in words])
    return text.lstrip().replace(HYPHEN + " ", HYPHEN).replace("~~ ~~", " ")
