"""Stretches of pages that fit in one budget together, each marked with its place and able to stand alone."""

from bisect import bisect_right, insort
from collections.abc import Iterator

from searchweave.pages.cutting import Span, cut, head_before, tail_after
from searchweave.pages.markdown import without_link_targets
from searchweave.pages.sources import OUTSIDE, Source

GAP = "\n\n[…] "


class Selection:
    """`room` is what is left of the budget. `chosen` has each source's spans in page order, the best source first."""

    def __init__(self, max_chars: int, keeps_link_targets: bool) -> None:
        self.room = self._max_chars = max_chars
        self.chosen: dict[Source, list[Span]] = {}
        self._keeps_link_targets = keeps_link_targets
        self._leads: dict[Source, int] = {}
        self._starts: set[tuple[Source, int]] = set()
        self._ends: set[tuple[Source, int]] = set()

    def add(self, source: Source, span: Span, is_lead: bool = False) -> bool:
        """Whether it fitted. A source's first lead is shown before its other spans."""
        start, end = span
        if end - start > self.room * (1 if self._keeps_link_targets else 10):
            return False
        head = len(self._head(source, start, is_lead))
        tail = len(self._tail(source, end))
        # Where two spans meet, nothing stands between them.
        if (source, start) in self._ends and not (is_lead and source not in self._leads):
            head = -len(self._tail(source, start))
        if (source, end) in self._starts and end != self._leads.get(source):
            tail = -len(self._head(source, end))
        if (size := head + len(self._body(source, span)) + tail) > self.room:
            return False
        self.room -= size
        insort(self.chosen.setdefault(source, []), span)
        self._starts.add((source, start))
        self._ends.add((source, end))
        if is_lead:
            self._leads.setdefault(source, start)
        return True

    def beginning(self, source: Source, span: Span, most: int) -> Span | None:
        """As much of a span as would fit in `most` characters, if any would."""
        start, end = span
        text, longest = source.places.text, self.longest_at(source, start, most)
        while longest > 0:
            if end - start > longest:
                end = start + cut(text[start : start + longest], start, source.places.frames)
            if (over := end - start + len(self._tail(source, end)) - self.longest_at(source, start, most)) <= 0:
                return Span(start, end)
            longest = end - start - over
        return None

    def longest_at(self, source: Source, start: int, most: int) -> int:
        return min(most, self.room) - len(self._head(source, start, is_lead=True))

    def unchosen(self, source: Source, span: Span) -> Span | None:
        """The first part of a span that is not chosen yet."""
        (start, end), chosen = span, self.chosen.get(source, [])
        index = bisect_right(chosen, start, key=lambda each: each.end)
        while index < len(chosen) and chosen[index].start <= start < end:
            start, index = chosen[index].end, index + 1
        end = min(end, chosen[index].start) if index < len(chosen) else end
        return Span(start, end) if start < end else None

    def runs(self, source: Source) -> list[list[Span]]:
        """The spans that touch each other, with the lead's run first and the rest in page order."""
        runs: list[list[Span]] = []
        lead = self._leads.get(source)
        for span in self.chosen.get(source, []):
            if not runs or runs[-1][-1].end != span.start or span.start == lead:
                runs.append([])
            runs[-1].append(span)
        return sorted(runs, key=lambda run: run[0].start != lead)

    def text(self, source: Source) -> str:
        return "".join(self._parts(source))

    def _parts(self, source: Source) -> Iterator[str]:
        for run in self.runs(source):
            yield self._head(source, run[0].start, run[0].start == self._leads.get(source))
            yield from (self._body(source, span) for span in run)
            yield self._tail(source, run[-1].end)

    def _head(self, source: Source, start: int, is_lead: bool = False) -> str:
        """The mark of a gap, and a header or a fence. The top of a page needs neither if it is shown first."""
        if not start and not source.is_outside and (is_lead or source not in self._leads):
            return ""
        path, fragment = place_of(source, start)
        top, _, below = path.partition(" > ")
        if below and not self._keeps_link_targets and top in source.title:  # Room is short, and the title is shown.
            path = below
        if len(path) >= self._max_chars // 6:
            path = OUTSIDE if source.is_outside else ""
        return f"{GAP}{f'{path} {fragment}'.lstrip()}\n\n{head_before(source.places.frames, start, self._max_chars)}"

    def _body(self, source: Source, span: Span) -> str:
        if self._keeps_link_targets:
            return source.places.text[span.start : span.end]
        return source.places.with_prose(without_link_targets, span)

    def _tail(self, source: Source, end: int) -> str:
        return tail_after(source.places.frames, end, source.places.text[end - 1])


def place_of(source: Source, start: int) -> tuple[str, str]:
    """That of the first text from here on, since the blank lines before a heading belong to the section above."""
    first = source.places.text[start : start + 20]
    return source.describe(start + len(first) - len(first.lstrip("\r\n")))
