"""Telling a page from a wall: what a site sends in its place, such as a bot check or a login form.

A short text is a wall if it has a known notice and little else. An article may quote one among its own words.
"""

import re
from functools import cache

from searchweave.contract.errors import Obstacle
from searchweave.pages.wall_phrases import LANGUAGES, PLACEHOLDER

SAMPLE_CHARS = 20_000
# Sizes are as `_size` gives them, without menus and link targets.
LONGEST_WALL = 2500
LONGEST_NOTICE_SENTENCE = 260
# A longer page that says "Loading…" is waiting for only one of its parts.
LONGEST_SHELL = 300
# A page is real if it has this much other prose for each notice in it.
PROSE_PER_NOTICE = 160

DESCRIPTIONS: dict[Obstacle, str] = {
    "bot_check": "a bot check",
    "consent": "a consent wall",
    "login": "a login wall",
    "needs_scripts": "a shell that needs JavaScript",
    "gone": "a 'not found' page",
    "garbled": "binary or garbled text",
    "no_text": "a page with no text",
}
_KINDS: tuple[Obstacle, ...] = ("bot_check", "consent", "login", "needs_scripts", "gone", "no_text")
_MENU_LINE = r"(?m)^[ *+-]{0,12}(\[[^\[\]\n]{0,60}\]\([^()\s]*\)[ |·]{0,4})+$"
_QUOTED = r'"[^"]*"|[“„][^”“]*[”“]|«[^»]*»|»[^«]*«|「[^」]*」|『[^』]*』'


def detect_wall(content: str, title: str = "") -> Obstacle | None:
    """What the text seems to be, if not the page."""
    if not content or content.isspace():
        return "no_text"
    sample = content[:SAMPLE_CHARS]
    if _is_garbled(sample):
        return "garbled"
    if len(content) > SAMPLE_CHARS or "```" in sample:
        return None
    text = re.sub(r"\]\([^()\s]*\)|https?://\S+|[\[\]#*_`>]", "", re.sub(_MENU_LINE, "", sample))
    text = re.sub("[\xa0\u202f]", " ", text).replace("’", "'").lower()
    # A notice about ad blockers comes once for each advertisement, so only such a wall can be long.
    if len(text) > LONGEST_WALL and not any(word in text for word in ("block", "广告", "廣告")):
        return None
    sentences = list(dict.fromkeys(each.strip() for each in re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n", text)))
    if _size("".join(sentences)) > LONGEST_WALL:
        return None
    found = [notice for notice in map(_notice, [title.lower(), *sentences]) if notice]
    if _size(" ".join(text.split())) <= LONGEST_SHELL and any(re.fullmatch(PLACEHOLDER, each) for each in sentences):
        found.append("needs_scripts")
    if not found:
        return "no_text" if _is_only_title(text, title.lower()) else None
    # Short lines without a full stop are menus and buttons, which walls have too.
    full_sentences = (each for each in sentences if _size(each) > 60 or each.endswith((".", "。")))
    prose = [each for each in full_sentences if not _notice(each)]
    size = sum(_size(each) for each in prose if not _is_small_print(each))
    if set(found) == {"consent"} and size and not _notice(title.lower()) and _comes_first(prose[0], sentences):
        return None  # A banner below the page's own words hides nothing.
    weight = len(found) + bool(_notice(title.lower()))
    return found[0] if size < PROSE_PER_NOTICE * weight else None


def _size(text: str) -> int:
    """About as many letters as English would take: three for a Chinese character, two for kana and Hangul."""
    characters, syllables = re.findall("[\u3400-\u9fff]", text), re.findall("[\u3000-\u30ff\uac00-\ud7a3]", text)
    return len(text) + 2 * len(characters) + len(syllables)


def _is_small_print(sentence: str) -> bool:
    """Whether it addresses the reader about a wall's usual subjects, and so is part of the wall."""
    return bool(_phrases("addresses").search(sentence) and _phrases("subjects").search(sentence))


def _is_only_title(text: str, title: str) -> bool:
    """Whether each line is the title, a part of it such as the site's name, or only dots or underlining."""
    if not text.strip():
        return False
    names = {_letters(part) for part in [title, *re.split(r" [|·–—-] |[|｜]", title)]} - {""}
    lines = [line.strip(" .…=-").removeprefix("title:") for line in text.splitlines()]
    return all(not line or _letters(line) in names for line in lines)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def _comes_first(sentence: str, sentences: list[str]) -> bool:
    """Whether this is ordinary prose, and stands before every notice."""
    return not any(map(_notice, sentences[: sentences.index(sentence)])) and not _phrases("subjects").search(sentence)


def _notice(sentence: str) -> Obstacle | None:
    if _size(sentence) > LONGEST_NOTICE_SENTENCE:
        return None
    # Words that are quoted or reported are not the page's own notice.
    own_words = re.sub(rf"{_QUOTED}|\b({_phrases('reports').pattern})\b.*", "it", sentence)
    return next((kind for kind in _KINDS if _phrases(kind).search(own_words)), None)


@cache
def _phrases(field: str) -> re.Pattern[str]:
    """One pattern for this field of every language."""
    phrases = "|".join(filter(None, (getattr(language, field) for language in LANGUAGES)))
    # No notice starts in the middle of a word, and not trying there saves most of the time.
    return re.compile(f"(?<![a-z](?=[a-z]))(?:{phrases})" if field in _KINDS else phrases)


def _is_garbled(sample: str) -> bool:
    if re.match(r"%PDF-\d|PK\x03\x04|.PNG\r?\n\x1a|GIF8[79]a", sample):
        return True
    # Replacement marks, controls other than a terminal's, and UTF-8 that was read as Latin-1 or GBK.
    junk = re.findall(
        r"[\ufffd\x00-\x06\x0e-\x1a\x1c-\x1f\x80-\x9f]|锟斤拷|[ÂÃÐÑâ-é][\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]{1,2}",
        sample,
    )
    return len(junk) > 4 and sum(map(len, junk)) > len(sample) * 0.15
