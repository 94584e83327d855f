"""Blocks of code, freed of line numbers, buttons and labels."""

import re

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers.html.tree import BLOCKS, Element, raw_text, replace, text_of

_LINE_NUMBER = re.compile(r"line-?(no|num)|gutter|\blnt?\b|user-select: ?none", re.IGNORECASE)
_NUMBER_TOKEN = re.compile(r"\b(m[if]?|dv|num|number|numeric|literal|constant)\b")
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-source-|highlight-|brush: ?|sourceCode )([\w+#-]+)")
_LANGUAGE_NAME = re.compile(r"[\w+#-]{1,30}")
_NO_LANGUAGE = ("default", "none", "text", "plaintext")
# Separate paths, because libxml2 takes quadratic time over a union.
_OTHER_BLOCKS = (
    "//div[@class='fragment'][div[@class='line']]",  # Doxygen
    "//table[descendant::tr[1]/td[contains(@class, 'blob-code')]]",  # Gists
    "//table[descendant::tr[1]/td[@class='code']//div[starts-with(@class, 'line ')]]",  # SyntaxHighlighter
)
_MAY_BE_CODE = (
    "//*[self::code or self::div and (contains(@class, 'ode') or contains(@style, 'pre'))]"
    "[not(.//pre or .//p or .//div or .//li or .//table)][contains(., '\n') or .//br][not(ancestor::pre)]"
)
_CODE_CLASS = re.compile(r"(^|\s)(code|source-?code|\S*code[-_]?(block|snippet|sample|example))(\s|$)", re.IGNORECASE)
_CODE_STYLE = re.compile(r"white-space:\s*pre\s*(;|!|$)|white-space:\s*pre.*mono|mono.*white-space:\s*pre")
_LINES = ("div", "p", "li", "tr")
# A fence cannot stand inside what these become.
_ONE_LINE = ("code", "tt", "kbd", "samp", "dt", "h1", "h2", "h3", "h4", "h5", "h6")


def plain_code(page: Element) -> None:
    """Leave each block as `<pre lang="x">`, with only text and anchors in it."""
    others = [block for path in _OTHER_BLOCKS for block in page.xpath(path)]
    others += filter(_is_block_of_code, page.xpath(_MAY_BE_CODE))
    for block in [*page.iter("xmp", "listing", "plaintext", "textarea"), *others]:
        if block.tag == "table":
            for gap in block.xpath(".//text()[not(normalize-space())][not(ancestor::td) or parent::div/div]"):
                setattr(gap.getparent(), "tail" if gap.is_tail else "text", None)
        block.tag = "pre"
        for tooltip in block.xpath("div[@class='ttc']"):
            replace(tooltip, "")
    for block in page.xpath("//pre[not(ancestor::pre)]"):
        language = _language(block)
        if len(block):
            _drop_controls(block)
            language = _take_label(block, language)
            _drop_counted_lines(block)
            _end_lines(block)
        code = raw_text(block)
        if not code.strip() or _is_gutter(block, code):
            replace(block, "")
            continue
        _flatten(block, code)
        block.set("lang", language)
        for wrapper in list(block.iterancestors(_ONE_LINE)):
            wrapper.tag = "div"


def _is_block_of_code(element: Element) -> bool:
    """Whether a `<div>` or `<code>` has lines of code, which a style sheet keeps as a `<pre>` would."""
    classes, style = element.get("class", ""), element.get("style", "")
    has_breaks = element.find(".//br") is not None
    if not has_breaks and "\n" not in raw_text(element).strip():
        return False
    if element.tag == "div":
        return bool(_CODE_CLASS.search(classes) or _CODE_STYLE.search(style))
    if re.search(r"white-space:\s*pre", style) or re.search(r"\bblock\b", classes):
        return True
    parent, previous = element.getparent(), element.getprevious()
    beside = f"{(parent.text if previous is None else previous.tail) or ''}{element.tail or ''}"
    neighbours = {each.tag for each in (previous, element.getnext()) if each is not None}
    stands_alone = not beside.strip() and neighbours <= BLOCKS and parent.tag in BLOCKS
    return stands_alone and bool(has_breaks or neighbours or _LANGUAGE.search(classes))


def _drop_controls(block: Element) -> None:
    for part in list(block.iterdescendants()):
        if part.tag == "br":
            replace(part, "\n")
        elif part.tag in ("button", "svg") or _is_line_number(part):
            replace(part, "")


def _take_label(block: Element, language: str) -> str:
    """Some sites put a bar with the language's name inside the block, above the code."""
    bar = block[0]
    if (block.text or "").strip() or len(block) < 2 or bar.tag == "code" or bar.find(".//code") is not None:
        return language
    label = text_of(bar)
    is_bar = bar.tag == "div" or label.lower() == language or re.search("lang|label|head|title", bar.get("class", ""))
    codes = block.findall(".//code")
    if not (is_bar and len(codes) == 1 and _LANGUAGE_NAME.fullmatch(label)):
        return language
    replace(bar, "")
    block.text = bar.tail = None
    return language or label.lower()


def _drop_counted_lines(block: Element) -> None:
    """Line numbers that have no telling class: every line starts with an element that holds only the next number."""
    numbers: list[Element] = []
    followers: list[str] = []
    is_line_start = True
    for event, part in etree.iterwalk(block, events=("start", "end")):
        text = (part.text if event == "start" else part is not block and part.tail) or ""
        is_line_start |= event == "start" and _is_line(part) and len(followers) == len(numbers)
        is_number = event == "start" and not len(part) and text.strip().isdecimal() and len(text) < 10
        if is_number and not _NUMBER_TOKEN.search(part.get("class", "")) and (is_line_start or _opens_line(part)):
            followers += [""] * (len(numbers) - len(followers))
            numbers.append(part)
            is_line_start = False
            continue
        first, *later = text.split("\n")
        if (is_line_start and first.strip()) or any(map(str.strip, later)):
            return
        if text and len(followers) < len(numbers):
            followers.append(first[:1])
        is_line_start |= bool(later)
    counted = [int(number.text) for number in numbers]
    # Output may count too, as in "1 apple" or "1. Step", but its numbers do not touch the words.
    is_glued = any(follower.strip(" \t.,:)") for follower in followers) or all(
        n.text != n.text.strip() for n in numbers
    )
    if len(counted) > 1 and is_glued and counted == list(range(counted[0], counted[0] + len(counted))):
        for number in numbers:
            replace(number, "")


def _is_line(part: Element) -> bool:
    return part.tag in _LINES or part.get("class") == "line"


def _opens_line(part: Element) -> bool:
    line = part.getparent()
    return _is_line(line) and line[0] is part and not line.text


def _end_lines(block: Element) -> None:
    """Some highlighters give each line an element and leave the line ends to CSS."""
    is_unbroken = "\n" not in raw_text(block).strip()
    for line in reversed(
        [part for part in block.iterdescendants() if part.tag in _LINES or (is_unbroken and _is_line(part))]
    ):
        if not raw_text(line).endswith("\n") and not (line.tail or "").startswith("\n"):
            line.tail = "\n" + (line.tail or "")


def _flatten(block: Element, code: str) -> None:
    if block.xpath(".//*[@id or @name]"):
        for part in block.iterdescendants():
            part.tag = "a" if part.tag == "a" else "span"
            part.attrib.pop("href", None)
            part.text, part.tail = (text and text.replace("\xa0", " ") for text in (part.text, part.tail))
        block.text = block.text and block.text.replace("\xa0", " ")
    else:
        del block[:]
        block.text = code.replace("\xa0", " ")


def _is_line_number(part: Element) -> bool:
    looks = part.get("class", "") + " " + part.get("style", "")
    return len(looks) > 2 and bool(_LINE_NUMBER.search(looks)) and text_of(part).replace(" ", "").isdecimal()


def _is_gutter(block: Element, code: str) -> bool:
    """Whether this block is only the line numbers of the one beside it."""
    beside = "following-sibling::*[1][self::pre] | ancestor::td[1]/following-sibling::td//pre"
    numbered = "".join(code.split()).isdecimal()
    return numbered and bool(block.xpath(beside)) and bool(block.xpath("ancestor::td") or _is_line_number(block))


def _language(block: Element) -> str:
    for element in [*block.findall(".//code")[:1], block, *list(block.iterancestors())[:2]]:
        named = _LANGUAGE.search(element.get("class", ""))
        language = element.get("data-language") or element.get("data-lang") or (named[1] if named else "")
        if _LANGUAGE_NAME.fullmatch(language) and language not in _NO_LANGUAGE:
            return language
    return ""
