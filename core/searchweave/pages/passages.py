"""Answering a query from one page or many: a name's definition, or else the passages that match best."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from searchweave.pages.cutting import Span
from searchweave.pages.definitions import Definition, definitions_of, endpoints_of
from searchweave.pages.names import name_in
from searchweave.pages.ranking import Passage, Ranking
from searchweave.pages.selection import GAP, Selection, place_of
from searchweave.pages.sources import Source

# The room for the nearest matches when a name is absent.
BRIEF_CHARS = 700
# The search for more passages ends with less room than this, or when this many have not fitted.
LEAST_ROOM = 40
MOST_MISFITS = 200
MOST_OTHERS_NAMED = 8
SIGNATURE_CHARS = 120


class Opening(NamedTuple):
    """Where a page's first words are taken from, and the most that they may hold."""

    start: int
    max_chars: int


class Choice(NamedTuple):
    """What one page gives. `best` is its best stretch, which lies in `source`."""

    content: str
    source: Source
    best: Span
    is_definition: bool
    shown: list[Span]  # The stretches of the page's content, in the order shown.
    outside: str  # The end of `content`, which is from outside the page's content.


@dataclass
class _Draft:
    selection: Selection
    best: dict[int, tuple[Source, Span]] = field(default_factory=dict)  # By page, the best page first.
    defined: set[int] = field(default_factory=set)
    others: str = ""


class Passages:
    """Pages are ranked once, and can then be cut to any size in time that depends on that size alone.

    `absent_name` is set if the query is a name that no page has.
    """

    def __init__(
        self, sources: Sequence[Source], query: str, *, keeps_link_targets: bool, most_pages: int | None = None
    ) -> None:
        self._sources, self._keeps_link_targets = sources, keeps_link_targets
        self._most_pages = most_pages or len(sources)
        name = name_in(query)
        self._definitions = definitions_of(name, sources) if name else endpoints_of(query, sources)
        self.is_answered = bool(self._definitions) and self._definitions[0].is_entry
        self.defining_spans = {each.span for each in self._definitions}
        self._ranking = Ranking([] if self.is_answered else sources, query)
        self.absent_words = [] if self._definitions else self._ranking.absent_words
        self._best_first = self._ranking.best_first
        self.absent_name = ""
        if name and name.is_code:  # Beside the name itself, passages that share only a word of it would be padding.
            with_name = [each for each in self._best_first if name.is_in(each.source, [_with_line_before(each)])]
            self._best_first = with_name if with_name or self._definitions else self._best_first
        if name and name.text.isascii() and not self._definitions:
            is_there = any(name.is_in(each, each.spans) for each in sources) if name.is_code else not self.absent_words
            self.absent_name = "" if is_there else name.text
        self.has_match = bool(self._definitions or self._best_first)
        for source in sources:  # This builds the indexes that choosing needs here, off the event loop.
            source.describe(len(source.places.text))
            source.places.frames  # noqa: B018

    def room(self, max_chars: int) -> int:
        return min(max_chars, BRIEF_CHARS) if self.absent_name else max_chars

    def choose(self, max_chars: int, opening: Opening | None) -> dict[int, Choice]:
        """By the index of each page that gives something, the best first. A definition replaces the openings."""
        draft = _Draft(Selection(max_chars := self.room(max_chars), self._keeps_link_targets))
        if self._definitions:
            self._add_definitions(draft, max_chars)
        elif opening:
            self._add_openings(draft, opening, max_chars)
        self._add_passages(draft)
        pages = dict.fromkeys([*draft.best, *(source.index for source in draft.selection.chosen)])
        return {index: self._choice(draft, index) for index in pages}

    def _add_definitions(self, draft: _Draft, max_chars: int) -> None:
        """The likeliest are given, the first even if only in part. Any others that could be meant are named."""
        selection, first = draft.selection, self._definitions[0]
        naming = min(len(_named(self._definitions[1:], first.source)), max_chars // 4)
        selection.room -= naming
        pages = len({each.source.index for each in self._definitions if each.is_likely})
        share = max_chars // min(pages, self._most_pages, 3) if self.is_answered else max_chars * 2 // 3
        left_out = []
        for each in self._definitions:
            source, span = each.source, each.span
            if selection.unchosen(source, span) != span:
                continue
            is_first = source.index not in draft.best
            part = selection.beginning(source, span, share) if is_first else span
            if each.is_likely and part and self._admits(draft, source) and selection.add(source, part, is_lead=True):
                draft.best.setdefault(source.index, (source, part))
                draft.defined.add(source.index)
            else:
                left_out.append(each)
        draft.others = _named(left_out, first.source, naming)

    def _add_openings(self, draft: _Draft, opening: Opening, max_chars: int) -> None:
        contents = [source for source in self._sources if not source.is_outside][: self._most_pages]
        for source in contents:
            room = min(opening.max_chars, max_chars // 2 // len(contents))
            rest = Span(opening.start, len(source.places.text))
            if rest.start < rest.end and (span := draft.selection.beginning(source, rest, room)):
                draft.selection.add(source, span, is_lead=True)

    def _add_passages(self, draft: _Draft) -> None:
        misfits = 0
        for passage in self._best_first:
            if draft.selection.room < LEAST_ROOM or misfits > MOST_MISFITS:
                break
            if not self._admits(draft, passage.source):
                continue
            if span := self._add_passage(draft.selection, passage, is_best=passage is self._best_first[0]):
                draft.best.setdefault(passage.source.index, (passage.source, span))
            else:
                misfits += 1

    def _add_passage(self, selection: Selection, passage: Passage, is_best: bool) -> Span | None:
        """The best passage is shown even if only in part."""
        source = passage.source
        if not (rest := selection.unchosen(source, passage.span)):
            return passage.span
        whole = selection.unchosen(source, passage.whole)
        for span in (whole, rest) if whole and whole.end >= rest.end else (rest,):
            if selection.add(source, span):
                return span
        if is_best and (longest := selection.longest_at(source, rest.start, selection.room) - LEAST_ROOM // 2) > 0:
            part = self._ranking.best_part(source.places, rest, longest)
            return part if selection.add(source, part) else None
        return None

    def _admits(self, draft: _Draft, source: Source) -> bool:
        pages = {each.index for each in draft.selection.chosen}
        return source.index in pages or len(pages) < self._most_pages

    def _choice(self, draft: _Draft, index: int) -> Choice:
        selection = draft.selection
        content, *outside = (source for source in self._sources if source.index == index)
        shown = [Span(run[0].start, run[-1].end) for run in selection.runs(content)]
        from_outside = "".join(map(selection.text, outside))
        others = draft.others if self._definitions and index == self._definitions[0].source.index else ""
        text = selection.text(content) + from_outside + others
        source, best = draft.best.get(index) or (content, shown[0])
        text = text.lstrip("\n") if text.startswith(GAP) else text
        return Choice(text, source, best, index in draft.defined, shown, from_outside)


def _with_line_before(passage: Passage) -> Span:
    """What follows a signature describes it, often without naming it."""
    return Span(max(passage.span.start - SIGNATURE_CHARS, 0), passage.span.end)


def _named(definitions: Sequence[Definition], beside: Source, max_chars: int = 1000) -> str:
    """A line with the fragments of those entries that are on the same page as `beside`."""
    own = [each for each in definitions if each.is_entry and each.source.index == beside.index]
    fragments = [place_of(each.source, each.span.start)[1] for each in own[:MOST_OTHERS_NAMED]]
    for count in range(len(fragments), 0, -1):
        more = f" and {len(own) - count:,} more" if count < len(own) else ""
        if len(line := f"{GAP}Other entries: {' '.join(fragments[:count])}{more}\n") <= max_chars:
            return line
    return ""
