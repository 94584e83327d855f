"""Reading the blocks, headings, anchors and links of Markdown, as loosely as readers write it.

Everything goes a line or a window at a time, because one long regex search would hold up the event loop's thread.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Literal, NamedTuple
from urllib.parse import unquote, urljoin

from searchweave.contract.text import one_line
from searchweave.pages.cutting import Frame

WINDOW_CHARS = 2**16
LONGEST_HEADING = 2000
DEEPEST_HEADER = 3
HIDDEN = "\0"

_FENCE = re.compile(r"[ \t>]{0,40}(?:[-*+:] +|\d+\. +)?(`{3,}+(?!.*`)|~{3,}+)(.*)")
_ATX = re.compile(r"( {0,40}+)((?:[-*+] +|\d{1,9}\. +){0,9})(#{1,6})[ \t]+(?=\S)")
_ITEM = re.compile(r" {0,3}(?:[-*+]|\d{1,9}\.) ")
_UNDER_HEADER = re.compile(r"[ \t>]*+(?=.*\|)(?=.*-)\|?(?: *+:?-++:? *+\|)*+(?: *+:?-++:?)?\s*$")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*$")
_TARGET = r"""\(<?((?:[^()\s<>]|\([^()\s]{0,200}\)){1,4000}+)>?(?:\s+"[^"\n]{0,300}")?\)"""
_LABEL = r"\[((?:\\.|[^\[\]\\\n]|\[[^\[\]\n]{0,200}\]){0,500}+)\]"
_LINK = re.compile(rf"""(!?){_LABEL}{_TARGET}|https?://[^\s<>"'`\[\]]{{1,4000}}""")
_PERMALINK = re.compile(rf"\[[\s#¶§🔗\u200b\\]{{0,4}}\]{_TARGET}")
_DECLARED_ID = re.compile(
    r"""\{ ?#([^\s{}]{1,200}) ?\}|<\w{1,8} (?:name|id)=["']([^"'<>]{1,200})["'][^<>]{0,99}>(?:</a>)?"""
)
_INLINE_STYLE = re.compile(r"`+([^`]*)`+|\\([!-/:-@\[-`{-~])|(\*{1,3})(?=\w)([^*]+)\3")
_CODE_OR_LINK = re.compile(rf"(`[^`\n]{{1,500}}+`)|!?{_LABEL}{_TARGET}")
_MARKUP = re.compile(
    r"(?:(?=[\[\]`~^\\|<*_])|(?m:^))(?:"  # Looking at the first character first makes the search much quicker.
    rf"\[(?=[^\[\]\n]{{0,300}}+\]\()|\]{_TARGET}"  # Each end of a link.
    r"|(?P<ticks>`++)(?P<code>[^`\n]{1,500}+)(?P=ticks)"  # Code, in which nothing is markup.
    r"|(?P<sign>[~^])(?P<script>[^\s~^]{1,40}+)(?P=sign)"  # Raised or lowered text.
    r"|`+|\\(?=[!-/:-@\[-`{-~])"  # A fence, an escape.
    r"|(?m:^[ >]{0,40}(?:[-*+]|#{1,6})(?= )|^[ >]{0,20}>)|(?<!\S)\|(?!\S)|<br>"  # The marks of blocks.
    r"|(?<![a-zA-Z\d*\\])\*{1,3}+(?=[^\s,)])|(?<![\w\\])_(?=[^\W_])"  # The start of emphasis.
    r"|(?<=[^\s(\\])\*{1,3}+(?![a-zA-Z\d*])|(?<=[^\W_])_(?!\w))"  # Its end.
)


class Block(NamedTuple):
    """A table is its `header`, with any rule under it, and then a block for each `row`."""

    start: int
    end: int
    kind: Literal["text", "code", "heading", "header", "row"] = "text"


def blocks(text: str, is_markdown: bool = True) -> Iterator[Block]:
    """Paragraphs, fenced code, headings and tables, which cover the whole text. Plain text has the first and last."""
    start, at, last_line = 0, 0, 0
    fence, in_list, in_table = "", False, False
    while at < len(text):
        end = text.find("\n", at) + 1 or len(text)
        line = text[at : min(end, at + LONGEST_HEADING)]
        marks = _FENCE.match(line) if is_markdown else None
        block = None
        if fence:
            if marks and marks[1].startswith(fence) and not marks[2].strip():
                block, fence = Block(start, end, "code"), ""
        elif marks:
            if start < at:
                yield Block(start, at)
            start, fence = at, marks[1]
        elif not line.strip("> \t\r\n"):
            block = Block(start, end)
        elif is_markdown and end - at < LONGEST_HEADING and _is_heading(line, in_list):
            block = Block(at, end, "heading")
        elif in_table and "|" in line:
            block = Block(at, end, "row")
        elif start <= last_line < at and _UNDER_HEADER.match(line) and "|" in text[last_line:at]:
            block = Block(last_line, end, "header")
        elif is_markdown and start == last_line < at < start + 200 and _is_underline(line, text[start]):
            block = Block(start, end, "heading")
        if block:
            if start < block.start:
                yield Block(start, block.start)
            yield block
            start = end
        in_table = bool(block and block.kind in ("header", "row"))
        in_list = bool(_ITEM.match(line)) or (in_list and line[0].isspace())
        at, last_line = end, at
    if start < len(text):
        yield Block(start, len(text))


def _is_heading(line: str, in_list: bool) -> bool:
    """Further in, one # is likelier to be a comment in indented code."""
    marks = _ATX.match(line)
    return bool(marks and ((len(marks[1]) < 4 and not marks[2]) or (len(marks[3]) > 1 and (in_list or marks[2]))))


def _is_underline(line: str, first_above: str) -> bool:
    return bool(_UNDERLINE.match(line)) and first_above not in "-|> \t"


def frames(text: str, found: Iterable[Block]) -> list[Frame]:
    """The tables and the code among these blocks."""
    made: list[Frame] = []
    for start, end, kind in found:
        if kind == "row":
            first, head = made[-1].start, made[-1].head
            is_header_too = start == first + len(head) and _has_spanning_title(head)
            made[-1] = Frame(first, end, text[first:end] if is_header_too else head)
        elif kind == "header":
            made.append(Frame(start, end, text[start:end]))
        elif kind == "code":
            opening, closing = text.find("\n", start) + 1, text.rfind("\n", start, end - 1) + 1
            made.append(Frame(start, end, text[start:opening], text[closing:end].rstrip() + "\n"))
    return made


def _has_spanning_title(header: str) -> bool:
    """A title over several columns is written in each, and the next row then has the columns' own titles."""
    lines = [line for line in header.splitlines() if not _UNDER_HEADER.match(line)]
    cells = [cell.strip() for line in lines[-1:] for cell in line.split("|")]
    return len(lines) < DEEPEST_HEADER and any(cell and cell == beside for cell, beside in pairwise(cells))


def heading(source: str) -> tuple[int, str]:
    """The level and the plain title of a heading block."""
    line, _, underline = source.partition("\n")
    if marks := _ATX.match(line):
        return len(marks[3]), plain(line[marks.end() :]).removesuffix(f" {marks[3]}")
    return 1 if "=" in underline else 2, plain(line)


def plain(source: str) -> str:
    """A short piece of Markdown as the words that it shows."""
    text = _DECLARED_ID.sub("", _PERMALINK.sub("", source))
    text = _LINK.sub(lambda link: link[0] if link[2] is None else plain(link[2]), text)
    text = _INLINE_STYLE.sub(lambda mark: mark[1] or mark[2] or plain(mark[4] or ""), text)
    return one_line(text.rstrip("¶\u200b \r"), 300)


def hide_markup(prose: str) -> str:
    """The text with `HIDDEN` for each character of its inline markup, so that every offset stays the same."""
    pieces, at = list[str](), 0
    for mark in in_windows(_MARKUP, prose):
        shown = mark["code"] or mark["script"] or " " * (mark[0] == "<br>")
        shown = shown.replace("\\_", f"{HIDDEN}_")  # Some readers escape even code.
        pieces += prose[at : mark.start()], shown.center(len(mark[0]), HIDDEN)
        at = mark.end()
    return "".join([*pieces, prose[at:]])


def without_link_targets(prose: str) -> str:
    return (
        _CODE_OR_LINK.sub(lambda found: found[1] or without_link_targets(found[2]), prose) if "](" in prose else prose
    )


def start_of_line(text: str, offset: int, within: int) -> int | None:
    """None if the line began more than `within` characters before the offset."""
    start = text.rfind("\n", max(offset - within, 0), offset) + 1
    return start if start or offset < within else None


def anchors(text: str) -> Iterator[tuple[str, int]]:
    """Each fragment that a permalink or an id declares, with the start of its line."""
    for pattern in (_PERMALINK, _DECLARED_ID):
        for found in in_windows(pattern, text):
            name = found[1].partition("#")[2] if pattern is _PERMALINK else found[1] or found[2]
            line_start = start_of_line(text, found.start(), LONGEST_HEADING)
            yield unquote(name), found.start() if line_start is None else line_start


def links(text: str, base_url: str) -> dict[str, str]:
    """Each distinct web address outside code, with its first text."""
    found: dict[str, str] = {}
    for start, end, kind in blocks(text):
        if kind == "code":
            continue
        for link in in_windows(_LINK, text, start, end):
            with suppress(ValueError):
                url = urljoin(base_url, link[3]) if link[3] else _without_punctuation(link[0])
                if not link[1] and url.startswith(("http://", "https://")) and not found.get(url):
                    found[url] = plain(link[2] or "")
    return found


def in_windows(pattern: re.Pattern[str], text: str, start: int = 0, end: int | None = None) -> Iterator[re.Match[str]]:
    """`finditer`, for a pattern whose matches are much shorter than a window."""
    end = len(text) if end is None else end
    while start < end:
        resume = window_end = start + WINDOW_CHARS
        for found in pattern.finditer(text, start, min(window_end + WINDOW_CHARS // 8, end)):
            if found.start() >= window_end:
                break
            resume = max(resume, found.end())
            yield found
        start = resume


def _without_punctuation(url: str) -> str:
    url = url.rstrip(".,;:!?*")
    return url.rstrip(").,;") if url.count(")") > url.count("(") else url
