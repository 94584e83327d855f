"""In HTML a section is a box, and in Markdown it runs from one heading to the next. This makes the two agree."""

import re

from searchweave_direct.parsers.html.tree import HEADINGS, LISTS, SECTION, Element, text_of, wrap_content

# What stands before the heading of a box, and is no longer than this, is a badge or a label.
BADGE_CHARS = 80

_SECTIONS = ("div", "section", "article", "header", "li")
_RUNNING_TEXT = frozenset(("p", "pre", "table", "dl", "blockquote", *LISTS))
_INSET_CLASS = re.compile(r"\b(admonition|alert|callout|caution|danger|hint|important|note|sidebar|tip|warning)\b")
_SENTENCE_END = re.compile(r"[.!?:](\s|$)|[。！？]")


def align_sections(page: Element) -> None:
    """Expects numbered items to have their `data-number`."""
    for heading in list(filter(text_of, page.iter("h2", "h3", "h4", "h5", "h6"))):
        _lead_its_box(heading)
        if _titles_an_inset(heading):
            # As a heading it would also name the text after its box.
            wrap_content(heading, "b")
            heading.tag = "p"
        else:
            _unlist(heading)


def _lead_its_box(heading: Element) -> None:
    """Put a badge after the heading of its anchored box, or it would read as the end of the section before."""
    badge, part = "", heading
    while (box := part.getparent()) is not None and box.tag in _SECTIONS and not (box.text or "").strip():
        for before in part.itersiblings(preceding=True):
            text = text_of(before)
            badge = f"{text} {badge}".strip()
            if (before.tail or "").strip() or len(badge) > BADGE_CHARS or (text and not _is_badge(before, text)):
                return
        if box.get("id"):
            peers = (each for each in box.iter(*HEADINGS) if each.tag <= heading.tag and each is not heading)
            if badge and next(peers, None) is None:
                place = box.makeelement("div")
                place.tail, heading.tail = heading.tail, None
                heading.addprevious(place)
                box.insert(0, heading)
            return
        part = box


def _is_badge(element: Element, text: str) -> bool:
    is_plain = next(element.iter(*HEADINGS, "pre", "table", "li"), None) is None
    return is_plain and "class" in element.attrib and not _SENTENCE_END.search(text)


def _unlist(heading: Element) -> None:
    """Make a section of the list item that this heading opens. Behind a bullet it would not count as a heading."""
    part = heading
    while (box := part.getparent()) is not None and not (box.text or "").strip():
        if any(text_of(before) or (before.tail or "").strip() for before in part.itersiblings(preceding=True)):
            return
        if box.tag == "li":
            box.set(SECTION, "")
            if number := box.get("data-number"):
                heading.text = f"{number}. {heading.text or ''}"
            return
        part = box


def _titles_an_inset(heading: Element) -> bool:
    """Whether it opens a box, such as a tip, that is set into a section and does not end it."""
    if heading.getprevious() is not None and text_of(heading.getprevious()):
        return False
    box = heading.getparent()
    if len(box) == 1 and not (heading.tail or "").strip() and box.getprevious() is None:
        box = box.getparent()
    if box is None or box.tag not in ("div", "aside", "blockquote", "figure"):
        return False
    before, after = box.getprevious(), box.getnext()
    if _INSET_CLASS.search(box.get("class", "")):
        is_inset = True
    elif box.tag != "div":
        is_inset = after is not None and after.tag not in HEADINGS
    else:
        is_amid_text = all(each is not None and each.tag in _RUNNING_TEXT for each in (before, after))
        is_inset = is_amid_text and box.find("p") is not None
    return is_inset and len(text_of(box)) > len(text_of(heading)) + 10 and sum(1 for _ in box.iter(*HEADINGS)) == 1
