"""A query that is a name, such as `fs.rename` or `max_connections`, as against words."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from searchweave.pages.cutting import Span
from searchweave.pages.markdown import HIDDEN, hide_markup, in_windows
from searchweave.pages.sources import Source
from searchweave.pages.words import normalised

SEPARATOR = re.compile(r"\.prototype\.|\.|::|#|->")
_NAME = re.compile(r"([-$@]{0,2}\w[\w$-]*(?:(?:\.|::|#|->)[\w$-]+)*)!?(?:\(\))?")


class Name(NamedTuple):
    text: str
    parts: list[str]

    @property
    def is_code(self) -> bool:
        """Whether it could not be an ordinary word."""
        return self.text.isascii() and not re.fullmatch(r"[A-Za-z][a-z]*(?:-[a-z]+)*", self.text)

    def is_in(self, source: Source, spans: Iterable[Span]) -> bool:
        """Whether one of these stretches has all of it, with any separators and in any case."""
        parts = f"(?:{SEPARATOR.pattern})".join(map(re.escape, self.parts))
        pattern = re.compile(rf"(?<![a-z0-9]){parts}(?![a-z0-9]|_[a-z0-9])", re.IGNORECASE)
        for span in spans:
            shown = normalised(source.places.with_prose(hide_markup, span).replace(HIDDEN, ""))
            if any(in_windows(pattern, shown)) or any(in_windows(pattern, source.places.text, *span)):
                return True
        return False


def name_in(query: str) -> Name | None:
    """None if the query is not a name. A number, such as 4.2, is none."""
    found = _NAME.fullmatch(query.strip("`'\" ")[:200])
    if not found or (parts := SEPARATOR.split(found[1]))[-1].isdigit():
        return None
    return Name(found[1], parts)
