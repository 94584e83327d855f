"""Markdown, written from left to right, with the offset of each anchor.

Breaks, spaces, bullets and opening marks wait until some text follows them, so empty elements leave no trace.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

MAX_NESTING = 20
# Text that would open a heading, list, quotation, fence, rule or raw HTML block at the start of a line.
_BLOCK_SYNTAX = re.compile(r"(?=(#{1,6}|[-+*])( |$)|>|```|~~~|[-=]+$|<([!?]|pre|script|style|textarea))|\d+(?=[.)] )")


@dataclass
class _Container:
    """What stands before the first line of a list item or quotation, and before each later one."""

    first: str
    later: str
    started: bool = False


@dataclass
class _Mark:
    opening: str
    closing: str
    is_open: bool = False
    # A link around several blocks is written only on the first.
    repeats: bool = True


class Writer:
    def __init__(self) -> None:
        self.anchors: dict[str, int] = {}
        # Whether the lines now being written are outside the page's content.
        self.is_outside = False
        # Whether emphasis and links are written as their bare text.
        self.is_plain = False
        self._outside_edges: list[int] = []
        self._parts: list[str] = []
        self._length = 0
        self._line_start = 0
        self._containers: list[_Container] = []
        self._marks: list[_Mark] = []
        self._last_closed: tuple[str, int] | None = None
        self._waiting_anchors: list[str] = []
        self._newlines = 0
        self._gap = ""
        self._in_title = False
        self.is_one_line = False
        self._in_cell = False

    def result(self) -> str:
        return "".join(self._parts)

    def outside(self) -> list[tuple[int, int]]:
        """The start and end of each run of lines that were written while `is_outside` was set."""
        edges = [*self._outside_edges, self._length]
        return list(zip(edges[::2], edges[1::2], strict=False))

    def anchor(self, name: str) -> None:
        if self._in_title and not self._at_line_start():
            self.anchors.setdefault(name, self._line_start)
        else:
            self._waiting_anchors.append(name)

    def text(self, text: str) -> None:
        """Write running text, with its white space collapsed."""
        if text[0].isspace():
            self.space()
        if words := " ".join(text.split()):
            if self._in_cell:
                words = words.replace("|", "\\|")
            elif (
                self._at_line_start()
                and not (self._marks or self.is_one_line)
                and (syntax := _BLOCK_SYNTAX.match(words))
            ):
                words = f"{syntax[0]}\\{words[syntax.end() :]}"
            self.write(words)
            if text[-1].isspace():
                self.space()

    def write(self, text: str, *, is_syntax: bool = False) -> None:
        """Write part of a line as it is. Anchors pass over syntax, and wait for real text."""
        if self._at_line_start():
            self._start_line()
        elif self._gap:
            self._append(self._gap)
        self._gap = ""
        if not is_syntax:
            self._open_marks()
            for name in self._waiting_anchors:
                self.anchors.setdefault(name, self._line_start if self._in_title else self._length)
            self._waiting_anchors.clear()
        self._append(text)

    def space(self) -> None:
        self._gap = self._gap or " "

    def new_block(self, *, tight: bool = False) -> None:
        if self.is_one_line:
            self.space()
        elif not self._containers or self._containers[-1].started:
            self._newlines = 1 if tight else 2

    def line_break(self) -> None:
        if self._in_cell:
            self._gap = "<br>" if self._parts[-1:] != ["|"] else " "
        elif self.is_one_line:
            self.space()
        else:
            self._newlines = min(self._newlines + 1, 2)

    def new_lines(self, count: int) -> None:
        self._newlines = count

    @contextmanager
    def container(self, first: str, later: str) -> Iterator[None]:
        self._containers.append(_Container(first, later if len(self._containers) < MAX_NESTING else ""))
        yield
        self._containers.pop()

    @contextmanager
    def item(self, marker: str, indent: str) -> Iterator[None]:
        """A list item. No blank line parts it from the next."""
        length, self._newlines = self._length, self._newlines or 1
        with self.container(marker, indent):
            yield
        if self._length > length:
            self._newlines = 1

    @contextmanager
    def unmarked(self) -> Iterator[None]:
        """Suspend the marks, which cannot go around a fence."""
        self._close_marks()
        marks, self._marks = self._marks, []
        yield
        self._marks = marks

    @contextmanager
    def mark(self, opening: str, closing: str, *, repeats: bool = True) -> Iterator[None]:
        if len(self._marks) > MAX_NESTING or any(mark.opening == opening != "^" for mark in self._marks):
            yield
            return
        mark = _Mark(opening, closing, repeats=repeats)
        self._marks.append(mark)
        yield
        self._marks.pop()
        if mark.is_open:
            self._append(mark.closing)
            self._last_closed = (mark.closing, self._length)

    @contextmanager
    def plain(self) -> Iterator[None]:
        outer, self.is_plain = self.is_plain, True
        yield
        self.is_plain = outer

    @contextmanager
    def title(self, *, one_line: bool) -> Iterator[None]:
        """A heading or a defined term. Its anchors lead to the start of its line, wherever they stand in it."""
        outer = self._in_title, self.is_one_line
        self._in_title, self.is_one_line = not self._in_cell, one_line or self.is_one_line
        yield
        self._in_title, self.is_one_line = outer

    @contextmanager
    def cell(self) -> Iterator[None]:
        outer = self._in_cell, self.is_one_line
        self._in_cell = self.is_one_line = True
        self.space()
        yield
        self._close_marks()
        self._in_cell, self.is_one_line = outer
        self._gap = " "

    def _at_line_start(self) -> bool:
        return bool(self._newlines) or not self._parts

    def _start_line(self) -> None:
        self._close_marks()
        last_line_end = self._length
        if self._parts:
            blank = "".join(each.later for each in self._containers if each.started).rstrip()
            self._append("\n" + f"{blank}\n" * (self._newlines - 1))
        self._newlines = 0
        self._line_start = self._length
        if self.is_outside != len(self._outside_edges) % 2:
            self._outside_edges.append(self._line_start if self.is_outside else last_line_end)
        for each in self._containers:
            self._append(each.later if each.started else each.first)
            each.started = True

    def _open_marks(self) -> None:
        for mark in self._marks:
            if mark.is_open:
                continue
            # Two runs of one style that touch would read as other syntax, so they are joined.
            if self._last_closed == (mark.opening, self._length) and mark.opening in ("*", "**", "`", "~~"):
                self._length -= len(self._parts.pop())
                self._last_closed = None
            else:
                self._append(mark.opening)
            mark.is_open = True

    def _close_marks(self) -> None:
        for mark in reversed(self._marks):
            if mark.is_open:
                self._append(mark.closing)
                mark.is_open = False
                if not mark.repeats:
                    mark.opening = mark.closing = ""

    def _append(self, text: str) -> None:
        if text:
            self._parts.append(text)
            self._length += len(text)
