"""Text that the page's own markup hides. What a click would show is kept, and the rest is dropped or marked."""

import re
from functools import cache

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers.html.links import FRAGMENT
from searchweave_direct.parsers.html.tree import (
    BLOCKS,
    HIDDEN,
    Element,
    raw_text,
    remove,
    replace,
    size_of,
    wrap_content,
)

# Hidden text that is shorter than this is a label or a notice. Longer text may be content that a script would show.
NOTICE_BYTES = 200

_NEVER_SHOWN = ("title", "script", "style", "datalist", "noembed", "noframes", "track", "param", "map")
_TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "tr", "td", "th")
_HIDING_STYLE = re.compile(
    r"(^|;)\s*(display\s*:\s*none|visibility\s*:\s*(hidden|collapse)"
    r"|((margin-)?(left|top)|right|text-indent)\s*:\s*-(\d{4,}|999)[\d.]*(px|r?em))",
    re.IGNORECASE,
)
_NO_SIZE = re.compile(r"(^|;)\s*font(-size)?\s*:\s*0(?![\d.]*[1-9])", re.IGNORECASE)
_FOLDED_CLASS = re.compile(
    r"accordion|collaps|expand|toggle|spoiler|answer|faq|\btabs?(\b|_|pane|content)|more\b|slide|animat|\bwow\b",
    re.IGNORECASE,
)
_NOTE_CLASS = re.compile(r"(foot|side|end|margin)[-_]?note", re.IGNORECASE)


def drop_unseen(page: Element) -> None:
    """Expects the links within the page to have their `FRAGMENT`."""
    etree.strip_elements(page, *_NEVER_SHOWN, with_tail=False)

    @cache
    def opened_by_click() -> set[str]:
        return {name for names in page.xpath(f"//@aria-controls | //@{FRAGMENT}") for name in names.split()}

    @cache
    def page_size() -> int:
        return size_of(raw_text(page))

    for element in page.xpath("//*[@hidden or @style or @aria-hidden='true' or self::noscript][not(ancestor::pre)]"):
        is_hidden = _is_hidden(element)
        is_ornament = element.tag in ("span", "i", "svg") and element.get("aria-hidden") == "true"
        if not (is_hidden or is_ornament or element.tag == "noscript") or element.tag in ("html", "body"):
            continue
        if is_hidden and element.tag in ("textarea", "iframe", "img", "svg", "select", "input", "button"):
            replace(element, "")
        elif is_hidden and _NOTE_CLASS.search(f"{element.get('class')} {element.get('role')}"):
            _show_note(element)
        elif _is_folded(element) or element.get("id") in opened_by_click():
            continue
        elif element.tag in _TABLE_PARTS:
            _mark(element)
        elif (size := size_of(raw_text(element))) < NOTICE_BYTES and next(element.iter("pre"), None) is None:
            remove(element) if element.tag in BLOCKS else replace(element, "")
        # Some sites hide the whole page until their scripts have run.
        elif is_hidden and size < page_size() and next(element.iter("h1", "main"), None) is None:
            _mark(element)


def _is_hidden(element: Element) -> bool:
    style = element.get("style", "")
    if "hidden" in element.attrib or _HIDING_STYLE.search(style):
        return True
    # A box may have no font size only to close the gaps between its children, which then set their own.
    return bool(_NO_SIZE.search(style)) and not element.xpath(".//*[@class or contains(@style, 'font')]")


def _is_folded(element: Element) -> bool:
    """Whether it is a tab, or a panel that unfolds."""
    if element.get("role") == "tabpanel" or element.get("hidden") == "until-found":
        return True
    if "aria-labelledby" in element.attrib:
        return element.get("role") in (None, "region")
    return element.tag in BLOCKS and bool(_FOLDED_CLASS.search(f"{element.get('class')} {element.get('id')}"))


def _show_note(note: Element) -> None:
    """A note within a sentence is set in brackets, and the mark that opens it is raised."""
    holder = note.getparent()
    if note.tag in BLOCKS or holder is None:
        return
    if holder.tag in ("span", "a") and 0 < len((holder.text or "").strip()) <= 3:
        mark = holder.makeelement("sup")
        mark.text, holder.text = holder.text, None
        holder.insert(0, mark)
    note.text, note.tail = f" [Note: {(note.text or '').lstrip()}", f"]{note.tail or ''}"


def _mark(element: Element) -> None:
    """Mark each cell of a table, which is rebuilt from its cells alone. Code stays as it is written."""
    for part in list(element.iter("td", "th")) if element.tag in _TABLE_PARTS else [element]:
        if part.tag != "pre":
            wrap_content(part, HIDDEN)
