"""Providers' excerpts of one page as a few lean lines of prose."""

import re
from collections.abc import Iterable

from searchweave.contract.text import clip
from searchweave.pages.places import letters
from searchweave.replies.noise import without_noise
from searchweave.replies.parts import label

# A second wording is shown only with this much room, and takes no more than this share of an entry's.
LEAST_SECOND_CHARS, SECOND_SHARE = 80, 0.4


def as_prose(excerpt: str, title: str, room: int) -> str:
    """One line without markup or menus. Only as much is cleaned as could fill the room."""
    text = without_noise(excerpt[: 600 + 2 * room])
    # The title is already on the line above, and a page often has it again as a heading.
    lines, said = text.split("\n"), letters(title)
    text = (
        " ".join(
            line
            for line in lines
            if len(line) > len(title) + 10 or not len(letters(line)) > 9 or letters(line) not in said
        )
        or text
    )
    return label(text + "…" * (len(excerpt) > 600 + 2 * room), 2 * room)


def wordings(excerpts: Iterable[tuple[str, str]], query: str, room: int) -> list[str]:
    """The most useful of the providers' lines, and then another's if it adds something. They share the room."""
    wanted = _words(query)
    ranked = sorted((each for each in excerpts if each[1]), key=lambda each: -_usefulness(each[1][:room], wanted))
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


def _words(text: str) -> set[str]:
    """The first letters of each word, which is stemming enough here. Chinese and Japanese go by character."""
    return set(re.findall(r"[\u3040-\u9fff]|\b[^\W\u3040-\u9fff]{2,5}", text.lower()))


def _usefulness(shown: str, wanted: set[str]) -> float:
    """A line is useful if it has the query's words, early, in whole sentences."""
    early, anywhere = len(wanted & _words(shown[:150])), len(wanted & _words(shown))
    return (early + anywhere) / max(len(wanted), 1) - shown.count("…") / 10 + min(len(shown), 150) / 1000


def _adds(text: str, lead: str, kept: int, wanted: set[str]) -> bool:
    """Whether a text is mostly new words, and clearly nearer the query than the end of the lead that it would cut."""
    own, displaced = _words(text), _words(lead[kept:])
    is_new = len(own - wanted - _words(lead)) > len(own - wanted) / 2
    costs_little = min(len(text), len(lead) - kept) <= LEAST_SECOND_CHARS // 2
    return is_new and (costs_little or len(own & wanted) >= len(displaced & wanted) + 2)
