"""From a URL's fragment to the place that it names."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from searchweave.pages import keys, markdown
from searchweave.pages.definitions import definitions_of
from searchweave.pages.names import name_in
from searchweave.pages.places import PageMap, letters
from searchweave.pages.sources import IN_WHOLE, Source

# What may stand between two words of a quoted text: spaces, punctuation and a link's target.
_BETWEEN_WORDS = r"(?:\]\([^()\s]{0,500}+\)|[\W_]){0,20}+"
_LINES = re.compile(r"(?:L|lines?-)(\d{1,9})(?:C\d+)?(?:[-:]L?(\d{1,9})(?:C\d+)?)?")
_SECTION = re.compile(r"(?i)(?:section|appendix)-((?:\d+|[a-z])(?:\.\d+)*)")
_SECTION_NUMBER = re.compile(r"(?i)(?:(?:section|appendix) )?((?:\d+|[a-z])(?:\.\d+)*)[.:]?\s")


class Target(NamedTuple):
    """Only a range of lines has an `end`."""

    source: Source
    start: int
    end: int | None = None


def locate(fragment: str, sources: Sequence[Source]) -> Target | None:
    """`fragment` is as it stands in the URL, without the #. A page's own id wins, and then its content."""
    if fragment.startswith(IN_WHOLE):
        fragment, sources = fragment.removeprefix(IN_WHOLE), sources[-1:]
    anchor, _, directives = fragment.partition(":~:")
    for quoted in (each[5:] for each in directives.split("&") if each.startswith("text=")):
        for source in sources:
            if (offset := _quoted_text(quoted, source.places.text)) is not None:
                return Target(source, offset)
    name = unquote(anchor)
    for source in sources:
        for each in (anchor, name, f"user-content-{name}"):
            if each in source.places.anchors:
                return Target(source, source.places.anchors[each])
    if lines := _LINES.fullmatch(name):
        return _by_lines(sources[0], int(lines[1]), int(lines[2] or 0))
    for source in sources if name else ():
        if (offset := _without_anchor(name, source)) is not None:
            return Target(source, offset)
    return Target(sources[0], 0) if name.lower() == "top" else None


def _by_lines(source: Source, first: int, last: int) -> Target | None:
    first, last = sorted((first, last)) if last else (first, 0)
    if (start := source.places.line_start(first)) is None:
        return None
    return Target(source, start, (source.places.line_start(last + 1) or len(source.places.text)) if last else None)


def _without_anchor(name: str, source: Source) -> int | None:
    page = source.places
    if page.syntax and name.startswith("/"):
        return keys.offset_of(name, page.text, page.syntax)
    if (offset := _by_slug(name, page)) is not None:
        return offset
    if section := _SECTION.fullmatch(name):  # Compared loosely, 1.11 would be taken for 11.1.
        numbered = ((_SECTION_NUMBER.match(f"{each.title} "), each.offset) for each in page.headings)
        return next((offset for number, offset in numbered if number and number[1].lower() == section[1].lower()), None)
    for finder in (_by_parameter, _by_name):
        if (offset := finder(name, page)) is not None:
            return offset
    defined = definitions_of(wanted, [source]) if (wanted := name_in(name)) else []
    return defined[0].span.start if defined else None


def _by_slug(name: str, page: PageMap) -> int | None:
    return next((heading.offset for heading in page.headings if heading.name == name), None)


def _by_parameter(name: str, page: PageMap) -> int | None:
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
