"""Finding a page's main content. In doubt it keeps text: a stray menu costs less than a lost paragraph."""

import re

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers.blocks import Element, replace

_NEVER_TEXT = ("title", "script", "style", "svg", "iframe", "video", "audio", "canvas", "select", "input")
_USUAL_IDS = "content main main-content page-content apicontent bodyContent yui-main"
# Ways to mark the content, each with the share of the text that it must hold to be believed.
_LANDMARKS = (
    (".//main | .//*[@role='main']", 0.2),
    (f".//div[@id][contains(' {_USUAL_IDS} ', concat(' ', @id, ' '))]", 0.75),
    # One article among several is the content only if it has the headline; the others may be replies.
    (".//article[.//h1] | self::*[count(.//article) = 1]//article", 0.7),
)
_FURNITURE_TAGS = ("nav", "dialog", "noscript", "template")
_FURNITURE_ROLES = ("navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog", "alertdialog")
_BOXES = ("div", "ul", "ol", "table", "section", "aside", "header", "footer", "form", "p")

# Matched against the words of a box's tag, class and id.
_CLUTTER = re.compile(
    r"\b(footer|navheader|navfooter|breadcrumbs?|newsletter|advert(isement)?|cookie (banner|bar|consent|notice))\b"
)
# A page may be about menus or sharing, so these count only on a box that is mostly links.
_MENU = re.compile(
    r"\b(aside|nav(bar|igation|path)?|(main|sub)?menu|(sphinx)?sidebar|header|masthead|topbar|toolbar|pager|pagination"
    r"|related|share|sharing|social|tags|skip|actions)\b"
)
_CONTENTS = re.compile(r"\b(toc|contents|quickview)\b")
_CONTROL = re.compile(r"\b(skip (to|link)|skiplink|editsection|headerlink)\b")
_UNDISPLAYED = re.compile(r"display:\s*none")
_NOTICE_CHARS = 200
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")


def main_content(page: Element) -> Element:
    """Expects links within the page to start with `#`."""
    etree.strip_elements(page, *_NEVER_TEXT, with_tail=False)
    # libxml2 leaves content in <head> when a page omits <body>, and the converter would skip it there.
    for frame in page.iter("html", "head", "body"):
        frame.tag = "div"
    prose = _prose_lengths(page)
    main = _landmark(page, prose)
    _take_in_headline(main, prose)
    holds_code = {holder for block in main.iter("pre") for holder in block.iterancestors()}
    for element in list(main.iter()):
        is_the_page = prose[element] > max(prose[main] / 2, _NOTICE_CHARS if element.tag == "noscript" else 0)
        if element is main or element in holds_code or is_the_page:
            element.tag = "div" if element.tag in _FURNITURE_TAGS else element.tag
        elif _is_furniture(element, prose[element]):
            replace(element, "" if element.tag == "span" else " ")
    return main


def link_share(element: Element) -> float:
    return 1 - _prose_lengths(element)[element] / max(_length(element.text_content()), 1)


def _length(text: str | None) -> int:
    return len("".join(text.split())) if text else 0


def _prose_lengths(page: Element) -> dict[Element, int]:
    """How much text each element holds outside links."""
    lengths = dict.fromkeys(page.iter(), 0)
    for element in reversed(lengths):
        is_link = element.tag == "a" and element.get("href")
        lengths[element] = 0 if is_link else lengths[element] + _length(element.text)
        if element is not page:
            lengths[element.getparent()] += lengths[element] + _length(element.tail)
    return lengths


def _landmark(page: Element, prose: dict[Element, int]) -> Element:
    main = page
    for path, share in _LANDMARKS:
        marked = [found for found in main.xpath(path) if prose[found] > prose[main] * share]
        # Marks may nest, and the innermost is the best; side by side, they are all content.
        if marked and {marked[-1], *marked[-1].iterancestors()}.issuperset(marked):
            holds_all_code = marked[-1].xpath("count(.//pre)") == main.xpath("count(.//pre)")
            main = marked[-1] if holds_all_code else main
    return main


def _take_in_headline(main: Element, prose: dict[Element, int]) -> None:
    """The headline and its lead often stand just before the landmark."""
    for before in main.xpath("self::*[not(.//h1)]/preceding-sibling::*[1][descendant-or-self::h1]"):
        if prose[before] > _length(before.text_content()) / 2:
            before.tail, main.text = main.text, None
            main.insert(0, before)


def _is_unseen(element: Element, prose: int) -> bool:
    """Hidden text that is long, or a panel, is content that waits for a click."""
    is_hidden = "hidden" in element.attrib or _UNDISPLAYED.search(element.get("style", ""))
    is_decoration = element.tag == "span" and element.get("aria-hidden") == "true"
    is_panel = element.get("role") == "tabpanel" or "aria-labelledby" in element.attrib
    return bool(is_hidden or is_decoration) and prose < _NOTICE_CHARS and not is_panel


def _is_furniture(element: Element, prose: int) -> bool:
    tag = element.tag
    if tag in _FURNITURE_TAGS or element.get("role") in _FURNITURE_ROLES or _is_unseen(element, prose):
        return True
    if tag == "button":
        # A tab's label or a question that unfolds is text; "Copy" is not.
        return not element.xpath("@aria-controls | @role[.='tab'] | ancestor::*[self::h2 or self::h3 or self::dt]")
    if tag not in _BOXES:
        return tag in ("a", "span") and bool(_CONTROL.search(_names(element)))
    if tag in ("header", "footer") and element.xpath("ancestor::article"):
        return False  # It holds the headline, author or date.
    names = _names(element)
    if _CLUTTER.search(names):
        return not element.xpath("ancestor::blockquote | ancestor::table | .//h1")
    if _MENU.search(names):
        return prose < _length(element.text_content()) / 2 and not element.xpath(".//h1[not(a)]")
    if _CONTENTS.search(names):
        only_within_page = element.xpath(".//a[@href] and not(.//a[@href][not(starts-with(@href, '#'))])")
        return bool(only_within_page) and prose < _length(element.text_content()) / 2
    return False


def _names(element: Element) -> str:
    # An id that was made from a heading says nothing about the layout.
    is_section = element.tag == "section" or "sect" in element.get("class", "")
    names = f"{element.tag} {element.get('class', '')} {'' if is_section else element.get('id', '')}"
    return " ".join(_WORD.findall(names)).lower()
