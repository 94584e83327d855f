"""Providers' excerpts of one page as a few lean lines of prose."""

import re
from collections.abc import Iterable
from functools import lru_cache

from searchweave.contract.text import clip
from searchweave.pages.places import letters
from searchweave.replies.noise import may_have_noise, without_noise
from searchweave.replies.parts import label

# A second wording is shown only with this much room, and takes no more than this share of an entry's.
LEAST_SECOND_CHARS, SECOND_SHARE = 80, 0.4


def as_prose(excerpt: str, title: str, room: int) -> str:
    """One line without markup or menus. Only as much is cleaned as could fill the room."""
    text = head = excerpt[: room + 30]
    if may_have_noise(head):
        text = without_noise(head := excerpt[: 600 + 2 * room])
    lines = [line for line in text.split("\n") if line and not _repeats(line, title)]
    return label(f"{' '.join(lines).strip() or text}{'…' * (len(excerpt) > len(head))}", 2 * room)


def wordings(excerpts: Iterable[tuple[str, str]], query: str, room: int) -> list[str]:
    """The most useful of the providers' lines, and then another's if it adds something. They share the room."""
    wanted = _query_words(query)
    ranked = [each for each in excerpts if each[1]]
    if len(ranked) > 1:
        ranked.sort(key=lambda each: -_usefulness(each[1][:room].lower(), wanted))
    if not ranked:
        return []
    (leader, lead), others = ranked[0], ranked[1:]
    lead_room = min(len(lead), room - int(room * SECOND_SHARE))
    for provider, text in others:
        second_room = room - lead_room - len(provider) - 2
        if (
            provider != leader
            and second_room >= LEAST_SECOND_CHARS
            and _adds(text[:second_room], lead[:room], lead_room, wanted)
        ):
            second = clip(text, second_room)
            return [clip(lead, room - len(second) - len(provider) - 2), f"{provider}: {second}"]
    return [clip(lead, room)] if room > 1 else []


def _repeats(line: str, title: str) -> bool:
    """The title is already on the line above, and a page often has it again as a heading."""
    may_repeat = 9 < len(line) < len(title) + 10 and line.lstrip().partition(" ")[0].lower() in title.lower()
    return may_repeat and len(words := letters(line)) > 9 and words in letters(title)


def _words(text: str) -> set[str]:
    """The first letters of each word, which is stemming enough here. Chinese and Japanese go by character."""
    return set(re.findall(r"[\u3040-\u9fff]|\b[^\W\u3040-\u9fff]{2,5}", text.lower()))


_query_words = lru_cache(maxsize=64)(_words)


def _usefulness(shown: str, wanted: set[str]) -> float:
    """A line is useful if it has the query's words, early, in whole sentences."""
    early, anywhere = _count(wanted, shown[:150]), _count(wanted, shown)
    return (early + anywhere) / max(len(wanted), 1) - shown.count("…") / 10 + min(len(shown), 150) / 1000


def _adds(text: str, lead: str, kept: int, wanted: set[str]) -> bool:
    """Whether a text is mostly new words, and clearly nearer the query than the end of the lead that it would cut."""
    costs_little = min(len(text), len(lead) - kept) <= LEAST_SECOND_CHARS // 2
    if not (costs_little or _count(wanted, text.lower()) >= _count(wanted, lead[kept:].lower()) + 2):
        return False
    own = _words(text) - wanted
    return _count(own, lead.lower()) < len(own) / 2


def _count(words: set[str], text: str) -> int:
    return sum(map(text.__contains__, words))
