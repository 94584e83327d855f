"""Leaving each element with the words that a browser shows for it, and none that it does not show."""

import re
from collections.abc import Callable

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers.html.tree import BLOCKS, LISTS, Element, raw_text, remove, replace, size_of, text_of

# Hidden text that is longer than this is content that waits for a click.
NOTICE_BYTES = 200
# The class that marks text which stands for a picture.
ALT = "alt-text"

_NEVER_SHOWN = ("title", "script", "style", "datalist", "noembed", "noframes", "track", "param", "map")
_UNDISPLAYED = re.compile(r"display:\s*none")
_AS_BLOCK = re.compile(r"display:\s*(block|flex|grid)")
_KEEPS_LINES = re.compile(r"white-space:\s*pre")
_CONTROL_CLASS = re.compile(r"skip[-_ ]?(to|link)|editsection|headerlink|\bviewcode-link", re.IGNORECASE)
_CONTROL_LABEL = re.compile(r"(copy|copied|复制|複製|コピー).{0,15}", re.IGNORECASE)
_PERMALINK_MARKS = ("#", "¶", "§", "🔗", "\uf0c1", "\u200b")
_ICON_CLASSES = {"✓": re.compile(r"\b(check(mark)?|tick)\b"), "✗": re.compile(r"\b(times|xmark|cross)\b")}
_ROMAN = dict(m=1000, cm=900, d=500, cd=400, c=100, xc=90, l=50, xl=40, x=10, ix=9, v=5, iv=4, i=1)  # noqa: C408
_INTEGER = re.compile(r"\s*([-+]?\d{1,9})")


def drop_unseen(page: Element) -> None:
    _label_icon_cells(page)
    etree.strip_elements(page, *_NEVER_SHOWN, with_tail=False)
    for element in page.xpath("//*[@hidden or @style or @aria-hidden='true' or self::noscript][not(ancestor::pre)]"):
        style = element.get("style", "")
        is_hidden = "hidden" in element.attrib or element.tag == "noscript" or _UNDISPLAYED.search(style)
        if is_hidden and element.tag in ("textarea", "iframe", "img", "svg", "select"):
            replace(element, "")
        elif is_hidden or (element.tag in ("span", "i", "svg") and element.get("aria-hidden") == "true"):
            _drop_if_slight(element)
        elif element.tag == "span" and _AS_BLOCK.search(style) and not element.xpath("ancestor::code"):
            element.tag = "div"
        elif element.tag in ("div", "p", "span") and _KEEPS_LINES.search(style) and not len(element):
            first, *lines = (element.text or "").split("\n")
            element.text = first
            for line in lines:
                etree.SubElement(element, "br").tail = line


def show(page: Element) -> None:
    """Expects a link within the page to be a bare `#`."""
    for element in list(page.iter(*_RULES)):
        # An earlier rule may have replaced the element or its parent.
        if (rule := _RULES.get(element.tag)) and element.getparent() is not None:
            rule(element)
    for element in page.xpath("//span[contains(@class, 'editsection') or contains(@class, 'skip')]"):
        if _CONTROL_CLASS.search(element.get("class")):
            replace(element, "")


def _drop_if_slight(element: Element) -> None:
    is_panel = element.get("role") == "tabpanel" or "aria-labelledby" in element.attrib
    if is_panel or element.get("hidden") == "until-found" or element.tag in ("html", "body", "td", "th"):
        return
    if size_of(raw_text(element)) < NOTICE_BYTES and element.find(".//pre") is None:
        remove(element) if element.tag in BLOCKS else replace(element, "")


def _label_icon_cells(page: Element) -> None:
    """In a table of features, an icon is often the whole answer."""
    for cell in [cell for cell in page.iter("td", "th") if len(cell) and not (cell.text or "").strip()]:
        seen = cell.xpath(".//text()[normalize-space()][not(ancestor::*[self::svg or @aria-hidden='true'])][1]")
        if seen or cell.xpath(".//table | .//input | .//img[@alt!='']"):
            continue
        label = cell.xpath("string((.//@aria-label | .//@title | .//title)[1])") or text_of(cell)
        classes = " ".join(cell.xpath(".//*/@class"))
        label = label or next((mark for mark, pattern in _ICON_CLASSES.items() if pattern.search(classes)), "")
        if label:
            icon = next(cell.iter("a"), cell[0])
            href = icon.get("href")
            replace(icon, label, "a")
            icon.set("href", href or "#")


def _link(link: Element) -> None:
    is_permalink = link.get("href") == "#" and text_of(link) in _PERMALINK_MARKS
    if is_permalink or (_CONTROL_CLASS.search(link.get("class", "")) and not _is_a_title(link)):
        replace(link, "")


def _is_a_title(link: Element) -> bool:
    """Some themes make the whole heading its own permalink."""
    parent = link.getparent()
    return parent.tag.startswith("h") and len(text_of(link)) > 1 and text_of(link) == text_of(parent)


def _image(image: Element) -> None:
    is_icon = next(image.iterancestors("a"), None) is not None and next(image.iterancestors("td", "th"), None) is None
    alt = "" if is_icon else image.get("alt", "")
    replace(image, alt and f" {alt} ")
    image.set("class", ALT)


def _drawing(svg: Element) -> None:
    words = " ".join(text_of(label) for label in svg.iter("text", "foreignobject"))
    replace(svg, words and f" {words} ")
    svg.set("class", ALT)


def _embedded(element: Element) -> None:
    """What cannot be read here can at least be followed."""
    href, label = (
        element.get("href"),
        element.get("title") or f"Embedded {'page' if 'frame' in element.tag else 'media'}",
    )
    is_pixel = element.get("width") in ("0", "1") or element.get("height") in ("0", "1")
    if href and href != "#" and not is_pixel:
        replace(element, f" {label} ", "a")
        element.attrib.update({"href": href, "class": ALT})
    elif element.tag != "object":
        replace(element, "")


def _button(button: Element) -> None:
    """A word of a sentence, a tab's label or a question that unfolds is text. "Copy" and "Share" are not."""
    before = button.getprevious()
    beside = (button.getparent().text if before is None else before.tail) or ""
    in_sentence = (beside + (button.tail or "")).strip()
    unfolds = "aria-controls" in button.attrib or "aria-expanded" in button.attrib or button.get("role") == "tab"
    is_title = next(button.iterancestors("h2", "h3", "h4", "h5", "dt", "summary", "th"), None) is not None
    label = text_of(button)
    is_copy = _CONTROL_LABEL.fullmatch(label) and not (beside.strip() and (button.tail or "").strip())
    if is_copy or not (in_sentence or unfolds or is_title or label.endswith(("?", "？"))):
        replace(button, "")
    elif not in_sentence:
        _set_apart(button)


def _set_apart(element: Element) -> None:
    element.tail = " " + (element.tail or "")


def _input(field: Element) -> None:
    kind = field.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        # Elsewhere, an unlabelled box is usually the hidden switch of a menu or of tabs.
        is_shown = next(field.iterancestors("li", "td", "p", "label", "fieldset"), None) is not None or (
            (field.tail or "").strip()
        )
        replace(field, ("[x] " if "checked" in field.attrib else "[ ] ") if is_shown else "")
    else:
        is_shown = kind not in ("hidden", "password", "submit", "button", "reset", "image", "file", "range", "search")
        replace(field, f" {field.get('value', '')} " if is_shown else "")


def _select(menu: Element) -> None:
    chosen = menu.xpath(".//option[@selected]") or menu.xpath("(.//option)[1]")
    shown = menu.iter("option") if "multiple" in menu.attrib or "size" in menu.attrib else chosen
    replace(menu, f" {', '.join(map(text_of, shown))} ")


def _ruby_parenthesis(element: Element) -> None:
    element.text = None  # Left unclosed, it holds the annotation that follows.


def _gauge(element: Element) -> None:
    if element.get("value") and not text_of(element):
        element.text = f"{element.get('value')} of {element.get('max', '1')}"


def _time(element: Element) -> None:
    if not text_of(element):
        element.text = element.get("datetime")


def _number_items(element: Element) -> None:
    """Give each item its number as it is shown, in `data-number`."""
    items = [
        item
        for child in element
        if child.tag not in LISTS
        for item in ([child] if child.tag == "li" else child.findall("li"))
    ]
    step = -1 if "reversed" in element.attrib else 1
    number = _integer(element.get("start"), len(items) if step < 0 else 1)
    for item in items:
        number = _integer(item.get("value"), number)
        item.set("data-number", _numeral(number, item.get("type") or element.get("type", "1")))
        number += step


def _integer(text: str | None, default: int) -> int:
    stated = _INTEGER.match(text or "")
    return int(stated[1]) if stated else default


def _numeral(number: int, style: str) -> str:
    if style not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    numeral = ""
    if style in "aA":
        while number:
            number, letter = divmod(number - 1, 26)
            numeral = chr(ord("a") + letter) + numeral
    for letters, value in _ROMAN.items():
        count, number = divmod(number, value)
        numeral += letters * count
    return numeral.upper() if style.isupper() else numeral


_RULES: dict[str, Callable[[Element], None]] = {
    **dict.fromkeys(("iframe", "frame", "video", "audio", "embed", "object"), _embedded),
    **dict.fromkeys(("meter", "progress"), _gauge),
    "a": _link,
    "button": _button,
    "img": _image,
    "input": _input,
    "label": _set_apart,
    "ol": _number_items,
    "rp": _ruby_parenthesis,
    "select": _select,
    "svg": _drawing,
    "time": _time,
}
