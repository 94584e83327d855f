"""What each element becomes in Markdown. The converters on PyPI cannot say where an anchor ends up, so this is our own.

Each rule is a generator that yields once, at the place of the element's content.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple
from urllib.parse import quote

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers.html.tree import (
    BLOCKS,
    CONTROL,
    HEADINGS,
    HIDDEN,
    LISTS,
    SECTION,
    Element,
    anchors_of,
    raw_text,
    text_of,
)
from searchweave_direct.parsers.html.writer import Writer

Rule = Callable[[Writer, Element], Iterator[None]]

_MARKS = {
    **dict.fromkeys(("b", "strong"), ("**", "**")),
    **dict.fromkeys(("i", "em", "var", "dfn"), ("*", "*")),
    **dict.fromkeys(("s", "del", "strike"), ("~~", "~~")),
    "sup": ("^", "^"),
    "sub": ("~", "~"),
    "q": ('"', '"'),
    "rt": ("(", ")"),
    HIDDEN: ("[hidden: ", "]"),
}
_EMPHASIS = ("b", "strong", "i", "em", "var", "dfn")
_CODE = ("code", "kbd", "samp", "tt")
_PAIRED_PARENTHESES = re.compile(r"(?:[^()]++|\([^()]*+\))*+")
_UNSAFE_IN_URL = re.compile(r"[\s<>|\\]")


class Markdown(NamedTuple):
    """A text, the offset in it of each anchor, and the stretches of it that are outside the page's content."""

    text: str
    anchors: dict[str, int]
    outside: list[tuple[int, int]]


def to_markdown(root: Element, is_outside: Mapping[Element, bool] | None = None, first_line: str = "") -> Markdown:
    """Expects code, links and tables in their plain forms. An element not in `is_outside` is as its parent is."""
    out, is_outside = Writer(), is_outside or {}
    if first_line:
        out.write(first_line)
        out.new_block()
    unfinished: list[tuple[Iterator[None] | None, bool]] = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if event == "end":
            rule, out.is_outside = unfinished.pop()
            if rule:
                next(rule, None)
            if element is not root and (tail := element.tail):
                out.text(tail)
            continue
        tag = element.tag
        rule = _RULES[tag](out, element) if tag in _RULES else None
        unfinished.append((rule, out.is_outside))
        out.is_outside = is_outside.get(element, out.is_outside)
        if rule:
            next(rule)
        if tag == "pre" and not out.is_one_line:
            with out.unmarked():
                _fence(out, element)
            walk.skip_subtree()
            continue
        for name in anchors_of(element):
            out.anchor(name)
        if text := element.text:
            out.text(text)
    return Markdown(out.result(), out.anchors, out.outside())


def _block(out: Writer, element: Element) -> Iterator[None]:
    out.new_block()
    yield
    out.new_block()


def _heading(out: Writer, element: Element) -> Iterator[None]:
    out.new_block()
    hashes = nullcontext() if out.is_one_line else out.container("#" * int(element.tag[1]) + " ", "")
    with hashes, out.title(one_line=True):
        yield
    out.new_block()


def _term(out: Writer, element: Element) -> Iterator[None]:
    out.new_block()
    with out.title(one_line=False):
        yield
    out.new_block()


def _quotation(out: Writer, element: Element) -> Iterator[None]:
    out.new_block()
    with nullcontext() if out.is_one_line else out.container("> ", "> "):
        yield
    out.new_block()


def _list(out: Writer, element: Element) -> Iterator[None]:
    out.new_block(tight=element.getparent().tag == "li" and element.get("start", "1") == "1")
    yield
    out.new_block()


def _item(out: Writer, element: Element) -> Iterator[None]:
    number = element.get("data-number", "")
    if out.is_one_line:
        out.line_break()
        yield
        return
    if SECTION in element.attrib:
        yield from _block(out, element)
        return
    # Markdown numbers only with digits, so "b." follows a bullet.
    marker, indent = (
        (f"{number}. ", len(number) + 2) if number.isdecimal() else (f"- {number}. " if number else "- ", 2)
    )
    with out.item(marker, " " * indent):
        yield


def _line_break(out: Writer, element: Element) -> Iterator[None]:
    out.line_break()
    yield


def _table_row(out: Writer, row: Element) -> Iterator[None]:
    if out.is_one_line:
        yield
        return
    is_first = row.getprevious() is None
    out.new_block(tight=not is_first)
    out.write("|", is_syntax=True)
    yield
    if is_first:
        out.new_block(tight=True)
        out.write("|" + " --- |" * len(row), is_syntax=True)


def _table_cell(out: Writer, element: Element) -> Iterator[None]:
    with out.cell():
        yield
    out.write("|", is_syntax=True)


def _styled(out: Writer, element: Element) -> Iterator[None]:
    with nullcontext() if out.is_plain and element.tag in _EMPHASIS else out.mark(*_MARKS[element.tag]):
        yield


def _link(out: Writer, link: Element) -> Iterator[None]:
    with _linked(out, link):
        yield


def _linked(out: Writer, link: Element) -> AbstractContextManager[None]:
    url = _UNSAFE_IN_URL.sub(lambda found: quote(found[0]), link.get("href", "#"))
    if url == "#" or out.is_plain:
        return nullcontext()
    if not _PAIRED_PARENTHESES.fullmatch(url):
        url = url.replace("(", "%28").replace(")", "%29")
    is_bare = not len(link) and url in (link.text, f"mailto:{link.text}")
    return out.mark(*(("<", ">") if is_bare else ("[", f"]({url})")), repeats=False)


def _code(out: Writer, code: Element) -> Iterator[None]:
    if out.is_plain:
        yield
        return
    text = text_of(code)
    ticks = backticks(text, least=1)
    padding = " " if "`" in text else ""
    # Markdown has no markup within code, but a link that covers it all can go around it.
    link = next((link for link in code.iter("a") if text_of(link) == text), None)
    around = nullcontext() if link is None else _linked(out, link)
    with around, out.mark(ticks + padding, padding + ticks), out.plain():
        yield


def _fence(out: Writer, block: Element) -> None:
    if not (code := raw_text(block)).strip():
        return
    fence = backticks(code, least=3)
    out.write(fence + block.get("lang", ""), is_syntax=True)
    newlines, is_first = 0, True
    for event, part in etree.iterwalk(block, events=("start", "end")):
        for name in anchors_of(part) if event == "start" else ():
            out.anchor(name)
        text = part.text if event == "start" else part is not block and part.tail
        for index, line in enumerate(text.split("\n") if text else ()):
            newlines += index > 0
            if line:
                out.new_lines(1 if is_first else newlines)
                out.write(line)
                newlines, is_first = 0, False
    out.new_lines(1)
    out.write(fence, is_syntax=True)


def backticks(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


_RULES: dict[str, Rule] = {
    **dict.fromkeys(BLOCKS, _block),
    **dict.fromkeys(LISTS, _list),
    **dict.fromkeys(HEADINGS, _heading),
    **dict.fromkeys(_MARKS, _styled),
    **dict.fromkeys(_CODE, _code),
    CONTROL: _block,
    "a": _link,
    "blockquote": _quotation,
    "br": _line_break,
    "dt": _term,
    "li": _item,
    "td": _table_cell,
    "tr": _table_row,
}
