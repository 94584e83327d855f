"""Choosing a page's content."""

from searchweave_direct.parsers.html.boxes import Box
from searchweave_direct.parsers.html.layout import content_area, furniture, landmark, with_ancestors
from searchweave_direct.parsers.html.tree import remove


def choose(boxes: list[Box]) -> list[Box]:
    """The blocks to keep."""
    main = landmark(boxes)
    kept = content_area(boxes, main) - furniture(boxes, main)
    lists = {box for box in boxes if box.tag == "ul" and not box.prose and len(box.children) > 10}
    if main is boxes[0]:
        kept -= {item for box in lists if box.parent and box.parent.children == [box] for item in box.children}
    return [box for box in boxes if box.own_size and box in kept]


def prune(boxes: list[Box], kept: list[Box]) -> None:
    holders = with_ancestors([boxes[0], *kept])
    for box in boxes:
        if box not in holders and box.parent in holders:
            remove(box.element)
