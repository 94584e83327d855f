"""The places in a page: its headings and anchors, and the fragment that opens each."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import quote

from searchweave.contract.models import Structure
from searchweave.contract.text import clip, one_line
from searchweave.pages import markdown

# A place that lies further back than this would not bring the text into one default read.
NEAR_CHARS = 4000
PATH_CHARS = 160

_NEXT_PARAGRAPH = re.compile(r"\n[> \r]*+\n[> ]*+[^> \r\n].*+\n")
_UNSAFE_IN_FRAGMENT = frozenset(" %#,\"'<>`()[]\\")


class Place(NamedTuple):
    """A heading, or with level 0 an anchored definition, such as a function in a reference manual."""

    offset: int
    level: int
    title: str
    name: str
    path: tuple[str, ...]  # The titles of the headings above it, and its own.

    @property
    def fragment(self) -> str:
        """Escaped only where a URL needs it, since other scripts are far shorter as they are."""
        name = "".join(quote(c) if c in _UNSAFE_IN_FRAGMENT or not c.isprintable() else c for c in self.name)
        return f"#%{ord(name[0]):X}{name[1:]}" if name.startswith(("/", "!")) else f"#{name}"  # Or it would be a route.


class PageMap:
    def __init__(self, text: str, structure: Structure | None) -> None:
        self.text = text
        self.structure = structure or Structure()

    @cached_property
    def blocks(self) -> list[markdown.Block]:
        return list(markdown.blocks(self.text))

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
        found = self.structure.headings
        if found is None:
            found = [
                (start, *markdown.heading(self.text[start:end]))
                for start, end, kind in self.blocks
                if kind == "heading"
            ]
        places, above, uses, taken = [], list[Place](), Counter[str](), set(self.anchors)
        for offset, level, title in sorted(found, key=lambda heading: heading[0]):
            if not 0 <= offset < len(self.text):
                continue
            level, title = max(level, 1), one_line(title, 300)
            name = slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") or "section"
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
        description = None if level else next(markdown.in_windows(_NEXT_PARAGRAPH, self.text, offset), None)
        for index in range(bisect_right(later, offset, key=_offset), len(later)):
            place = later[index]
            if place.level:
                if not level or place.level <= level:
                    return place.offset
            # A class takes in its members, and signatures that follow each other directly share one description.
            elif description and description.end() <= place.offset and not place.name.startswith(f"{name}."):
                return place.offset
        return len(self.text)

    def describe(self, offset: int) -> tuple[str, str]:
        """The heading path of an offset, and a fragment that opens the page there or just before."""
        place = _last_before(self.places, offset)
        titles = [clip(title, PATH_CHARS // 2) for title in place.path] if place else []
        while len(" > ".join(titles)) > PATH_CHARS:
            del titles[0]
        if place and offset - place.offset < NEAR_CHARS:
            return " > ".join(titles), place.fragment
        if offset >= NEAR_CHARS and self.text.find("\n", offset - NEAR_CHARS, offset) < 0:
            return " > ".join(titles), f"#char={offset}"
        window = offset // markdown.WINDOW_CHARS
        line = self._lines_before[window] + self.text.count("\n", window * markdown.WINDOW_CHARS, offset) + 1
        return " > ".join(titles), f"#L{line}"

    def is_code(self, offset: int) -> bool:
        return self.blocks[bisect_right(self.blocks, offset, key=lambda block: block.start) - 1].kind == "code"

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
    word = letters(re.split(r"[-.:]", name)[-1])
    return bool(word) and not word.isdigit() and word in line


def _last_before(places: list[Place], offset: int) -> Place | None:
    index = bisect_right(places, offset, key=_offset)
    return places[index - 1] if index else None


def _offset(place: Place) -> int:
    return place.offset
