"""Code: lines in a font of one width, written with the spaces that their places show."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from searchweave_direct.parsers.pdf.characters import HYPHEN
from searchweave_direct.parsers.pdf.words import Line, Word

# Figures have one width in most fonts, and so do a few letters.
MIN_DISTINCT_LETTERS = 4
MAX_BLANK_LINES = 2
_COMMENT_SIGNS = ("#", "##", "//", "/*", "%", "--", ";")


def find_code(lines: list[Line]) -> Iterator[list[Line]]:
    """Each run of two or more lines of code."""
    run: list[Line] = []
    for line in lines:
        if run and _continues(run, line):
            run.append(line)
            continue
        if _is_code(run):
            yield run
        run = [line] if _starts(line) else []
    if _is_code(run):
        yield run


def fenced(lines: list[Line]) -> str:
    pitch = _first_word(lines[0]).pitch
    margin = min(line[0].left for line in lines)
    steps = [below[0].bottom - above[0].bottom for above, below in pairwise(lines)]
    leading = min(*steps, 1.5 * lines[0][0].height)
    code = _spaced(lines[0], margin, pitch)
    for line, step in zip(lines[1:], steps, strict=True):
        code += "\n" * (1 + (step > 1.6 * leading)) + _spaced(line, margin, pitch)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return f"{fence}\n{code.replace(HYPHEN, '-')}\n{fence}"


def is_monospaced(line: Line) -> bool:
    """Whether most of the line has the pitch of its first word."""
    pitch = _first_word(line).pitch
    typed = sum(len(word.text) for word in line if _has_pitch(word, pitch))
    return 2 * typed > sum(len(word.text) for word in line)


def _first_word(line: Line) -> Word:
    """A listing's line numbers are often in another font."""
    return line[len(line) > 1 and line[0].text.isdigit()]


def _has_pitch(word: Word, pitch: float) -> bool:
    # A figure has one width in most fonts, so only its points and commas, and only slightly, show that it is not typed.
    slack = 0.02 if word.text[0].isdigit() else 0.2
    return abs(word.pitch - pitch) < 0.05 and abs(word.width / (word.end - word.start) - pitch) < slack * pitch


def _starts(line: Line) -> bool:
    first = _first_word(line)
    # Chinese and Japanese characters all have one width too, but they are square.
    return 0 < first.pitch < 0.85 * first.height and _is_typed(line, first.pitch)


def _is_typed(line: Line, pitch: float) -> bool:
    """Whether the line is in this pitch up to its comment, which may be in any font."""
    words = line[line.index(_first_word(line)) :]
    code = list(takewhile(lambda word: _has_pitch(word, pitch), words))
    return bool(code) and (any(word.text in _COMMENT_SIGNS for word in code) or is_monospaced(line))


def _continues(run: list[Line], line: Line) -> bool:
    above, first = run[-1][0], line[0]
    is_next = 0.5 * above.height < first.bottom - above.bottom < 1.4 * (MAX_BLANK_LINES + 1) * above.height
    return is_next and _is_typed(line, _first_word(run[0]).pitch)


def _is_code(run: list[Line]) -> bool:
    letters = {letter for line in run for word in line for letter in word.text if letter.isalpha()}
    return len(run) > 1 and len(letters) >= MIN_DISTINCT_LETTERS


def _spaced(line: Line, margin: float, pitch: float) -> str:
    text = " " * round((line[0].left - margin) / pitch) + line[0].text
    for before, word in pairwise(line):
        text += " " * max(not word.is_attached, round((word.left - before.right) / pitch)) + word.text
    return text
