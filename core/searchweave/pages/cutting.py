"""Where a text may be cut, and what a piece of a table or of code needs in order to stand alone."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

_BREAKS = (("\n",), (". ", "? ", "! ", "。", "！", "？"), (" ", "，"))
# A quoted cell of a CSV file is taken to have no more lines than this.
MOST_LINES_IN_A_ROW = 50


class Span(NamedTuple):
    start: int
    end: int


class Frame(NamedTuple):
    """A table, whose `head` is its header, or a block of code, whose `head` and `tail` are its fences."""

    start: int
    end: int
    head: str
    tail: str = ""


def frame_across(frames: Sequence[Frame], offset: int) -> Frame | None:
    """The frame that a cut at this offset would split."""
    index = bisect_right(frames, offset, key=lambda frame: frame.end)
    return frames[index] if index < len(frames) and frames[index].start < offset else None


def head_before(frames: Sequence[Frame], start: int, max_chars: int) -> str:
    """What goes before a piece that starts here, unless it would take most of the room."""
    frame = frame_across(frames, start)
    return frame.head[: start - frame.start] if frame and len(frame.head) <= max_chars * 2 // 3 else ""


def tail_after(frames: Sequence[Frame], end: int, last_character: str) -> str:
    """What goes after a piece that ends here."""
    frame = frame_across(frames, end)
    return ("" if last_character == "\n" else "\n") + frame.tail if frame and frame.tail else ""


def cut(text: str, start: int, frames: Sequence[Frame]) -> int:
    """How much to keep of a text that goes on, and that lies at `start` in its page."""
    if kept := cut_in_frame(text, start, frames):
        return kept
    for marks in _BREAKS:
        if ends := [at + len(mark) for mark in marks if (at := text.rfind(mark, len(text) // 3)) >= 0]:
            return max(ends)
    return len(text)


def cut_in_frame(text: str, start: int, frames: Sequence[Frame]) -> int:
    """The same if the text ends in a table or in code, which are cut only between rows or lines. Otherwise 0."""
    if not (frame := frame_across(frames, start + len(text))):
        return 0
    first, end = max(frame.start - start, 0), text.rfind("\n") + 1
    if start + end <= frame.start + len(frame.head):  # A header or a fence stays with what follows it.
        return first
    if frame.tail:
        return end
    row_end, quotes = end, text.count('"', first, end)
    for _ in range(MOST_LINES_IN_A_ROW):
        if quotes % 2 == 0:
            return row_end if start + row_end > max(start, frame.start + len(frame.head)) else end
        earlier = max(text.rfind("\n", first, row_end - 1) + 1, first)
        row_end, quotes = earlier, quotes - text.count('"', earlier, row_end)
    return end
