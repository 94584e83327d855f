"""Code and tables, rewritten in the plain forms that survive conversion to Markdown."""

import re
from typing import Any

Element = Any  # lxml ships no types.

_LINE_NUMBER = re.compile(r"line-?(no|num)|gutter|\blnt?\b|user-select: ?none", re.IGNORECASE)
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-source-|highlight-|brush: ?|sourceCode )([\w+#-]+)")
_OTHER_BLOCKS = (
    "//xmp",
    "//code[contains(@style, 'white-space') and contains(@style, 'pre') and contains(., '\n')]",
    "//div[@class='fragment'][div[@class='line']]",  # Doxygen
)
_NO_LANGUAGE = ("default", "none", "text", "plaintext")
# A fence cannot stand inside what these become.
_ONE_LINE = ("a", "b", "strong", "i", "em", "code", "tt", "kbd", "samp", "dt", "h1", "h2", "h3", "h4", "h5", "h6")


def text_of(element: Element) -> str:
    return " ".join(element.text_content().split())


def replace(element: Element, text: str) -> None:
    """Put plain text in an element's place."""
    element.clear(keep_tail=True)
    element.tag, element.text = "span", text


def plain_code(page: Element) -> None:
    """Leave each block of code as `<pre><code class="language-x">text</code></pre>`."""
    for block in page.xpath(" | ".join(_OTHER_BLOCKS)):
        block.tag = "pre"
        for tooltip in block.xpath("div[@class='ttc']"):
            replace(tooltip, "")
    for block in page.xpath("//pre[not(ancestor::pre)]"):
        language, code = _language(block), _code(block)
        if not code.strip() or _is_gutter(block, code):
            replace(block, "")
            continue
        block.clear(keep_tail=True)
        block.append(block.makeelement("code", {"class": f"language-{language}"} if language else {}))
        block[0].text = code
        for wrapper in list(block.iterancestors(_ONE_LINE)):
            wrapper.tag = "div"


def flatten_layout_tables(main: Element) -> None:
    """A Markdown cell is one line, so a table that holds code, sections or other tables becomes a run of blocks."""
    layouts = ".//table[@role='presentation' or .//pre or .//table or .//h1 or .//h2 or not(.//tr/*[2])]"
    for table in main.xpath(layouts):
        _label_cells(table.xpath("tr | */tr"))
        for part in table.xpath(". | caption | thead | tbody | tfoot | tr | */tr | tr/td | tr/th | */tr/td | */tr/th"):
            part.tag = "div"


def _label_cells(rows: list[Element]) -> None:
    """Name each cell's column, which will no longer be plain from its place."""
    if not rows or len(rows[0]) < 2 or any(cell.tag != "th" for cell in rows[0]):
        return
    labels = [text_of(cell) for cell in rows[0]]
    for row in rows[1:]:
        if len(row) == len(labels):
            for label, cell in zip(labels, row, strict=True):
                if label and text_of(cell):
                    cell.text = f"{label.rstrip(':')}: {cell.text or ''}"


def _code(block: Element) -> str:
    for part in list(block.iterdescendants()):
        if part.tag == "br":
            replace(part, "\n")
        elif part.tag in ("button", "script", "style", "svg") or _is_line_number(part):
            replace(part, "")
    # Some highlighters give each line an element and leave the line ends to CSS.
    unbroken = "\n" not in block.text_content().strip()
    for line in reversed(block.xpath(".//div | .//p | .//li" + " | .//span[@class='line']" * unbroken)):
        if not line.text_content().endswith("\n") and not (line.tail or "").startswith("\n"):
            line.tail = "\n" + (line.tail or "")
    code: str = block.text_content()
    return code.replace("\xa0", " ").strip("\n")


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
        if re.fullmatch(r"[\w+#-]{1,30}", language) and language not in _NO_LANGUAGE:
            return language
    return ""
