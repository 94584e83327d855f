"""Choosing a page's content. The scorer proposes blocks, and the page's structure completes them."""

from typing import NamedTuple

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers.html.boxes import Box
from searchweave_direct.parsers.html.declared import Declared
from searchweave_direct.parsers.html.layout import Layout, with_ancestors
from searchweave_direct.parsers.html.scorer import Scorer
from searchweave_direct.parsers.html.structure import LOW_SCORE, SLIGHT_BYTES, SURE_BYTES, SURE_SCORE, completed
from searchweave_direct.parsers.html.tree import CONTROL, remove

# The least score that keeps a block. A story has a sharp edge, while a shop or an index has none.
NEWS_SCORE = 0.7
ARTICLE_SCORE = 0.3
USUAL_SCORE = 0.2
# Bare links around an article are mostly teasers.
TEASER_SCORE = 0.5
# A block that is left out with this score may well be content, so the reply tells of it.
DOUBTFUL_SCORE = 0.1
# On a page this small, clutter costs little.
SMALL_PAGE_BYTES = 3000
# Beyond this, comments are an appendix to an article, and no longer the replies to a post.
LONG_POST_BYTES = 3000
# A shorter line among replies is a date, a badge or a button.
REPLY_BYTES = 20
# A shorter line is a label.
SENTENCE_BYTES = 30
# A page with more blocks is a manual or a table, and scoring it would take seconds.
MAX_BLOCKS = 10_000


class Choice(NamedTuple):
    """The content's blocks in their order, and how much text they lack, apart from menus and boilerplate."""

    blocks: list[Box]
    left_out_chars: int


def choose(layout: Layout, declared: Declared, scorer: Scorer) -> Choice:
    unmarked = layout.area.intersection(layout.blocks) - layout.furniture
    if 0 < len(layout.blocks) <= MAX_BLOCKS:
        scores = dict(zip(layout.blocks, scorer.scores(layout, declared), strict=True))
        kept = _content(layout, declared, unmarked, scores)
    else:
        scores, kept = {}, unmarked
    left_out = (
        block
        for block in set(layout.blocks) - kept
        if (scores.get(block, 0) >= DOUBTFUL_SCORE and not _may_be_teaser(block, declared))
        or (block not in layout.furniture and block.says(SENTENCE_BYTES))
    )
    return Choice([block for block in layout.blocks if block in kept], sum(len(block.text) for block in left_out))


def _content(layout: Layout, declared: Declared, unmarked: set[Box], scores: dict[Box, float]) -> set[Box]:
    is_small = layout.boxes[0].size < SMALL_PAGE_BYTES
    is_story = declared.article and not is_small
    kept = _proposed(layout, declared, scores)
    if is_small:
        kept = _for_small_page(kept, unmarked, declared, scores)

    replies = {block for block in layout.replies - layout.furniture if block.says(1 if is_small else REPLY_BYTES)}
    post_size = _size(kept - layout.replies)
    if is_story and declared.news and post_size > SLIGHT_BYTES:
        kept -= layout.replies
    elif not is_story or post_size < LONG_POST_BYTES:
        kept |= replies

    kept = completed(layout, declared, kept, scores, is_story=is_story)
    if not is_story:
        kept.update([block for block in layout.blocks if block in unmarked and block.tag == "h1" and block.prose][:1])
        if _size(unmarked - kept) < SLIGHT_BYTES:
            kept |= unmarked
    return kept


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
    usual = NEWS_SCORE if declared.news else ARTICLE_SCORE if declared.article else USUAL_SCORE
    # Where the scorer is sure of nothing, its best guesses will do.
    best_guess = max(scores.values()) * 0.7

    def least(block: Box) -> float:
        if block in layout.furniture:
            return SURE_SCORE
        return min(max(usual, TEASER_SCORE) if _may_be_teaser(block, declared) else usual, best_guess)

    return {block for block, score in scores.items() if score >= least(block)}


def _may_be_teaser(block: Box, declared: Declared) -> bool:
    return declared.article and not block.says(1)


def _for_small_page(proposed: set[Box], unmarked: set[Box], declared: Declared, scores: dict[Box, float]) -> set[Box]:
    """The scorer was fitted on full pages of real sites, so here the markup has more say."""
    kept = {block for block in proposed if block in unmarked or block.says(SLIGHT_BYTES)}
    if declared.article and any(block.says(SURE_BYTES) for block in kept):
        kept = {block for block in kept if block.says(1)}  # Bare links around an article are teasers.
    return kept | {
        block for block in unmarked if scores[block] >= LOW_SCORE and block.own_link_size < block.own_size / 2
    }


def _size(blocks: set[Box]) -> int:
    return sum(block.own_size for block in blocks)
