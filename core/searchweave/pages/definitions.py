"""Finding where a page defines a name, such as `fs.rename` or `max_connections`, among the places that mention it."""

import re
from bisect import bisect_right

from searchweave.pages import markdown
from searchweave.pages.places import PageMap, letters

LINE_CHARS = 300

_NAME = re.compile(r"([-$@]{0,2}\w[\w$-]*(?:(?:\.|::|#|->)[\w$-]+)*)(?:\(\))?")
_SEPARATOR = re.compile(r"\.prototype\.|\.|::|#|->")
_MARKUP = re.compile(r"\]\([^()\n]*\)|[`*\[\]\\]")
_LEAD = re.compile(r"[\s#>|:+•]*(?:- +)?(?:[A-Z\d]{1,3}(?:\.\d+)*\.\s+|\d+(?:\.\d+)+\s+)?")
_QUALIFIER = re.compile(r"(?<![\w$])(?:[\w$]+(?:\.|::|#|->))*$")
_KEYWORD = re.compile(r"(?i)\b(def|class|fn|func|function|struct|interface|enum|type|trait|const|define|macro)\b")


def definition_of(query: str, page: PageMap) -> int | None:
    """The start of the heading or signature that defines it, if the query is a name and there is one."""
    if not (name := _NAME.fullmatch(query.strip("`'\" ")[:200])):
        return None
    parts = _SEPARATOR.split(name[1])
    last = re.escape(parts[-1]).replace("_", r"\\?_")  # Markdown may escape an underscore.
    pattern = re.compile(rf"(?<![^\W_]){last}(?![^\W_]|\\?_\w|-\w)", re.IGNORECASE)
    headings = {heading.offset for heading in page.headings}
    best, best_score = None, 0.0
    for found in markdown.in_windows(pattern, page.text):
        start = page.text.rfind("\n", max(found.start() - LINE_CHARS, 0), found.start()) + 1
        if (start or found.start() < LINE_CHARS) and (
            score := _score(parts, found, start, start in headings, page)
        ) > best_score:
            best, best_score = start, score
    return best


def _score(parts: list[str], found: re.Match[str], start: int, is_heading: bool, page: PageMap) -> float:
    """How much this mention, in the line that begins at `start`, looks like the definition. 0 is not at all."""
    raw_before = page.text[start : found.start()]
    before = _MARKUP.sub("", raw_before)
    after = _MARKUP.sub("", page.text[found.end() : found.end() + LINE_CHARS].partition("\n")[0]).strip(" ¶#")
    lead, qualifier = _LEAD.match(before), _QUALIFIER.search(before)
    assert lead and qualifier
    words_before = before[lead.end() : qualifier.start()]
    if len(words_before.split()) > 4 or re.search(r"[(=,]|\w[-_]$", words_before):
        return 0

    wanted, written = (
        ".".join(["", *parts]).lower(),
        ".".join(["", *_SEPARATOR.split(qualifier[0] + parts[-1])]).lower(),
    )
    anchors = [name for offset in range(start, found.start() + 1) for name in page.names_at.get(offset, ())]
    has_full_anchor = any(letters(anchor).endswith(letters(wanted)) for anchor in anchors)
    if not (written.endswith(wanted) or wanted.endswith(written) or has_full_anchor):
        return 0  # A member of something else.
    has_anchor = any(letters(anchor).endswith(letters(parts[-1])) for anchor in anchors)
    is_signature = bool(re.match(r"\s?[(<]", after))
    stands_alone = is_signature or not after or bool(re.match(r"[:=|{–—-]", after))
    is_declared = bool(_KEYWORD.search(words_before)) and stands_alone
    is_ordinary_word = len(parts) == 1 and parts[0].isalpha() and parts[0][1:].islower()
    if not (is_heading or has_anchor):
        in_link = (
            raw_before.count("[") > raw_before.count("]") and "](" in page.text[found.end() : found.end() + LINE_CHARS]
        )
        in_code = page.blocks[bisect_right(page.blocks, start, key=lambda block: block.start) - 1].kind == "code"
        if (
            in_link
            or not stands_alone
            or (not is_declared and (in_code or (is_ordinary_word and not after.startswith("("))))
        ):
            return 0
    elif is_ordinary_word and not stands_alone and not has_anchor:
        return 0

    in_context = len(parts) > 1 and parts[-2].lower() in page.describe(start)[0].lower()
    return (
        1
        + 4 * (is_heading or has_anchor)
        + 4 * (written.endswith(wanted) or has_full_anchor)
        + 2 * (stands_alone or has_anchor)
        + (written == wanted or has_full_anchor)
        + 2
        * (
            found[0].replace("\\", "") == parts[-1]
            and (len(parts) == 1 or qualifier[0].rstrip(".:#->").endswith(parts[-2]) or not qualifier[0])
        )
        + is_declared
        + in_context
        + is_signature / 2
        - len(words_before.split()) / 4 * (not (is_declared or has_anchor))
    )
