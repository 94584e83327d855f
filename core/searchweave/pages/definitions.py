"""Finding where a page defines a name, among the places that mention it."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import partial
from itertools import dropwhile, islice
from typing import NamedTuple, Self

from searchweave.pages import markdown
from searchweave.pages.cutting import Span
from searchweave.pages.names import SEPARATOR, Name
from searchweave.pages.places import PageMap, letters
from searchweave.pages.sources import Source

LINE_CHARS = 300
# Judging a mention is slow, and no manual has nearly this many of one name.
MOST_MENTIONS = 10_000
MOST_DEFINITIONS = 100
# One that scores within this of the best is as likely to be meant.
AS_LIKELY = 1.5

_MARKUP = re.compile(r"\]\([^()\n]*\)|[`*\[\]\\]")
_LEAD = re.compile(r"^[\s#>|:+•]*(?:- +)?(?:[A-Z\d]{1,3}(?:\.\d+)*\.\s+|\d+(?:\.\d+)+\s+)?")
_QUALIFIER = re.compile(r"(?<![\w$])(?:[\w$]+(?:\.|::|#|->))*$")
_OVERLOAD = re.compile(r"\(.*|-\d+$")  # How an anchor tells one of several with the same name.
# A call whose first argument is a literal is an example.
_SIGNATURE = re.compile(r"(?:\S+ ){0,3}?[\w.:]*\w ?\((?! ?(?:['\"]|-?\d)).*\)(?: ?(?:->|→|:) .*[^.])?")
_OPTION = re.compile(r"--?[A-Za-z?]\S*(?: \S+){0,3}(?<![\w)][.:])")
_KEYWORD = re.compile(r"(?i)\b(def|class|fn|func|function|struct|interface|enum|type|trait|const|define|macro)\b")


class Definition(NamedTuple):
    """One that `is_entry` is a part of a reference, and so the whole answer. Any other line only looks like one."""

    source: Source
    span: Span
    is_entry: bool
    is_likely: bool


class _Standing(IntEnum):
    MENTION = 0
    SIGNATURE = 1  # A paragraph that is a signature and no more, as in a manual whose anchors were lost.
    PLACE = 2


class _Candidate(NamedTuple):
    score: float
    start: int
    standing: _Standing


def definitions_of(name: Name, sources: Sequence[Source]) -> list[Definition]:
    """The likeliest first, and those that are equal in page order."""
    found = [
        (each, source)
        for source in sources
        for each in (_keys if source.places.syntax else _lines)(name, source)
        if source.span_at(each.start) and (each.standing == _Standing.PLACE or not source.is_outside)
    ]
    # A menu repeats the content's entries, and a summary their signatures.
    if any(each.standing and not source.is_outside for each, source in found):
        found = [(each, source) for each, source in found if not source.is_outside]
    least_standing = max([_Standing.SIGNATURE, *(each.standing for each, _ in found)])
    definitions: list[Definition] = []
    found.sort(key=lambda pair: -pair[0].score)
    for (score, start, standing), source in found[:MOST_DEFINITIONS]:
        is_entry = standing >= least_standing
        is_likely = not definitions or (is_entry and score >= found[0][0].score - AS_LIKELY)
        definitions.append(Definition(source, Span(start, _end(source.places, start)), is_entry, is_likely))
    return definitions


def endpoints_of(query: str, sources: Sequence[Source]) -> list[Definition]:
    """An API description has paths for keys. In any other text, a path is only words."""
    path = query.strip()
    with_keys = [source for source in sources if source.places.syntax]
    return definitions_of(Name(path, [path]), with_keys) if path.startswith("/") else []


def _keys(name: Name, source: Source) -> Iterator[_Candidate]:
    """The keys of that name under keys of its other parts. The upper ones are likelier to be meant."""
    *above, last = (part.lower() for part in name.parts)
    for place in source.places.headings:
        title = place.title.lower()
        is_whole = title == name.text.lower() or title.endswith(f".{name.text.lower()}")
        if is_whole or (title == last and {*above} <= {key.lower() for key in place.path}):
            is_same_case = place.title.endswith(name.parts[-1])
            yield _Candidate(4 * is_same_case - 2 * place.level, place.offset, _Standing.PLACE)


def _lines(name: Name, source: Source) -> Iterator[_Candidate]:
    page = source.places
    last = re.escape(name.parts[-1]).replace("_", r"\\?_")  # Markdown may escape an underscore.
    pattern = re.compile(rf"(?<![^\W_]){last}(?![^\W_]|\\?_\w|-\w)", re.IGNORECASE)
    headings = {heading.offset for heading in page.headings}
    best: dict[int, _Candidate] = {}
    for found in islice(markdown.in_windows(pattern, page.text), MOST_MENTIONS):
        start = markdown.start_of_line(page.text, found.start(), LINE_CHARS)
        mention = None if start is None else _Mention.of(found, start)
        if start is not None and mention and (judged := _judged(name.parts, mention, start, start in headings, source)):
            best[start] = max(judged, best.get(start, judged))
    yield from best.values()


def _end(page: PageMap, start: int) -> int:
    """A row is all of its definition. Any other line with no place of its own ends with its body."""
    block, end = page.block_at(start), page.section_end(start)
    if block.kind == "row":
        return block.end
    if page.is_place(start):
        return end
    if block.kind == "code":
        end = block.end
    furthest = min(end, start + markdown.WINDOW_CHARS)
    if indented := _indented_chars(page.text[start:furthest]):
        return start + indented
    later = page.blocks_in(block.end, furthest) if _is_signature(page, block) else ()
    after_description = dropwhile(partial(_is_signature, page), later)
    return next((each.start for each in after_description if _is_signature(page, each)), end)


def _is_signature(page: PageMap, block: markdown.Block) -> bool:
    """Whether a paragraph is one signature, or the spellings of a command's option, and no more."""
    if not (page.is_markdown and block.kind == "text"):
        return False
    first, *rest = page.text[block.start : min(block.end, block.start + 4 * LINE_CHARS)].strip().split("\n")
    if not rest and _SIGNATURE.fullmatch(markdown.plain(first)):
        return True
    return all(_OPTION.fullmatch(markdown.plain(line)) for line in (first, *rest))


def _indented_chars(text: str) -> int:
    """The length of the first line with the lines that are indented under it, or 0 if none are or they never end."""
    first, *rest = text.splitlines(keepends=True)
    length, has_body = len(first), False
    for line in rest:
        if _indent(line) > _indent(first) or line.lstrip().startswith((")", "]", "}", "{")):
            has_body = True
        elif line.strip("> \t\r\n"):
            return length if has_body else 0
        length += len(line)
    return 0


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip("> \t")) if line.strip("> \t\r\n") else 0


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
        name = ".".join(SEPARATOR.split(qualifier[0] + found[0].replace("\\", "")))
        in_link = raw_before.count("[") > raw_before.count("]") and "](" in raw_after
        return cls(words_before, name, _MARKUP.sub("", raw_after).strip(" \r¶#"), in_link)

    @property
    def is_signature(self) -> bool:
        is_sentence = re.search(r"\) [a-z]+ .*\.$", self.after)
        return self.after.startswith(("(", "<", ")(")) and not is_sentence

    @property
    def stands_alone(self) -> bool:
        """Whether the name is the subject of its line, and not a word in a sentence."""
        is_option = bool(_OPTION.fullmatch(f"{self.name} {self.after}"))
        return self.is_signature or is_option or not self.after or self.after[0] in ":=|{–—-"

    @property
    def is_declared(self) -> bool:
        return self.stands_alone and bool(_KEYWORD.search(self.words_before))

    def is_topic(self, is_ordinary_word: bool) -> bool:
        """Whether a heading is like "Pricing" or "Export to PDF". Other passages may have as much to say on that."""
        if self.is_signature or self.is_declared or self.words_before.strip("'\" ").endswith(":"):
            return False
        is_alone = self.stands_alone and not re.search(r"\w", self.words_before)
        return not is_alone or not self.name.isascii() or (is_ordinary_word and self.name.istitle())


def _judged(parts: list[str], mention: _Mention, start: int, is_heading: bool, source: Source) -> _Candidate | None:
    """How much this mention, in the line that begins at `start`, looks like the definition. None is not at all."""
    page = source.places
    wanted, written = "." + ".".join(parts), f".{mention.name}"
    offsets = range(start, start + 8)  # An anchor may come after a list's or a table's mark.
    anchors = [letters(_OVERLOAD.sub("", name)) for offset in offsets for name in page.names_at.get(offset, ())]
    has_anchor = any(anchor.endswith(letters(parts[-1])) for anchor in anchors)
    is_whole = written.lower().endswith(wanted.lower()) or any(anchor.endswith(letters(wanted)) for anchor in anchors)
    if not (is_whole or wanted.lower().endswith(written.lower())):
        return None  # A member of something else.
    is_ordinary_word = len(parts) == 1 and parts[0].isalpha() and parts[0][1:].islower()
    if is_heading or has_anchor:
        is_plausible = has_anchor or mention.stands_alone or not is_ordinary_word
    else:
        may_be_a_use = page.block_at(start).kind == "code" or (is_ordinary_word and not mention.is_signature)
        is_plausible = mention.stands_alone and not mention.in_link and (mention.is_declared or not may_be_a_use)
        # A bare name that ends its section is a "see also".
        is_bare = mention.after in ("", "()") and not mention.is_declared
        is_plausible &= not (
            is_bare and "\n" not in page.text[start : min(page.section_end(start), start + LINE_CHARS)].strip()
        )
    if not is_plausible:
        return None
    if is_heading:
        standing = _Standing.MENTION if mention.is_topic(is_ordinary_word) else _Standing.PLACE
    elif has_anchor:
        standing = _Standing.PLACE
    else:
        standing = _Standing.SIGNATURE if _is_signature(page, page.block_at(start)) else _Standing.MENTION
    labels = re.findall(r"\w+", " ".join([source.title, *page.path_at(start)]))
    evidence = [
        (4, is_heading or has_anchor),
        (4, is_whole),
        (2, mention.stands_alone or has_anchor),
        (2, written.endswith(wanted) or wanted.endswith(written)),  # In the same case.
        (1, written.lower() == wanted.lower()),
        (1, mention.is_declared),
        (2, len(parts) > 1 and (is_whole or letters(parts[-2]) in map(letters, labels))),
        (1, not mention.words_before.strip() or mention.is_declared),
        (0.5, mention.is_signature),
        (0.25, page.text.endswith(("\n\n", "\n\r\n"), 0, start)),  # It begins a paragraph.
    ]
    return _Candidate(sum(weight for weight, holds in evidence if holds), start, standing)
