"""Telling a shell, which scripts are to fill, from a page that is merely short."""

import re
from dataclasses import dataclass

from searchweave_direct.parsers.html.boxes import Box
from searchweave_direct.parsers.html.tree import Element, raw_text

# A page that has this much to say outside its links is never a shell.
SHORT_BYTES = 300
# With this much markup around so few words, the words are not the page, unless long menus account for it.
HEAVY_CHARS = 15_000
MARKUP_PER_SHOWN_CHAR = 5

_SCRIPT_TYPES = ("", "module", "text/javascript", "application/javascript")
# Scripts that only watch the reader or show advertisements.
_TRACKER = re.compile(
    r"analytics|gtag|googletag|datalayer|plausible|matomo|piwik|_paq|umami|fathom|goatcounter|hotjar|clarity\.ms"
    r"|segment\.|insights|beacon|pixel|\bstats?\b|track|adsbygoogle|fbevents|hm\.baidu|cnzz|metrika",
    re.IGNORECASE,
)
_MOUNT_ID = re.compile(
    r"_*((react|vue|ng|q|my|main)[-_]?)?(app|root|next|nuxt|gatsby|svelte|main|content|application)([-_]?(root|app|mount|container))?",
    re.IGNORECASE,
)
_ASKS_FOR_SCRIPTS = re.compile(r"javascript|\bjs\b", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"^\W*((loading|please wait)(\W*|\b.{0,30}(\.\.\.|…))"
    r"|(.{0,4}(加[载載]|読み込み)中|正在加[载載].{0,4})\W*)$|\{\{.*\}\}",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"\w\W?([.!?](\s|$)|[。！？])")


@dataclass(frozen=True)
class Scripts:
    present: bool
    # Some script is more than a tracker.
    may_build: bool
    # The length of the markup, if the page has several such scripts, and else 0.
    scripted_chars: int
    asked_for: bool
    # The page has an empty place for them to fill.
    have_mount_point: bool


def scripts_of(page: Element, length: int) -> Scripts:
    scripts = [each for each in page.iter("script") if each.get("type", "").lower() in _SCRIPT_TYPES]
    builders = [each for each in scripts if not _TRACKER.search(each.get("src") or (each.text or "")[:1000])]
    notices = [raw_text(each) for each in page.iter("noscript")]
    return Scripts(
        present=bool(scripts),
        may_build=bool(builders),
        scripted_chars=length if len(builders) > 2 else 0,
        asked_for=any(_ASKS_FOR_SCRIPTS.search(notice) and "comment" not in notice for notice in notices),
        have_mount_point=any(map(_is_empty_mount, page.iter("div", "main", "app-root"))),
    )


def is_shell(scripts: Scripts, blocks: list[Box], shown_chars: int) -> bool:
    """`blocks` are the page's content, and `shown_chars` is the length of all that it shows."""
    if not scripts.present or sum(block.own_size - block.own_link_size for block in blocks) >= SHORT_BYTES:
        return False
    # The labels of pictures and frames are not the page's words.
    worded = [block for block in blocks if block.own_alt_size < block.own_size and any(map(str.isalnum, block.text))]
    # A site's own script can have a tracker's name, so an empty mount point outweighs the names.
    if not worded or scripts.have_mount_point:
        return True
    if not scripts.may_build:
        return False
    if scripts.asked_for or any(_PLACEHOLDER.search(block.text) for block in worded):
        return True
    if sum(block.own_size for block in worded) >= SHORT_BYTES:
        return False  # An index, whose content is its links.
    says_something = any(block.tag in ("pre", "tr", "li", "p") or _SENTENCE.search(block.text) for block in worded)
    return not says_something or scripts.scripted_chars > max(HEAVY_CHARS, MARKUP_PER_SHOWN_CHAR * shown_chars)


def _is_empty_mount(element: Element) -> bool:
    if element.tag == "div" and not _MOUNT_ID.fullmatch(element.get("id", "")):
        return False
    return not any(text.strip() for text in element.itertext())
