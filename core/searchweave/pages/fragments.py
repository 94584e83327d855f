"""From a URL's fragment to the offset that it names."""

import re
from urllib.parse import parse_qsl, unquote

from searchweave.pages import markdown
from searchweave.pages.definitions import definition_of
from searchweave.pages.places import PageMap, letters

# What may stand between two words of a quoted text: spaces, punctuation and a link's target.
_BETWEEN_WORDS = r"(?:\]\([^()\s]{0,500}+\)|[\W_]){0,20}+"


def locate(fragment: str, page: PageMap) -> int | None:
    """`fragment` is as it stands in the URL, without the #."""
    anchor, _, directives = fragment.partition(":~:")
    for directive in directives.split("&"):
        if directive.startswith("text=") and (offset := _quoted_text(directive[5:], page.text)) is not None:
            return offset
    if not anchor:
        return None
    name = unquote(anchor)
    for each in (anchor, name, f"user-content-{name}"):
        if each in page.anchors:
            return page.anchors[each]
    for finder in (_by_slug, _by_number, _by_name, definition_of):
        if (offset := finder(name, page)) is not None:
            return offset
    return 0 if name.lower() == "top" else None


def _by_slug(name: str, page: PageMap) -> int | None:
    return next((heading.offset for heading in page.headings if heading.name == name), None)


def _by_number(name: str, page: PageMap) -> int | None:
    if lines := re.fullmatch(r"(?:L|lines?-)(\d{1,9})(?:C\d+)?(?:[-:]L?\d+(?:C\d+)?)?", name):
        return page.line_start(int(lines[1]))
    parameters = dict(parse_qsl(name.lower()))
    if (char := parameters.get("char", "")).isdecimal() and len(char) < 10 and int(char) < len(page.text):
        return int(char)
    if "page" in parameters:
        return page.anchors.get(f"page={parameters['page'].lstrip('0')}")
    return page.anchors.get(dict(parse_qsl(name)).get("nameddest", ""))


def _by_name(name: str, page: PageMap) -> int | None:
    """Sites make slugs in many ways, and number a repeated one, so only letters and digits are compared."""
    name = name.removeprefix("user-content-")
    if not (wanted := letters(name)):
        return None
    offsets: dict[str, list[int]] = {}
    for heading in page.headings:
        for title in {letters(heading.title), letters(re.sub(r"^[A-Z]?[\d.]+\s", "", heading.title))}:
            offsets.setdefault(title, []).append(heading.offset)
    if wanted in offsets:
        return offsets[wanted][0]
    if (repeat := re.fullmatch(r"(.+)[-_](\d{1,3})", name)) and len(same := offsets.get(letters(repeat[1]), [])) > 1:
        return same[min(int(repeat[2]), len(same) - 1)]
    return next((offset for anchor, offset in page.anchors.items() if letters(anchor) == wanted), None)


def _quoted_text(directive: str, text: str) -> int | None:
    """The directive is `[prefix-,]start[,end][,-suffix]`. Its context chooses among repeats, but is not required."""
    parts = directive.split(",")
    prefix = parts.pop(0)[:-1] if len(parts) > 1 and parts[0].endswith("-") else ""
    suffix = parts[1][1:] if len(parts) == 2 and parts[1].startswith("-") else ""
    before, start, after = map(_as_pattern, (prefix, parts[0], suffix))
    if not start:
        return None
    in_context = _BETWEEN_WORDS.join(filter(None, [before, f"({start})", after]))
    for pattern in dict.fromkeys([in_context, f"({start})"]):
        if found := next(markdown.in_windows(re.compile(rf"(?<![a-z]){pattern}", re.IGNORECASE), text), None):
            line_start = markdown.start_of_line(text, found.start(1), within=200)
            return found.start(1) if line_start is None else line_start
    return None


def _as_pattern(quoted: str) -> str:
    return _BETWEEN_WORDS.join(re.findall(r"[^\W_]{1,40}", unquote(quoted))[:30])
