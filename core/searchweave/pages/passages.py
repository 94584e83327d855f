"""Answering a question about a page: its opening, then the passages that match best (BM25), in page order."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

GAP = "\n\n[…]\n\n"
SHORTEST_PASSAGE = 200
LONGEST_PASSAGE = 600
K1, B = 1.2, 0.75

_UNSPACED = r"\u0e00-\u0e7f\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
_WORD = re.compile(rf"((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)|([{_UNSPACED}]+)")
_BOUNDARY = re.compile(r"^[ \t]*(`{3,}|~{3,})(.*)\n?|\n[ \t\r]*\n", re.MULTILINE)
_BREAKS = (("\n",), (". ", "? ", "! ", "。", "！", "？"), (" ", "，"))


class Span(NamedTuple):
    start: int
    end: int
    is_code: bool = False


class Passages:
    """A page's passages, ranked once for a query and then cut to any size."""

    def __init__(self, text: str, query: str) -> None:
        self._text = text
        self._spans = list(_passages(text))
        self._terms = set(_terms(query))
        self._characters = [term for term in self._terms if re.fullmatch(f"[{_UNSPACED}]", term)]
        self._best_first = self._ranked(self._spans)
        self._ranked_parts: dict[tuple[Span, int], list[Span]] = {}

    @property
    def any_match(self) -> bool:
        return bool(self._best_first)

    def select(self, max_chars: int) -> tuple[str, int]:
        """The text to show, and where its opening ends."""
        text = self._text
        if len(text) <= max_chars or not self._best_first:
            return text[:max_chars], min(max_chars, len(text))
        half = max_chars // 2
        opening = max((span.end for span in self._spans if span.end <= half), default=0) or _cut(text, 0, half)
        chosen, room = [Span(0, opening)], max_chars - opening
        for span in self._candidates(opening, room - len(GAP)):
            if room <= len(GAP):
                break
            if 0 < span.end - span.start <= room - len(GAP):
                chosen.append(span)
                room -= span.end - span.start + len(GAP)
        if len(chosen) == 1:  # Every match is in the opening.
            return text[:max_chars], max_chars
        runs = list(_runs(sorted(chosen)))
        return GAP.join(text[start:end] for start, end, _ in runs), runs[0].end

    def _candidates(self, opening: int, room: int) -> Iterator[Span]:
        """The matches after the opening. The best is worth showing in part, if it cannot be shown whole."""
        matches = (span for span in self._best_first if span.end > opening)
        for rank, span in enumerate(matches):
            parts = [span]
            if rank == 0 and span.end - max(span.start, opening) > room > 0:
                parts = self._parts(span, min(room, LONGEST_PASSAGE))
            yield from (part._replace(start=max(part.start, opening)) for part in parts)

    def _parts(self, span: Span, longest: int) -> list[Span]:
        longest = longest if longest == LONGEST_PASSAGE else 2 ** int(math.log2(longest))  # Few sizes, few rankings.
        if (span, longest) not in self._ranked_parts:
            self._ranked_parts[span, longest] = self._ranked(list(_pieces(self._text, span, longest)))
        return self._ranked_parts[span, longest]

    def _ranked(self, spans: list[Span]) -> list[Span]:
        lengths, matches = [], []
        for span in spans:
            passage = self._text[span.start : span.end]
            terms = _terms(passage)
            lengths.append(len(terms))
            # The page is indexed by pairs of characters, so a lone one in the query is counted apart.
            terms += [each for each in self._characters for _ in range(passage.count(each))]
            matches.append(Counter(filter(self._terms.__contains__, terms)))
        holding = Counter(term for counts in matches for term in counts)
        rarity = {term: math.log(1 + (len(spans) - count + 0.5) / (count + 0.5)) for term, count in holding.items()}
        mean_length = max(sum(lengths), 1) / max(len(spans), 1)

        def score(index: int) -> float:
            damping = K1 * (1 - B + B * lengths[index] / mean_length)
            return sum(rarity[term] * count / (count + damping) for term, count in matches[index].items())

        return [
            spans[index] for index in sorted(filter(matches.__getitem__, range(len(spans))), key=score, reverse=True)
        ]


@lru_cache(maxsize=2**14)
def _stem(word: str) -> str:
    import Stemmer

    return str(Stemmer.Stemmer("english", 0).stemWord(word))  # A stemmer cannot be shared between threads.


def _terms(text: str) -> list[str]:
    """English word stems; scripts that have no spaces go by pairs of characters."""
    terms = []
    for word, run in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
        if run:
            terms += [run[index : index + 2] for index in range(max(len(run) - 1, 1))]
        else:
            terms.append(_stem(word))
    return terms


def _passages(text: str) -> Iterator[Span]:
    """Spans that tile the text. A short one, such as a heading, joins the next; code is never split."""
    start = 0
    for block in _blocks(text):
        for piece in [block] if block.is_code else _pieces(text, block, LONGEST_PASSAGE):
            if piece.end - start >= SHORTEST_PASSAGE or piece.end == len(text):
                yield piece._replace(start=start)
                start = piece.end


def _blocks(text: str) -> Iterator[Span]:
    start, fence = 0, ""
    for found in _BOUNDARY.finditer(text):
        marks, rest = found.groups()
        if not fence and not (marks and marks[0] in rest):
            end = found.start() if marks else found.end()
            yield Span(start, end)
            start, fence = end, marks or ""
        elif fence and marks and marks.startswith(fence) and not rest.strip():
            yield Span(start, found.end(), is_code=True)
            start, fence = found.end(), ""
    yield Span(start, len(text))


def _pieces(text: str, span: Span, longest: int) -> Iterator[Span]:
    start = span.start
    while span.end - start > longest:
        end = _cut(text, start, start + longest)
        yield Span(start, end)
        start = end
    if start < span.end:
        yield Span(start, span.end)


def _cut(text: str, start: int, limit: int) -> int:
    """The last line end, else sentence end, else space, in the later part of this stretch."""
    for marks in _BREAKS:
        ends = [at + len(mark) for mark in marks if (at := text.rfind(mark, start + (limit - start) // 3, limit)) >= 0]
        if ends:
            return max(ends)
    return limit


def _runs(spans: list[Span]) -> Iterator[Span]:
    run = spans[0]
    for span in spans[1:]:
        if span.start == run.end:
            run = run._replace(end=span.end)
        else:
            yield run
            run = span
    yield run
