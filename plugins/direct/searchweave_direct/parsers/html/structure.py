"""Where a page's structure overrules the scorer: what belongs to the content because what surrounds it does."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from searchweave_direct.parsers.html.boxes import Box
from searchweave_direct.parsers.html.declared import Declared
from searchweave_direct.parsers.html.layout import Layout, with_ancestors, with_descendants
from searchweave_direct.parsers.html.links import FRAGMENT
from searchweave_direct.parsers.html.tables import DATA
from searchweave_direct.parsers.html.tree import HEADINGS, LISTS

# A block that stands amid the content needs only this score.
LOW_SCORE = 0.1
# A block of prose with this score and size shows where the content is.
SURE_SCORE = 0.6
SURE_BYTES = 40
# So little is not worth the risk of dropping it.
SLIGHT_BYTES = 200
# More than this between a headline and its text is not their opening, but another part of the page.
OPENING_BYTES = 600
# One of several like boxes is an entry of the content once this share of it is kept.
ENTRY_SHARE = 0.3
# A post's byline is no longer than this, and begins within its first few words.
BYLINE_BYTES = 100
BYLINE_START_BYTES = 20

# What an author writes, as opposed to the boxes that a site's template puts around it.
_TEXT_TAGS = frozenset(
    (*HEADINGS, *LISTS, "p", "li", "dl", "dt", "dd", "pre", "table", "tr", "blockquote", "details", "summary")
)
# Class words of the boxes that an author inserts.
_INSERTS = frozenset(
    ("admonition", "alert", "callout", "caution", "contents", "danger", "important", "note", "tip", "warning")
)
_CAPTIONS = frozenset(("caption", "figcaption"))
_AUTHORS = frozenset(("author", "user", "username"))
_BYLINES = frozenset(("author", "byline", "date", "dateline", "meta", "timestamp"))
_FACTS = ("dt", "dd", "tr", "li", "p", "h2")
_YEAR = re.compile(r"(19|20)\d\d")
_NOTES = frozenset(("correction", "corrections", "endnote", "endnotes", "footnote", "footnotes"))
_NOTE_TARGETS = f"//sup/@{FRAGMENT} | //sup/a/@{FRAGMENT} | //a[sup]/@{FRAGMENT}"


def completed(
    layout: Layout, declared: Declared, kept: set[Box], scores: dict[Box, float], *, is_story: bool
) -> set[Box]:
    """These blocks, and the others that belong with them. A story's comments are left as they were chosen."""
    sure = [
        block for block in layout.blocks if block in kept and scores[block] >= SURE_SCORE and block.says(SURE_BYTES)
    ]
    barred = layout.furniture | (layout.replies if is_story and kept.isdisjoint(layout.replies) else set())
    kept = set(kept)

    def keep(blocks: Iterable[Box]) -> None:
        kept.update(set(blocks) - barred)

    keep(_same_slots(layout, sure))
    keep(_inside(layout, kept, sure, scores, with_pictures=not is_story))
    keep(block for block in _opening(layout, sure) if not is_story or _adds_to_story(block, declared))
    keep(_attachments(layout, kept))
    # The like boxes of a news story are the slides of its galleries.
    keep(_entries(layout, kept & layout.replies if declared.news else kept, scores))
    keep(_code_names(layout, kept))
    keep(_titles(layout, kept))
    return kept


def _same_slots(layout: Layout, sure: list[Box]) -> Iterator[Box]:
    """Text that the template puts in the same place as the content, as it does each post of a thread."""
    numbers: dict[tuple[object, ...], int] = {}
    slots: dict[Box | None, int] = {None: -1}
    for box in layout.boxes:
        slots[box] = numbers.setdefault((slots[box.parent], box.names), len(numbers))
    filled = {slots[block] for block in sure}
    return (block for block in layout.blocks if slots[block] in filled and block.says(1))


def _inside(
    layout: Layout, kept: set[Box], sure: list[Box], scores: dict[Box, float], *, with_pictures: bool
) -> Iterator[Box]:
    """The rest of each body of text: all its headings, lists, code and tables, and the boxes between its paragraphs."""
    holders = with_ancestors(list(kept))
    written, amid = set[Box](), set[Box]()
    bodies = _bodies(layout, sure)
    for body in bodies:
        places = [index for index, child in enumerate(body.children) if child in holders]
        amid.update(body.children[places[0] : places[-1]] if places else ())
        written.update(
            child for child in body.children if (child.tag in _TEXT_TAGS or _INSERTS.intersection(child.names))
        )
    written, amid = with_descendants(written, layout.boxes), with_descendants(amid, layout.boxes)
    captions = with_descendants({box for box in amid if _CAPTIONS.intersection(box.names)}, layout.boxes)
    return (
        block
        for block in layout.blocks
        if (with_pictures or block.own_alt_size < block.own_size)
        and (
            block in written
            or block in captions
            or (block in bodies and block.says(1))
            or (block.tag == "pre" and block not in layout.replies)
            or (block in amid and scores[block] >= LOW_SCORE)
        )
    )


def _bodies(layout: Layout, paragraphs: list[Box]) -> set[Box]:
    """The boxes that these paragraphs were written in, and their twins: a template may cut a text into like boxes."""
    bodies = set()
    for box in paragraphs:
        while box.parent and box.tag in _TEXT_TAGS:
            box = box.parent
        bodies.add(box)
    kinds = {(box.parent, box.names) for box in bodies if len(box.names) > 1 or box.tag == "section"}
    twins = [box for box in layout.boxes if (box.parent, box.names) in kinds]
    return bodies | {box for box in twins if box.prose > box.link_size or box.names == ("section",)}


def _opening(layout: Layout, sure: list[Box]) -> list[Box]:
    """The headline, and what stands between it and the text: a summary, a date, a price, a list of facts."""
    is_sure, opening = set(sure), list[Box]()
    for block in layout.blocks:
        if block.tag == "h1" and block not in layout.furniture:
            opening = [block]
        elif opening and block in is_sure:
            break
        elif opening and block not in layout.furniture:
            opening.append(block)
    if sum(block.own_size for block in opening) > OPENING_BYTES:
        opening = opening[:1]
    return [block for block in opening if block.says(1)]


def _adds_to_story(block: Box, declared: Declared) -> bool:
    """Above a story there are also credits and counters. Its title and declared date need not be told twice."""
    if block.tag == "h1":
        return block.text not in declared.title
    names = {name for box in with_ancestors([block]) if box.size < OPENING_BYTES for name in box.names}
    if not declared.published and (_YEAR.search(block.text) or block.element.find(".//time") is not None):
        return True
    return names.isdisjoint(_CAPTIONS | _BYLINES) and (block.tag in _FACTS or block.says(SURE_BYTES))


def _attachments(layout: Layout, kept: set[Box]) -> Iterator[Box]:
    """Lists of terms and of links beside the content, and tables of facts, footnotes and corrections anywhere."""
    holders = with_ancestors(list(kept)) - {layout.boxes[0]}
    marked = set(layout.boxes[0].element.xpath(_NOTE_TARGETS))
    tops = {
        box
        for box in layout.boxes
        if _NOTES.intersection(box.names)
        or (box.element.get("id") in marked and box not in holders)
        or (box.parent and _is_tabular(box) and {box.parent, box.parent.parent} & holders)
        or (DATA in box.element.attrib and box.prose > box.link_size)
    }
    return (box for box in with_descendants(tops, layout.boxes) if box.own_size)


def _is_tabular(box: Box) -> bool:
    return box.tag == "dl" or DATA in box.element.attrib


def _entries(layout: Layout, kept: set[Box], scores: dict[Box, float]) -> Iterator[Box]:
    """The rest of each post, product or entry of a manual that is kept in part: its author, price or parameters."""
    sizes = Counter({block: block.own_size for block in kept})
    for box in reversed(layout.boxes[1:]):
        assert box.parent
        sizes[box.parent] += sizes[box]
    kinds = Counter((box.parent, box.names[:2]) for box in layout.boxes if sizes[box])
    entries = {
        box for box in layout.boxes if kinds[box.parent, box.names[:2]] > 1 and sizes[box] >= ENTRY_SHARE * box.size
    }
    nearly_whole = with_descendants({box for box in entries if box.size - sizes[box] < SLIGHT_BYTES}, layout.boxes)
    yield from (
        block for block in layout.blocks if block in nearly_whole and block.says(1) and scores[block] >= LOW_SCORE
    )
    yield from _authors(layout, entries, kept)


def _authors(layout: Layout, entries: set[Box], kept: set[Box]) -> Iterator[Box]:
    """A post's author is named in a box of that name, or in the few words before its text."""
    within = with_descendants(entries, layout.boxes)
    named = {box for box in within if _AUTHORS.intersection(box.names) and box.size < BYLINE_BYTES}
    yield from (box for box in with_descendants(named, layout.boxes) if box.own_size)
    byline, room = list[Box](), 0
    for box in layout.boxes:
        if box in entries and not byline:
            room = BYLINE_START_BYTES
        if box in kept and (box.tag in HEADINGS or box.says(1)):
            yield from byline if box.tag not in HEADINGS else ()
            byline, room = [], 0
        elif room > 0 and 0 < box.own_size < BYLINE_BYTES:
            byline.append(box)
            room -= box.own_size


def _code_names(layout: Layout, kept: set[Box]) -> Iterator[Box]:
    """A name in code just above what is kept, as in a summary of members. It is often all link, as a menu is."""
    for block, below in pairwise(layout.blocks):
        if below in kept and block not in kept and block.element.find("code") is not None:
            yield block


def _titles(layout: Layout, kept: set[Box]) -> set[Box]:
    """The headings and defined terms just above what is kept."""
    titles, holders = set(), with_ancestors(list(kept))
    for below, block in pairwise(reversed(layout.blocks)):
        if (block.tag in HEADINGS or block.tag == "dt") and (below in holders or below in titles):
            titles.add(block)
    return titles
