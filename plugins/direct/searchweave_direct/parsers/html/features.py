"""The numbers that describe each block to the scorer. None depends on the language of the text.

A change here needs new weights: see `benchmarks/fit_content.py`.
"""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from itertools import accumulate

from searchweave_direct.parsers.html.boxes import Box
from searchweave_direct.parsers.html.declared import Declared
from searchweave_direct.parsers.html.layout import Layout, with_ancestors
from searchweave_direct.parsers.html.tree import HEADINGS

Row = tuple[float, ...]

# A block with this much text outside links is a paragraph of prose.
PARAGRAPH_BYTES = 100

_TAG_GROUPS = (("p",), ("li",), ("div", "section"), ("tr",), ("pre",), ("dt", "dd"), ("figcaption", "figure"))
_PUNCTUATION = re.compile(r"[.,;!?](?: |$)|[。，、；！？]")
_DIGIT = re.compile(r"\d")

# What `_brief` says of a block, and `around` of a box.
_BRIEF = ("size", "link_share", "punctuation", "ending", "heading_level")
_AROUND = ("page_share", "link_share", "prose_share", "mean_block_size", "twins")
_NO_BLOCK = (-1.0,) * len(_BRIEF)

# The columns of `shape_rows` and then those of `name_rows`. The weights list the names that they were fitted on.
FEATURES = (
    *(f"{block}_{name}" for block in ("own", "previous", "next") for name in _BRIEF),
    *(f"{block}_{name}" for block in ("second_previous", "second_next") for name in _BRIEF[:2]),
    "tag_group",
    "links", "alt_share", "bold_share",
    "digit_share", "copies",
    "blocks_of_style", "page_share_of_style",
    *(f"outer{level}_{name}" for level in (1, 2, 3, 4) for name in _AROUND), "outer1_own_prose_share",
    "nearby_size", "nearby_link_share",
    "prose_just_before", "prose_just_after",
    "page_share_before", "prose_share_before", "size_after",
    "distance_from_headline", "share_in_common_with_headline", "share_in_common_with_densest",
    "in_landmark", "in_furniture", "in_replies",
    *(f"declares_{kind}" for kind in ("article", "news", "product", "forum", "list")),
    *(f"path_of_{kind}" for kind in ("article", "product", "forum", "list", "manual")), "path_depth",
    "page_size", "page_prose_share", "densest_prose_share", "landmark_share",
    "worst_word_above", "best_word_above", "worst_mean_word_above", "fading_words_above", "depth",
    "own_worst_word", "own_best_word", "own_mean_word", "parent_mean_word", "inline_mean_word",
)  # fmt: skip


def shape_rows(layout: Layout, declared: Declared) -> list[Row]:
    """For each block to score: its own text, its neighbours, the boxes around it, and its place on the page."""
    boxes, blocks = layout.boxes, layout.blocks
    total = max(boxes[0].size, 1)
    paragraphs, counts, direct = Counter[Box](), Counter[Box](), Counter[Box]()
    outer = _outer_boxes(boxes)
    for block in blocks:
        counts[block] = 1
        if (prose := block.own_size - block.own_link_size) >= PARAGRAPH_BYTES:
            paragraphs[block] = prose
            direct[outer[block]] += prose
    for box in reversed(boxes[1:]):
        assert box.parent
        paragraphs[box.parent] += paragraphs[box]
        counts[box.parent] += counts[box]
    all_prose = max(paragraphs[boxes[0]], 1)
    densest = max(direct, key=direct.__getitem__, default=boxes[0])
    headlines = [index for index, block in enumerate(blocks) if block.tag == "h1" and block not in layout.furniture]
    headline = headlines[0] if headlines else None
    to_densest = _share_in_common(boxes, densest, total)
    to_headline = _share_in_common(boxes, boxes[0] if headline is None else blocks[headline], total)
    texts = Counter(block.text for block in blocks)
    kinds = Counter((box.parent, box.names) for box in boxes)
    styles, style_sizes = Counter[tuple[object, ...]](), Counter[tuple[object, ...]]()
    for block in blocks:
        styles[block.names, outer[block].names] += 1
        style_sizes[block.names, outer[block].names] += block.own_size

    @cache
    def around(box: Box) -> Row:
        size = max(box.size, 1)
        return (
            box.size / total, box.link_size / size, paragraphs[box] / all_prose, size / max(counts[box], 1),
            kinds[box.parent, box.names],
        )  # fmt: skip

    briefs = [_NO_BLOCK, _NO_BLOCK, *map(_brief, blocks), _NO_BLOCK, _NO_BLOCK]
    sizes = [0, *accumulate(block.own_size for block in blocks)]
    linked = [0, *accumulate(block.own_link_size for block in blocks)]
    prose_before = [
        0,
        *accumulate(block.own_size * (block.own_size - block.own_link_size >= PARAGRAPH_BYTES) for block in blocks),
    ]
    page = (declared.article, declared.news, *declared.hints)
    page += (total, all_prose / total, direct[densest] / all_prose, layout.main.size / total)
    rows = []
    for index, block in enumerate(blocks):
        if layout.is_menu_item(block):
            continue
        size, first = block.own_size, outer[block]
        second = outer[first]
        third = outer[second]
        low, high = max(index - 5, 0), min(index + 6, len(blocks))
        style = (block.names, first.names)
        rows.append((
            *briefs[index + 2], *briefs[index + 1], *briefs[index + 3], *briefs[index][:2], *briefs[index + 4][:2],
            next((number for number, tags in enumerate(_TAG_GROUPS) if block.tag in tags), -1),
            block.own_links, block.own_alt_size / size, block.own_bold_size / size,
            len(_DIGIT.findall(block.text[:200])) / min(size, 200), texts[block.text],
            styles[style], style_sizes[style] / total,
            *around(first), *around(second), *around(third), *around(outer[third]), direct[first] / all_prose,
            sizes[high] - sizes[low], (linked[high] - linked[low]) / (sizes[high] - sizes[low]),
            prose_before[index] - prose_before[low], prose_before[high] - prose_before[index + 1],
            sizes[index] / total, prose_before[index] / max(prose_before[-1], 1), total - sizes[index],
            -1e6 if headline is None else sizes[index] - sizes[headline], to_headline[block], to_densest[block],
            block in layout.area, block in layout.furniture, block in layout.replies, *page,
        ))  # fmt: skip
    return rows


def name_rows(layout: Layout, lexicon: Mapping[str, float]) -> list[Row]:
    """For each block to score: how much the words of its classes, and of those around it, speak for content."""

    @cache
    def weights(names: tuple[str, ...]) -> Row:
        known = [lexicon[name] for name in names if name in lexicon] or [0.0]
        return min(known), max(known), sum(known) / len(known)

    # The worst word on the way down, the best, the worst mean, a fading sum of the means, and the depth.
    inherited: dict[Box | None, Row] = {None: (0, 0, 0, 0, 0)}
    for box in layout.boxes:
        worst, best, worst_mean, fading, depth = inherited[box.parent]
        # The classes of a box that holds most of the page describe the page.
        low, high, mean = weights(box.names) if is_part(box, layout) else (0, 0, 0)
        inherited[box] = (min(worst, low), max(best, high), min(worst_mean, mean), fading * 0.75 + mean, depth + 1)
    return [
        (
            *inherited[block],
            *weights(block.names),
            weights((block.parent or block).names)[2],
            weights(block.inline_names)[2],
        )
        for block in layout.blocks
        if not layout.is_menu_item(block)
    ]


def is_part(box: Box, layout: Layout) -> bool:
    return box.size < 0.9 * layout.boxes[0].size


def _brief(block: Box) -> Row:
    return (
        block.own_size,
        block.own_link_size / block.own_size,
        len(_PUNCTUATION.findall(block.text)),
        block.text.endswith((".", "。", "!", "！", "?", "？", '"', "”", "」")) - block.text.endswith(("…", "...")) * 2,
        int(block.tag[1]) if block.tag in HEADINGS else 0,
    )


def _outer_boxes(boxes: list[Box]) -> dict[Box, Box]:
    """For each box, the nearest one around it that holds more text."""
    outer: dict[Box, Box] = {}
    for box in boxes:
        outer[box] = box if not box.parent else box.parent if box.parent.size > box.size else outer[box.parent]
    return outer


def _share_in_common(boxes: list[Box], target: Box, total: int) -> dict[Box, float]:
    """For each box, the share of the page in the smallest box that holds both it and the target."""
    path = with_ancestors([target])
    shares: dict[Box, float] = {}
    for box in boxes:
        shares[box] = box.size / total if box in path or not box.parent else shares[box.parent]
    return shares
