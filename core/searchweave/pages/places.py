"""The places in a page: its headings and anchors, and the fragment that opens each."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from searchweave.contract.models import Structure
from searchweave.contract.text import one_line
from searchweave.pages import keys, markdown, plain_text
from searchweave.pages.cutting import Frame, Span

# A place that lies further back than this would not bring the text into one default read.
NEAR_CHARS = 4000
PATH_CHARS = 160

_NEXT_PARAGRAPH = re.compile(r"\n[> \r]*+\n[> ]*+[^> \r\n].*+\n")
_UNSAFE_IN_FRAGMENT = frozenset(" %#,\"'<>`[]\\")


class Place(NamedTuple):
    """A heading or a key, or with level 0 an anchored definition, such as a function in a reference manual."""

    offset: int
    level: int
    title: str
    name: str
    path: tuple[str, ...]  # The titles of the headings above it, and its own.
    is_pointer: bool = False

    @property
    def fragment(self) -> str:
        """Escaped only where a URL needs it, since other scripts are far shorter as they are."""
        unsafe = _UNSAFE_IN_FRAGMENT | set("()" * (self.name.count("(") != self.name.count(")")))
        name = "".join(quote(c) if c in unsafe or not c.isprintable() else c for c in self.name)
        looks_like_a_route = name.startswith(("/", "!")) and not self.is_pointer
        return f"#%{ord(name[0]):X}{name[1:]}" if looks_like_a_route else f"#{name}"


class PageMap:
    def __init__(self, text: str, structure: Structure | None, url: str = "") -> None:
        self.text = text
        self.structure = structure = structure or Structure()
        self._is_plain = structure.headings == []
        # A text for which its reader gives no places may be a file with a structure of its own.
        self._may_be_a_file = not structure.headings and structure.anchors is None
        self._suffix = PurePosixPath(re.split("[?#]", structure.url or url)[0]).suffix.lower()
        self.syntax = keys.syntax_of(text, self._suffix, self._is_plain) if self._may_be_a_file else None

    @cached_property
    def is_markdown(self) -> bool:
        return not (self._is_plain or self.syntax or self._delimiter)

    @cached_property
    def _delimiter(self) -> str:
        return plain_text.delimiter_of(self.text, self._suffix) if self._may_be_a_file and not self.syntax else ""

    @cached_property
    def blocks(self) -> list[markdown.Block]:
        if self._delimiter:
            return list(plain_text.rows(self.text, self._delimiter))
        return list(markdown.blocks(self.text, self.is_markdown))

    @cached_property
    def frames(self) -> list[Frame]:
        may_have_any = self._delimiter or any(mark in self.text for mark in ("```", "~~~", "|"))
        return markdown.frames(self.text, self.blocks) if may_have_any else []

    @cached_property
    def anchors(self) -> dict[str, int]:
        given = self.structure.anchors
        pairs = reversed(list(markdown.anchors(self.text))) if given is None else given.items()
        return {name: offset for name, offset in pairs if name and 0 <= offset < len(self.text)}

    @cached_property
    def names_at(self) -> dict[int, list[str]]:
        names: dict[int, list[str]] = {}
        for name, offset in self.anchors.items():
            names.setdefault(offset, []).append(name)
        return names

    @cached_property
    def headings(self) -> list[Place]:
        """Each has a name of its own: an anchor where it has one, or else a slug as GitHub makes them."""
        if self.syntax:
            found = keys.upper_keys(self.text, self.syntax)
            return [Place(offset, len(path), path[-1], keys.pointer(path), path, True) for offset, path in found]
        places, above, uses, taken = [], list[Place](), Counter[str](), set(self.anchors)
        for offset, level, title, name in sorted(self._titles(), key=lambda heading: heading[0]):
            if not 0 <= offset < len(self.text):
                continue
            level, title = max(level, 1), one_line(title, 300)
            name = slug = name or re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") or "section"
            if own := self.names_at.get(offset):
                name = min(own, key=lambda each: (letters(each) != letters(title), each[-1].isdigit(), len(each)))
            else:
                while name in taken:
                    uses[slug] += 1
                    name = f"{slug}-{uses[slug]}"
                taken.add(name)
            above = [each for each in above if each.level < level]
            above.append(Place(offset, level, title, name, (*(above[-1].path if above else ()), title)))
            places.append(above[-1])
        return places

    def _titles(self) -> list[tuple[int, int, str, str]]:
        """The offset, level and title of each section, and its name if it has a customary one."""
        found = self.structure.headings or [
            (start, *markdown.heading(self.text[start:end])) for start, end, kind in self.blocks if kind == "heading"
        ]
        if not found and self._may_be_a_file and not self._delimiter:
            return plain_text.numbered_sections(self.text)
        return [(*each, "") for each in found]

    @cached_property
    def places(self) -> list[Place]:
        """The headings, and the anchors whose name stands in their line, in page order."""
        places = {heading.offset: heading for heading in self.headings}
        for offset, names in self.names_at.items():
            line = letters(self.text[offset : offset + 200].partition("\n")[0])
            name = next((name for name in names if _ends_in_word_of(name, line)), None)
            if name and offset not in places:
                above = _last_before(self.headings, offset)
                places[offset] = Place(offset, 0, name, name, above.path if above else ())
        return sorted(places.values())

    def section_end(self, offset: int, level: int | None = None) -> int:
        """Where the heading or definition at this offset gives way to the next of its rank."""
        own = _last_before(self.places, offset)
        own_level, name = (own.level, own.name) if own and own.offset == offset else (0, "")
        level = level or own_level
        later = self.headings if level else self.places
        last, is_described = offset, False
        for index in range(bisect_right(later, offset, key=_offset), len(later)):
            place = later[index]
            if place.level:
                if not level or place.level <= level:
                    return place.offset
                continue
            # A class takes in its members, and signatures that follow each other directly share one description.
            is_described = is_described or any(markdown.in_windows(_NEXT_PARAGRAPH, self.text, last, place.offset))
            if is_described and not place.name.startswith(f"{name}."):
                return place.offset
            last = place.offset
        return len(self.text)

    def is_place(self, offset: int) -> bool:
        place = _last_before(self.places, offset)
        return bool(place and place.offset == offset)

    def path_at(self, offset: int) -> tuple[str, ...]:
        place = _last_before(self.places, offset)
        return place.path if place else ()

    def describe(self, offset: int) -> tuple[str, str]:
        """The heading path of an offset, and a fragment that opens the page there or just before."""
        place = _last_before(self.places, offset)
        titles = [one_line(title, PATH_CHARS // 2) for title in place.path] if place else []
        while len(" > ".join(titles)) > PATH_CHARS:
            del titles[0]
        if place and offset - place.offset < NEAR_CHARS:
            return " > ".join(titles), place.fragment
        if offset >= NEAR_CHARS and self.text.find("\n", offset - NEAR_CHARS, offset) < 0:
            return " > ".join(titles), f"#char={offset}"
        window = offset // markdown.WINDOW_CHARS
        line = self._lines_before[window] + self.text.count("\n", window * markdown.WINDOW_CHARS, offset) + 1
        return " > ".join(titles), f"#L{line}"

    def block_at(self, offset: int) -> markdown.Block:
        return self.blocks[bisect_right(self.blocks, offset, key=lambda block: block.start) - 1]

    def blocks_in(self, start: int, end: int) -> Iterator[markdown.Block]:
        for index in range(bisect_right(self.blocks, start, key=lambda block: block.end), len(self.blocks)):
            if (block := self.blocks[index]).start >= end:
                return
            yield markdown.Block(max(block.start, start), min(block.end, end), block.kind)

    def next_frame(self, offset: int) -> Frame | None:
        index = bisect_left(self.frames, offset, key=lambda frame: frame.start)
        return self.frames[index] if index < len(self.frames) else None

    def with_prose(self, change: Callable[[str], str], span: Span) -> str:
        """A stretch of the text, with a change made to all of it that is Markdown and not code."""
        return "".join(change(part) if is_prose else part for part, is_prose in self._parts(*span))

    def _parts(self, start: int, end: int) -> Iterator[tuple[str, bool]]:
        for index in range(bisect_right(self.frames, start, key=lambda frame: frame.end), len(self.frames)):
            if (frame := self.frames[index]).start >= end:
                break
            if frame.tail:
                yield self.text[start : frame.start], True
                yield self.text[max(start, frame.start) : (start := min(frame.end, end))], False
        yield self.text[start:end], self.is_markdown

    def line_start(self, number: int) -> int | None:
        window = max(bisect_right(self._lines_before, number - 2) - 1, 0)
        offset = window * markdown.WINDOW_CHARS
        for _ in range(number - 1 - self._lines_before[window]):
            if not (offset := self.text.find("\n", offset) + 1):
                return None
        return offset if offset < len(self.text) else None

    @cached_property
    def _lines_before(self) -> list[int]:
        """The number of line ends before each window of the text."""
        starts = range(0, len(self.text), markdown.WINDOW_CHARS)
        return [0, *accumulate(self.text.count("\n", start, start + markdown.WINDOW_CHARS) for start in starts)]


def letters(text: str) -> str:
    """What the many ways of making a slug have in common: letters and digits, without case or accents."""
    return re.sub(r"[\W_]+", "", text.lower() if text.isascii() else unicodedata.normalize("NFKD", text).casefold())


def _ends_in_word_of(name: str, line: str) -> bool:
    """Whether the last word of an anchor's name, such as `split` in `str.split`, is among a line's letters."""
    word = letters(re.split(r"[-.:]", name.partition("(")[0])[-1])
    return bool(word) and not word.isdigit() and word in line


def _last_before(places: list[Place], offset: int) -> Place | None:
    index = bisect_right(places, offset, key=_offset)
    return places[index - 1] if index else None


def _offset(place: Place) -> int:
    return place.offset
