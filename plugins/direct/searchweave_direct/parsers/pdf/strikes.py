"""Struck-out text, marked as `~~old~~` so that it does not read as valid."""

from bisect import bisect_left, bisect_right
from itertools import groupby

from searchweave_direct.parsers.pdf.characters import HYPHEN, Characters
from searchweave_direct.parsers.pdf.geometry import Box
from searchweave_direct.parsers.pdf.words import Line


def mark_strikes(characters: Characters, lines: list[Line], bars: list[Box]) -> list[Box]:
    """Returns the bars that strike nothing out."""
    words = sorted((word for line in lines for word in line), key=lambda word: word.top + word.bottom) if bars else []
    middles = [word.y for word in words]
    struck: set[int] = set()
    others = []
    for bar in bars:
        near = words[bisect_left(middles, bar.top - 6) : bisect_right(middles, bar.top + 6)]
        crossed = [
            index
            for word in near
            if word.left < bar.right and bar.left < word.right and abs(word.y - bar.top) < 0.25 * word.height
            for index in range(word.start, word.end)
            if _crosses(bar, characters, index)
        ]
        # A chart's grid line may cross a label too, but it runs on far past it.
        if crossed and _fits(bar, Box.around([characters.box(index) for index in crossed])):
            struck.update(crossed)
        else:
            others.append(bar)
    for word in words if struck else []:
        if not struck.isdisjoint(span := range(word.start, word.end)):
            runs = groupby(span, key=struck.__contains__)
            parts = [(is_struck, "".join(characters.spelling[index] for index in run)) for is_struck, run in runs]
            word.text = "".join(f"~~{part}~~" if is_struck else part for is_struck, part in parts).replace(HYPHEN, "-")
    return others


def _crosses(bar: Box, characters: Characters, index: int) -> bool:
    box = characters.box(index)
    # Below this band a bar underlines, and above it a bar is part of a formula.
    return (
        bar.left < box.x < bar.right
        and 0.12 < (characters.origin(index)[1] - bar.top) / characters.font_size(index) < 0.55
    )


def _fits(bar: Box, text: Box) -> bool:
    return max(text.left - bar.left, bar.right - text.right) < text.height
