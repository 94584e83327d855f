"""Reading the blocks, headings, anchors and links of Markdown, as loosely as readers write it.

Everything goes a line or a window at a time, because one long regex search would hold up the event loop's thread.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple
from urllib.parse import unquote, urljoin

from searchweave.contract.text import one_line

WINDOW_CHARS = 2**16
LONGEST_HEADING = 2000
HIDDEN = "\0"

_FENCE = re.compile(r"[ \t>]{0,40}(?:[-*+:] +|\d+\. +)?(`{3,}+(?!.*`)|~{3,}+)(.*)")
_ATX = re.compile(r" {0,3}(#{1,6})[ \t]+(?=\S)")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*$")
_TARGET = r"""\(<?((?:[^()\s<>]|\([^()\s]{0,200}\)){1,4000}+)>?(?:\s+"[^"\n]{0,300}")?\)"""
_LABEL = r"\[((?:\\.|[^\[\]\\\n]|\[[^\[\]\n]{0,200}\]){0,500}+)\]"
_LINK = re.compile(rf"""(!?){_LABEL}{_TARGET}|https?://[^\s<>"'`\[\]]{{1,4000}}""")
_PERMALINK = re.compile(rf"\[[\s#¶§🔗\u200b\\]{{0,4}}\]{_TARGET}")
_DECLARED_ID = re.compile(
    r"""\{ ?#([^\s{}]{1,200}) ?\}|<\w{1,8} (?:name|id)=["']([^"'<>]{1,200})["'][^<>]{0,99}>(?:</a>)?"""
)
_INLINE_STYLE = re.compile(r"`+([^`]*)`+|\\([!-/:-@\[-`{-~])|(\*{1,3})(?=\w)([^*]+)\3")
_MARKUP = re.compile(
    rf"\[(?=[^\[\]\n]{{0,300}}+\]\()|\]{_TARGET}"  # Each end of a link.
    r"|`+|\\(?=[!-/:-@\[-`{-~])|(?m:^[ >]{0,20}>)"  # Code, an escape, a quotation.
    r"|(?<![a-zA-Z\d*\\])\*{1,3}+(?=[^\s,)])|(?<![\w\\])_(?=[^\W_])"  # The start of emphasis.
    r"|(?<=[^\s(\\])\*{1,3}+(?![a-zA-Z\d*])|(?<=[^\W_])_(?!\w)"  # Its end.
)


class Block(NamedTuple):
    start: int
    end: int
    kind: Literal["text", "code", "heading"] = "text"


def blocks(text: str) -> Iterator[Block]:
    """Paragraphs, fenced code and headings, which together cover the whole text."""
    start, at, fence, last_line = 0, 0, "", 0
    while at < len(text):
        end = text.find("\n", at) + 1 or len(text)
        line = text[at : min(end, at + LONGEST_HEADING)]
        marks = _FENCE.match(line)
        if fence:
            if marks and marks[1].startswith(fence) and not marks[2].strip():
                yield Block(start, end, "code")
                start, fence = end, ""
        elif marks or (_ATX.match(line) and end - at < LONGEST_HEADING):
            if start < at:
                yield Block(start, at)
            start, fence = at, marks[1] if marks else ""
            if not fence:
                yield Block(start, end, "heading")
                start = end
        elif start == last_line < at < start + 200 and _UNDERLINE.match(line) and text[start] not in "-|> \t":
            yield Block(start, end, "heading")
            start = end
        elif not line.strip("> \t\r\n"):
            yield Block(start, end)
            start = end
        at, last_line = end, at
    if start < len(text):
        yield Block(start, len(text))


def heading(source: str) -> tuple[int, str]:
    """The level and the plain title of a heading block."""
    line, _, underline = source.partition("\n")
    if marks := _ATX.match(line):
        return len(marks[1]), plain(line[marks.end() :]).removesuffix(f" {marks[1]}")
    return 1 if "=" in underline else 2, plain(line)


def plain(source: str) -> str:
    """A short piece of Markdown as the words that it shows."""
    text = _DECLARED_ID.sub("", _PERMALINK.sub("", source))
    text = _LINK.sub(lambda link: link[0] if link[2] is None else plain(link[2]), text)
    text = _INLINE_STYLE.sub(lambda mark: mark[1] or mark[2] or plain(mark[4] or ""), text)
    return one_line(text.rstrip("¶\u200b \r"), 300)


def hide_markup(text: str) -> str:
    """The text with `HIDDEN` for each character of its inline markup, so that every offset stays the same."""
    pieces, at = list[str](), 0
    for mark in in_windows(_MARKUP, text):
        pieces += text[at : mark.start()], HIDDEN * len(mark[0])
        at = mark.end()
    return "".join([*pieces, text[at:]])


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
