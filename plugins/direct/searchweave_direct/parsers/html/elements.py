"""Leaving each element with the words that a browser shows for it."""

import re
from collections.abc import Callable

from searchweave_direct.parsers.html.formulas import tex_of_picture
from searchweave_direct.parsers.html.tree import BLOCKS, CONTROL, LISTS, Element, raw_text, replace, text_of

# A paragraph has no more elements than this, and a longer list of them is not worth searching.
MAX_INLINE_PARTS = 50
# A button that says more is text, or was left unclosed and holds the rest of the page.
MAX_CONTROL_CHARS = 30
# The class that marks text which stands for a picture.
ALT = "alt-text"

_LABELS = ("span", "a", "time")
_AS_BLOCK = re.compile(r"display:\s*(block|flex|grid)")
_KEEPS_LINES = re.compile(r"white-space:\s*pre")
_NOTE_MARK = re.compile(r"\d{1,3}|[*†‡]")
# Two words that touch, in a script that puts spaces between words.
_TOUCHING_WORDS = re.compile(r"[^\W\u2e00-\uffff]{2}\n[^\W\u2e00-\uffff]{2}")
_CONTROL_CLASS = re.compile(r"skip[-_ ]?(to|link)|editsection|headerlink|\bviewcode-link", re.IGNORECASE)
_CONTROL_LABEL = re.compile(r"(copy|copied|复制|複製|コピー).{0,15}", re.IGNORECASE)
_PERMALINK_MARKS = ("#", "¶", "§", "🔗", "\uf0c1", "\u200b")
_ICON_CLASSES = {"✓": re.compile(r"\b(check(mark)?|tick)\b"), "✗": re.compile(r"\b(times|xmark|cross)\b")}
_ROMAN = dict(m=1000, cm=900, d=500, cd=400, c=100, xc=90, l=50, xl=40, x=10, ix=9, v=5, iv=4, i=1)  # noqa: C408
_INTEGER = re.compile(r"\s*([-+]?\d{1,9})")


def show(page: Element) -> None:
    """Expects a link within the page to be a bare `#`."""
    for element in page.xpath("//*[@style][not(ancestor-or-self::pre or ancestor::code)]"):
        _apply_style(element)
    for label in page.iter(*_LABELS):
        if not label.tail:
            _part_from_next(label)
    for element in list(page.iter(*_RULES)):
        # An earlier rule may have replaced the element or its parent.
        if (rule := _RULES.get(element.tag)) and element.getparent() is not None:
            rule(element)


def _apply_style(element: Element) -> None:
    style = element.get("style")
    if element.tag == "span" and _AS_BLOCK.search(style):
        element.tag = "div"
    if (
        element.tag in ("div", "p", "span")
        and _KEEPS_LINES.search(style)
        and not element.xpath(".//pre | .//p | .//div")
    ):
        for part in list(element.iter()):
            first, *lines = (part.text or "").split("\n")
            part.text = first
            part[:0] = [_line(part, line) for line in lines]
            if part is not element:
                part.tail, *lines = (part.tail or "").split("\n")
                for line in reversed(lines):
                    part.addnext(_line(part, line))


def _line(beside: Element, text: str) -> Element:
    line_break = beside.makeelement("br")
    line_break.tail = text
    return line_break


def _text_around(element: Element) -> tuple[str, str]:
    """The bare text on either side of an element, looking out through the inline elements that hold only it."""
    while (parent := element.getparent()) is not None:
        previous = element.getprevious()
        before, after = (parent.text if previous is None else previous.tail) or "", element.tail or ""
        if (before + after).strip() or parent.tag in BLOCKS or parent.tag == "td" or len(parent) > 1:
            return before, after
        element = parent
    return "", ""


def _span(span: Element) -> None:
    classes = span.get("class", "")
    if ("editsection" in classes or "skip" in classes) and _CONTROL_CLASS.search(classes):
        replace(span, "")


def _part_from_next(label: Element) -> None:
    """Outside running text, a style sheet keeps labels apart. Spans that are alike may be the parts of one word."""
    after = label.getnext()
    if after is None or after.tag not in _LABELS:
        return
    first, second = raw_text(label), raw_text(after)
    end, start = first[-2:], second[:2]
    # With no word in either, they may be the digits of one number.
    joins_numbers = end[-1:].isdigit() and start[:1].isdigit() and any(map(str.isalpha, first + second))
    if not (joins_numbers or _TOUCHING_WORDS.fullmatch(f"{end}\n{start}")):
        return
    holder = next(label.iterancestors("p", "pre", "code", "time"), None)
    if holder is not None and holder.tag != "time":
        return
    classes = {label.get("class"), after.get("class")}
    are_alike = label.tag == after.tag == "span" and (None in classes or len(classes) == 1)
    if joins_numbers or not are_alike or (end.islower() and start.istitle()):
        label.tail = " "


def _emphasis(element: Element) -> None:
    """Markdown's stars cannot be told from those of a signature, as in `f(a, *args)`."""
    in_term = element.tag not in ("b", "strong") and next(element.iterancestors("dt"), None) is not None
    if in_term or "*" in raw_text(element) or _text_around(element)[0].endswith("*"):
        element.tag = "span"


def label_icon_cells(page: Element) -> None:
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
    label = text_of(link) if link.get("href") == "#" else None
    if label in _PERMALINK_MARKS or (_CONTROL_CLASS.search(link.get("class", "")) and not _is_a_title(link)):
        replace(link, "")
    elif label and _NOTE_MARK.fullmatch(label) and _touches_a_word(link):
        # A style sheet raises a footnote's mark. On the line, it would become part of the word or number before it.
        link.tag = "sup"


def _touches_a_word(link: Element) -> bool:
    is_touching = _text_around(link)[0][-1:].strip(" \n\t\xa0([§#-–")
    return bool(is_touching) and not link.xpath("ancestor::sup | ancestor::pre | ancestor::code | .//sup")


def _is_a_title(link: Element) -> bool:
    """Some themes make the whole heading its own permalink."""
    parent = link.getparent()
    return parent.tag.startswith("h") and len(text_of(link)) > 1 and text_of(link) == text_of(parent)


def _image(image: Element) -> None:
    if tex := tex_of_picture(image):
        replace(image, f"${tex}$")
        return
    is_icon = next(image.iterancestors("a"), None) is not None and next(image.iterancestors("td", "th"), None) is None
    alt = "" if is_icon else image.get("alt", "")
    if "alt" not in image.attrib and all(text.strip() for text in _text_around(image)):
        alt = "[image]"  # It stands for a part of its sentence.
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
    """A word of a sentence, a tab's label or a question that unfolds is text. "Share" is a control."""
    before, after = (text.strip() for text in _text_around(button))
    unfolds = "aria-controls" in button.attrib or "aria-expanded" in button.attrib or button.get("role") == "tab"
    is_title = next(button.iterancestors("h2", "h3", "h4", "h5", "dt", "summary", "th", "td"), None) is not None
    label = text_of(button)
    if before and after:
        return
    if not label or _CONTROL_LABEL.fullmatch(label):
        replace(button, "")
    elif not (before or after):
        if (
            unfolds
            or is_title
            or len(label) > MAX_CONTROL_CHARS
            or label.endswith(("?", "？"))
            or _is_amid_words(button)
        ):
            _set_apart(button)
        else:
            replace(button, label, CONTROL)


def _is_amid_words(button: Element) -> bool:
    """Whether it is part of a paragraph or item whose other words are in elements of their own."""
    block = next(button.iterancestors(*BLOCKS), None)
    if block is None or block.tag not in ("p", "li") or len(block) > MAX_INLINE_PARTS:
        return False
    return bool(block.xpath(".//text()[normalize-space()][not(ancestor::button or ancestor::a)]"))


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
    **dict.fromkeys(("b", "strong", "i", "em", "var"), _emphasis),
    "a": _link,
    "button": _button,
    "img": _image,
    "input": _input,
    "label": _set_apart,
    "ol": _number_items,
    "rp": _ruby_parenthesis,
    "select": _select,
    "span": _span,
    "svg": _drawing,
    "time": _time,
}
