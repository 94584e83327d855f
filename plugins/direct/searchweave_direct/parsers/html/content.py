"""Choosing a page's content. The scorer proposes blocks, and rules put back whatever lies inside the content."""

from itertools import pairwise

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers.html.boxes import Box
from searchweave_direct.parsers.html.features import Declared
from searchweave_direct.parsers.html.layout import Layout, with_ancestors, with_descendants
from searchweave_direct.parsers.html.scorer import Scorer
from searchweave_direct.parsers.html.tree import CONTROL, HEADINGS, LISTS, remove

# The least score that keeps a block. A story has a sharp edge, while a shop or an index has none.
NEWS_SCORE = 0.7
ARTICLE_SCORE = 0.5
USUAL_SCORE = 0.2
# The same for a page so small that its clutter costs little, and for a box that stands amid the content.
LOW_SCORE = 0.1
SMALL_PAGE_BYTES = 3000
# A block of prose with this score and size shows where the content is.
SURE_SCORE = 0.6
SURE_BYTES = 40
# So little is not worth the risk of dropping it.
SLIGHT_BYTES = 200
# Beyond this, comments are an appendix to an article, and no longer the replies to a post.
LONG_POST_BYTES = 3000
# A shorter line among replies is a date, a badge or a button.
REPLY_BYTES = 20
# A page with more blocks is a manual or a table, and scoring it would take seconds.
MAX_BLOCKS = 10_000

# What an author writes, as opposed to the boxes that a site's template puts around it.
_TEXT_TAGS = frozenset(
    (*HEADINGS, *LISTS, "p", "li", "dl", "dt", "dd", "pre", "table", "tr", "blockquote", "details", "summary")
)
# Class words of the boxes that an author inserts.
_INSERTS = frozenset((
    "admonition", "alert", "callout", "caution", "contents", "danger", "footnote", "footnotes", "important", "note",
    "tip", "warning",
))  # fmt: skip


def choose(layout: Layout, declared: Declared, scorer: Scorer) -> list[Box]:
    unmarked = [block for block in layout.blocks if block in layout.area and block not in layout.furniture]
    if not layout.blocks or len(layout.blocks) > MAX_BLOCKS:
        return unmarked
    scores = dict(zip(layout.blocks, scorer.scores(layout, declared), strict=True))
    is_small = layout.boxes[0].size < SMALL_PAGE_BYTES
    is_story = declared.article and not is_small
    kept = _proposed(layout, declared, scores)
    if is_small:
        kept = _for_small_page(kept, set(unmarked), declared, scores)

    replies = {block for block in layout.replies - layout.furniture if _is_prose(block, 1 if is_small else REPLY_BYTES)}
    post_size = _size(kept - layout.replies)
    if is_story and declared.news and post_size > SLIGHT_BYTES:
        kept -= layout.replies
    elif not is_story or post_size < LONG_POST_BYTES:
        kept |= replies

    kept |= _inside(layout, kept, scores, with_pictures=not is_story)
    kept |= _titles(layout, kept)
    # A story's headline is also its title, so that one is left to the scorer unless it is right above the text.
    if not is_story:
        kept.update([block for block in unmarked if block.tag == "h1" and block.prose][:1])
        if _size(set(unmarked) - kept) < SLIGHT_BYTES:
            kept.update(unmarked)
    return [block for block in layout.blocks if block in kept]


def left_out_chars(layout: Layout, kept: list[Box]) -> int:
    """How much text these blocks lack, apart from menus and boilerplate."""
    dropped = set(layout.blocks).difference(kept, layout.furniture)
    return sum(len(block.text) for block in dropped if _is_prose(block, 1))


def prune(boxes: list[Box], kept: list[Box]) -> None:
    """Remove from the tree all the text but that of these blocks."""
    etree.strip_elements(boxes[0].element, CONTROL, with_tail=False)
    blocks, holders = set(kept), with_ancestors([boxes[0], *kept])
    for box in boxes:
        if box not in holders:
            if box.parent in holders:
                remove(box.element)
        elif box.own_size and box not in blocks:
            _erase_own_text(box)


def _erase_own_text(box: Box) -> None:
    children = {child.element for child in box.children}
    inline = [box.element]
    while inline:
        element = inline.pop()
        element.text = None
        for child in element:
            child.tail = None
            if child not in children:
                inline.append(child)


def _proposed(layout: Layout, declared: Declared, scores: dict[Box, float]) -> set[Box]:
    least = NEWS_SCORE if declared.news else ARTICLE_SCORE if declared.article else USUAL_SCORE
    # Where the scorer is sure of nothing, its best guesses will do.
    least = min(least, max(scores.values()) * 0.7)
    return {block for block, score in scores.items() if score >= (SURE_SCORE if block in layout.furniture else least)}


def _for_small_page(proposed: set[Box], unmarked: set[Box], declared: Declared, scores: dict[Box, float]) -> set[Box]:
    """The scorer was fitted on full pages of real sites, so here the markup has more say."""
    kept = {block for block in proposed if block in unmarked or _is_prose(block, SLIGHT_BYTES)}
    if declared.article and any(_is_prose(block, SURE_BYTES) for block in kept):
        kept = {block for block in kept if _is_prose(block, 1)}  # Bare links around an article are teasers.
    return kept | {
        block for block in unmarked if scores[block] >= LOW_SCORE and block.own_link_size < block.own_size / 2
    }


def _inside(layout: Layout, kept: set[Box], scores: dict[Box, float], *, with_pictures: bool) -> set[Box]:
    """The rest of each body of text: all its headings, lists, code and tables, and the boxes between its paragraphs."""
    holders = with_ancestors(list(kept))
    written, amid = set[Box](), set[Box]()
    bodies = _bodies(layout, [block for block in kept if scores[block] >= SURE_SCORE and _is_prose(block, SURE_BYTES)])
    for body in bodies:
        places = [index for index, child in enumerate(body.children) if child in holders]
        amid.update(body.children[places[0] : places[-1]] if places else ())
        written.update(
            child for child in body.children if (child.tag in _TEXT_TAGS or _INSERTS.intersection(child.names))
        )
    written, amid = with_descendants(written, layout.boxes), with_descendants(amid, layout.boxes)
    return {
        block
        for block in layout.blocks
        if block not in layout.furniture
        and (with_pictures or block.own_alt_size < block.own_size)
        and (
            block in written
            or (block in bodies and _is_prose(block, 1))
            or (block.tag == "pre" and block not in layout.replies)
            or (block in amid and (block.tag == "tr" or scores[block] >= LOW_SCORE))
        )
    }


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


def _titles(layout: Layout, kept: set[Box]) -> set[Box]:
    """The headings and defined terms just above what is kept."""
    titles = set()
    for below, block in pairwise(reversed(layout.blocks)):
        if (block.tag in HEADINGS or block.tag == "dt") and (below in kept or below in titles):
            titles.add(block)
    return titles - layout.furniture


def _is_prose(block: Box, least: int) -> bool:
    return block.own_size - block.own_link_size - block.own_alt_size >= least


def _size(blocks: set[Box]) -> int:
    return sum(block.own_size for block in blocks)
