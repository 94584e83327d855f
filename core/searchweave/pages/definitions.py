"""Finding where a page defines a name, such as `fs.rename` or `max_connections`, among the places that mention it."""

import re
from itertools import islice
from typing import NamedTuple, Self

from searchweave.pages import markdown
from searchweave.pages.places import PageMap, letters

LINE_CHARS = 300
# Judging a mention is slow, and no manual has nearly this many of one name.
MOST_MENTIONS = 10_000

_NAME = re.compile(r"([-$@]{0,2}\w[\w$-]*(?:(?:\.|::|#|->)[\w$-]+)*)(?:\(\))?")
_SEPARATOR = re.compile(r"\.prototype\.|\.|::|#|->")
_MARKUP = re.compile(r"\]\([^()\n]*\)|[`*\[\]\\]")
_LEAD = re.compile(r"^[\s#>|:+•]*(?:- +)?(?:[A-Z\d]{1,3}(?:\.\d+)*\.\s+|\d+(?:\.\d+)+\s+)?")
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
    for found in islice(markdown.in_windows(pattern, page.text), MOST_MENTIONS):
        start = markdown.start_of_line(page.text, found.start(), LINE_CHARS)
        if start is None or not (mention := _Mention.of(found, start)):
            continue
        if (score := _score(parts, mention, start, start in headings, page)) > best_score:
            best, best_score = start, score
    return best


class _Mention(NamedTuple):
    """A line that has the last part of the name, without its markup."""

    words_before: str
    name: str  # As it is written there, with any qualifier.
    after: str
    in_link: bool

    @classmethod
    def of(cls, found: re.Match[str], line_start: int) -> Self | None:
        """None if the line cannot be a definition: the name comes late, or in a list of parameters."""
        raw_before = found.string[line_start : found.start()]
        raw_after = found.string[found.end() : found.end() + LINE_CHARS].partition("\n")[0]
        before = _LEAD.sub("", _MARKUP.sub("", raw_before), count=1)
        qualifier = _QUALIFIER.search(before)
        if not qualifier:  # The end of a longer word.
            return None
        words_before = before[: qualifier.start()]
        if len(words_before.split()) > 4 or re.search(r"[=,]|\((?!\*?$)|\w ?\($|\w-$", words_before):
            return None
        name = ".".join(_SEPARATOR.split(qualifier[0] + found[0].replace("\\", "")))
        in_link = raw_before.count("[") > raw_before.count("]") and "](" in raw_after
        return cls(words_before, name, _MARKUP.sub("", raw_after).strip(" \r¶#"), in_link)

    @property
    def is_signature(self) -> bool:
        return self.after.startswith(("(", "<", ")("))

    @property
    def stands_alone(self) -> bool:
        """Whether the name is the subject of its line, and not a word in a sentence."""
        return self.is_signature or not self.after or self.after[0] in ":=|{–—-"

    @property
    def is_declared(self) -> bool:
        return self.stands_alone and bool(_KEYWORD.search(self.words_before))


def _score(parts: list[str], mention: _Mention, start: int, is_heading: bool, page: PageMap) -> float:
    """How much this mention, in the line that begins at `start`, looks like the definition. 0 is not at all."""
    wanted, written = "." + ".".join(parts), f".{mention.name}"
    offsets = range(start, start + 8)  # An anchor may come after a list's or a table's mark.
    anchors = [letters(name) for offset in offsets for name in page.names_at.get(offset, ())]
    has_anchor = any(anchor.endswith(letters(parts[-1])) for anchor in anchors)
    is_whole = written.lower().endswith(wanted.lower()) or any(anchor.endswith(letters(wanted)) for anchor in anchors)
    if not (is_whole or wanted.lower().endswith(written.lower())):
        return 0  # A member of something else.
    is_ordinary_word = len(parts) == 1 and parts[0].isalpha() and parts[0][1:].islower()
    if is_heading or has_anchor:
        is_plausible = has_anchor or mention.stands_alone or not is_ordinary_word
    else:
        may_be_a_use = page.is_code(start) or (is_ordinary_word and not mention.is_signature)
        is_plausible = mention.stands_alone and not mention.in_link and (mention.is_declared or not may_be_a_use)
    if not is_plausible:
        return 0
    evidence = [
        (4, is_heading or has_anchor),
        (4, is_whole),
        (2, mention.stands_alone or has_anchor),
        (2, written.endswith(wanted) or wanted.endswith(written)),  # In the same case.
        (1, written.lower() == wanted.lower()),
        (1, mention.is_declared),
        (1, len(parts) > 1 and parts[-2].lower() in page.describe(start)[0].lower()),
        (1, not mention.words_before.strip() or mention.is_declared),
        (0.5, mention.is_signature),
        (0.25, page.text.endswith(("\n\n", "\n\r\n"), 0, start)),  # It begins a paragraph.
    ]
    return 1 + sum(weight for weight, holds in evidence if holds)
