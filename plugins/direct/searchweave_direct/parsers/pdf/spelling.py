"""Mending text whose characters, taken one by one, do not spell what a person reads."""

import re
import unicodedata
from itertools import groupby

from searchweave_direct.parsers.pdf.characters import HYPHEN, Characters

_BROKEN_WORD = re.compile(rf"\b(\w+){HYPHEN}(\w+)")
# Endings that are no words of their own, so a hyphen before one only broke the line.
_ENDING = re.compile(
    r"[b-df-hj-np-tv-z]?(ings?|[st]ions?|tional|ments?|ous|ity|ities|ally|ness|tures?|ences?|ances?)|[td]ed|ly|ers?"
)
_FIGURES = re.compile(r"[-−+]?\d+")
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u06ff]{2,}")
_COMBINING = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", strict=True)
)
_ACCENT = re.compile(f"[{''.join(_COMBINING)}]")


def mend_spelling(characters: Characters) -> None:
    _mark_scripts(characters)
    _order_ligatures(characters)
    _join_accents(characters)


def mend_hyphens(texts: list[str]) -> list[str]:
    """Join each word that a line broke. In doubt the hyphen stays, since a reader can remove one but not restore it."""
    words = set(re.findall(rf"[\w{HYPHEN}]+(?:-\w+)*", " ".join(set(" ".join(texts).lower().split()))))

    def mended(broken: re.Match[str]) -> str:
        head, tail = broken.groups()
        is_spelt_whole = (head + tail).lower() in words
        is_compound = f"{head}-{tail}".lower() in words or len(head) < 2 or not (head + tail).isalpha()
        return head + tail if not is_compound and (is_spelt_whole or _ENDING.fullmatch(tail)) else f"{head}-{tail}"

    return [_BROKEN_WORD.sub(mended, text).replace(HYPHEN, "-") if HYPHEN in text else text for text in texts]


def _mark_scripts(characters: Characters) -> None:
    """Mark exponents and indices, so that 10 to the power of 2 does not read as 102."""
    text, spelling = characters.text, characters.spelling
    for figures in _FIGURES.finditer(text, 1):
        first, end = figures.span()
        # PDFium may put a space or a line break before a raised figure.
        before = first - 1 - (2 if text.endswith("\r\n", 0, first) else text[first - 1] == " ")
        if before < 0 or text[before].isspace():
            before = first
        last_height = characters.box(end - 1).height
        size = characters.box(before).height
        if not 0 < last_height < 0.9 * size:
            continue
        start = next(index for index in range(first, end) if characters.box(index).height < 0.9 * size)
        before = start - 1 if start > first else before
        (left, baseline), (right, level) = characters.origin(before), characters.origin(start)
        if 0.1 * size < abs(level - baseline) < 0.7 * size and 0 < right - left < 1.2 * size:
            sign = "^" if level < baseline else "~"
            spelling[before + 1 : start] = [""] * (start - before - 1)
            spelling[start] = sign + spelling[start]
            spelling[end - 1] += sign


def _order_ligatures(characters: Characters) -> None:
    """PDFium reverses right-to-left text letter by letter, and with it the letters that share one glyph."""
    for word in _RIGHT_TO_LEFT.finditer(characters.text):
        for _, glyph in groupby(range(*word.span()), key=characters.origin):
            start, *others = glyph
            letters = slice(start, start + 1 + len(others))
            if characters.text[letters].isalpha():
                characters.spelling[letters] = reversed(characters.spelling[letters])


def _join_accents(characters: Characters) -> None:
    """TeX draws an accent as a character of its own, over or under its letter."""
    text, spelling = characters.text, characters.spelling
    for accent in _ACCENT.finditer(text):
        index = accent.start()
        x = characters.box(index).x
        for letter in (index + 1, index - 1):
            if 0 <= letter < len(text) and text[letter].isalpha():
                box = characters.box(letter)
                if box.left < x < box.right:
                    base = spelling[letter].replace("ı", "i")
                    spelling[letter], spelling[index] = unicodedata.normalize("NFC", base + _COMBINING[accent[0]]), ""
                    break
