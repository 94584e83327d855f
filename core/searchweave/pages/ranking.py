"""Cutting a page into passages, and ranking them for a query by BM25."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from searchweave.pages.markdown import Block
from searchweave.pages.places import PageMap
from searchweave.pages.words import is_lone_character, terms, words

SHORTEST_PASSAGE = 200
LONGEST_PASSAGE = 600
K1, B = 1.2, 0.75

_BREAKS = (("\n",), (". ", "? ", "! ", "。", "！", "？"), (" ", "，"))


class Span(NamedTuple):
    start: int
    end: int


class Passage(NamedTuple):
    """`whole` is larger than `span` for a piece of code: it takes in the whole block."""

    span: Span
    whole: Span


class Ranking:
    def __init__(self, page: PageMap, query: str) -> None:
        self._text = page.text
        self._terms = set(terms(query))
        self._characters = list(filter(is_lone_character, self._terms))
        self.passages = list(_passages(page))
        counts = [self._count(passage.span) for passage in self.passages]
        holding = Counter(term for _, matches in counts for term in matches)
        self._rarity = {term: math.log(1 + (len(counts) - held + 0.5) / (held + 0.5)) for term, held in holding.items()}
        self._mean_length = max(sum(length for length, _ in counts), 1) / max(len(counts), 1)
        scores = {index: self._score(*count) for index, count in enumerate(counts) if count[1]}
        self.best_first = [self.passages[index] for index in sorted(scores, key=scores.__getitem__, reverse=True)]
        self.absent_words = [word for word in dict.fromkeys(words(query)) if holding.keys().isdisjoint(terms(word))]

    def best_part(self, span: Span, longest: int) -> Span:
        return max(_pieces(self._text, span, longest), key=lambda piece: self._score(*self._count(piece)))

    def _count(self, span: Span) -> tuple[int, Counter[str]]:
        """A passage's length in terms, and how often it has each of the query's."""
        passage = self._text[span.start : span.end]
        found = terms(passage)
        lone = [each for each in self._characters for _ in range(passage.count(each))]
        return len(found), Counter(filter(self._terms.__contains__, found + lone))

    def _score(self, length: int, matches: Counter[str]) -> float:
        damping = K1 * (1 - B + B * length / self._mean_length)
        return sum(self._rarity.get(term, 0) * count / (count + damping) for term, count in matches.items())


def cut(text: str, start: int, limit: int) -> int:
    """The last line end, else sentence end, else space, in the later part of this stretch."""
    for marks in _BREAKS:
        ends = [at + len(mark) for mark in marks if (at := text.rfind(mark, start + (limit - start) // 3, limit)) >= 0]
        if ends:
            return max(ends)
    return limit


def _passages(page: PageMap) -> Iterator[Passage]:
    """They cover the whole text. A short one joins the next, unless a new section begins there."""
    section_starts = {place.offset for place in page.places}
    start, last = 0, Block(0, 0, "heading")
    for block in page.blocks:
        if start < block.start and block.start in section_starts and last.kind != "heading":
            yield Passage(Span(start, block.start), Span(start, block.start))
            start = block.start
        block_start = start
        for piece in _pieces(page.text, Span(block.start, block.end), LONGEST_PASSAGE):
            ends_long_code = block.kind == "code" and piece.end == block.end and start > block_start
            if piece.end - start >= SHORTEST_PASSAGE or piece.end == len(page.text) or ends_long_code:
                span = Span(start, piece.end)
                yield Passage(span, Span(block_start, block.end) if block.kind == "code" else span)
                start = piece.end
        last = block if block.end - block.start > 2 else last  # A blank line after a heading changes nothing.


def _pieces(text: str, span: Span, longest: int) -> Iterator[Span]:
    start = span.start
    while span.end - start > longest:
        end = cut(text, start, start + longest)
        yield Span(start, end)
        start = end
    yield Span(start, span.end)
