"""Small operations on lxml's tree."""

import re
from typing import Any

from lxml import etree, html  # type: ignore[import-untyped]

from searchweave_direct.parsers import UnreadableError

Element = Any  # lxml ships no types.

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
LISTS = frozenset(("ul", "ol", "menu", "dir"))
BLOCKS = frozenset((
    *HEADINGS, *LISTS, "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details",
    "dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "head", "header", "hgroup", "hr",
    "html", "legend", "li", "main", "nav", "noscript", "p", "pre", "search", "section", "summary", "table", "tr",
))  # fmt: skip

# Tags of our own: for a button that stands alone, which is never content, and around text that the page hides.
CONTROL = "searchweave-control"
HIDDEN = "searchweave-hidden"
# An attribute of our own, on a list item that is written as a section.
SECTION = "data-is-section"

# A browser reads on after these end tags, and libxml2 does not.
_END_TAGS = re.compile(r"</(body|html)\s*>", re.IGNORECASE)
# lxml reads these characters, written out or as references, but refuses to have them set.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROL_REFERENCE = re.compile(
    r"&#(0*([1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d)|[xX]0*(?i:([1-8bcef]|1[\da-f]|fff[ef])(?![\da-f])));?"
)


def parse(text: str) -> Element:
    parser = html.HTMLParser(encoding="utf-8", remove_pis=True, huge_tree=True)
    parser.set_element_class_lookup(None)  # lxml.html's classes cost a call for each element.
    text = _CONTROL_REFERENCE.sub("", _CONTROL_CHARACTER.sub("", _END_TAGS.sub("", text)))
    page = etree.fromstring(text.encode(), parser)
    if parser.error_log.filter_from_fatals():
        raise UnreadableError("its HTML is nested too deeply to read")
    return parser.makeelement("html") if page is None else page


def raw_text(element: Element) -> str:
    text: str = etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    return text


def text_of(element: Element) -> str:
    return " ".join(raw_text(element).split())


def size_of(text: str) -> int:
    """UTF-8 bytes without white space, so that a Chinese text is about as large as its English translation."""
    return len("".join(text.split()).encode())


def anchors_of(element: Element) -> list[str]:
    names = (element.get("id"), element.get("name")) if element.tag == "a" else (element.get("id"),)
    return [name for name in names if name]


def replace(element: Element, text: str, tag: str = "span") -> None:
    """Put plain text in an element's place. Its anchors, and those within it, then lead to that text."""
    anchors = [name for part in element.iter() for name in anchors_of(part)]
    element.clear(keep_tail=True)
    element.tag = tag
    holder = element
    for name in anchors:
        holder = etree.SubElement(element, "span", id=name)
    holder.text = text


def remove(element: Element) -> None:
    """Leave nothing of an element, but keep the words on either side of a block apart."""
    element.clear(keep_tail=True)
    element.tag = "div" if element.tag in BLOCKS else "span"


def wrap_content(element: Element, tag: str) -> None:
    """Put all that an element holds into one new child."""
    wrapper = element.makeelement(tag)
    wrapper.text, element.text = element.text, None
    wrapper.extend(list(element))
    element.append(wrapper)
