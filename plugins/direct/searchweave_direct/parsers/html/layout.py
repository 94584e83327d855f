"""What a page's own markup says about its parts: the main landmark, the furniture around it, and any replies."""

import re

from searchweave_direct.parsers.html.boxes import Box

_USUAL_IDS = ("content", "main", "main-content", "page-content", "apicontent", "bodyContent", "yui-main")
_FURNITURE_TAGS = ("nav", "dialog", "search")
_FURNITURE_ROLES = ("navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog", "alertdialog")
_BOXES = ("div", "ul", "ol", "section", "aside", "header", "footer", "form", "p")
# Matched against the words of a box's tag, class and id.
_CLUTTER = re.compile(
    r"\b(footer|navheader|navfooter|breadcrumbs?|newsletter|advert(isement)?|cookie (banner|bar|consent|notice))\b"
)
# A page may be about menus or sharing, so these count only on a box that is mostly links.
_MENU = re.compile(
    r"\b(aside|nav(bar|igation|path)?|(main|sub)?menu|(sphinx)?sidebar|header|masthead|topbar|toolbar|pager|pagination"
    r"|related|share|sharing|social|tags|skip|actions)\b"
)
_REPLIES = {"comment", "comments", "commentlist", "reply", "replies", "answer", "answers"}
_NOT_REPLIES = {"recent", "sidebar", "respond"}
_CONTENTS = re.compile(r"\b(toc|contents|quickview)\b")


class Layout:
    """A page's boxes, and the groups of them that its markup tells apart."""

    def __init__(self, boxes: list[Box]) -> None:
        self.boxes = boxes
        self.blocks = [box for box in boxes if box.own_size]
        self.main = _landmark(boxes)
        self.area = _content_area(boxes, self.main)
        self.furniture = _furniture(boxes, self.main)
        self.replies = _replies(boxes)

    def is_menu_item(self, block: Box) -> bool:
        """These are half of all blocks and never content, so they are not scored."""
        return block.own_link_size == block.own_size and block in self.furniture


def with_ancestors(boxes: list[Box]) -> set[Box]:
    found: set[Box] = set()
    for start in boxes:
        box: Box | None = start
        while box and box not in found:
            found.add(box)
            box = box.parent
    return found


def with_descendants(tops: set[Box], boxes: list[Box]) -> set[Box]:
    found = set(tops)
    for box in boxes:
        if box.parent in found:
            found.add(box)
    return found


def _landmark(boxes: list[Box]) -> Box:
    """The box that the page marks as its content, or else the page."""
    articles = [box for box in boxes if box.tag == "article"]
    titled = with_ancestors([box for box in boxes if box.tag == "h1"])
    code = with_ancestors([box for box in boxes if box.tag == "pre"])
    # Each way of marking it, with the share of the text that it must hold to be believed.
    candidates = (
        ([box for box in boxes if box.tag == "main" or box.element.get("role") == "main"], 0.2),
        ([box for box in boxes if box.tag == "div" and box.element.get("id") in _USUAL_IDS], 0.75),
        # One article among several may be only the first post of a thread.
        ([box for box in articles if len(articles) == 1 or box in titled], 0.7),
    )
    main = boxes[0]
    for marked, share in candidates:
        large = [box for box in marked if box.prose > main.prose * share and main in with_ancestors([box])]
        # Marks may nest, and the innermost is the best; side by side, they are all content.
        if large and with_ancestors(large[-1:]).issuperset(large):
            path = with_ancestors(large[-1:])
            leaves_out_code = any(
                child in code and child not in path for box in path - {large[-1]} for child in box.children
            )
            main = main if leaves_out_code else large[-1]
    return main


def _content_area(boxes: list[Box], main: Box) -> set[Box]:
    """The boxes within the landmark. The headline and its lead often stand just before it."""
    area = with_descendants({main}, boxes)
    siblings = main.parent.children if main.parent else [main]
    if (index := siblings.index(main)) and not any(box.tag == "h1" for box in area):
        before = with_descendants({siblings[index - 1]}, boxes)
        if siblings[index - 1].prose > siblings[index - 1].link_size and any(box.tag == "h1" for box in before):
            area |= before
    return area


def _furniture(boxes: list[Box], main: Box) -> set[Box]:
    """Menus, footers and the like, with all that they hold."""
    exempt = with_ancestors([main, *(box for box in boxes if box.tag == "pre")])
    titled = with_ancestors([box for box in boxes if box.tag == "h1" and box.prose])
    quoted = with_descendants({box for box in boxes if box.tag in ("blockquote", "table", "dl")}, boxes)
    in_article = with_descendants({box for box in boxes if box.tag == "article"}, boxes)
    found: set[Box] = set()
    for box in boxes:
        if box.parent in found:
            found.add(box)
        elif box in exempt or box.prose > main.prose / 2 or _is_referred_to(box):
            continue
        elif box.tag in _FURNITURE_TAGS or box.element.get("role") in _FURNITURE_ROLES:
            found.add(box)
        elif box.tag in _BOXES and box not in titled:
            # In an article these hold the headline, author or date.
            is_byline = box.tag in ("header", "footer") and box in in_article
            if not is_byline and _is_named_as_furniture(box, is_quoted=box in quoted):
                found.add(box)
    return found


def _is_referred_to(box: Box) -> bool:
    """Footnotes, and a table of contents that the headings link back to, belong to the text."""
    return "footnote" in box.names or ("contents" in box.names and box.element.find(".//a[@id]") is not None)


def _replies(boxes: list[Box]) -> set[Box]:
    """Comments and answers, with all that they hold."""
    titled = with_ancestors([box for box in boxes if box.tag == "h1"])
    named = {box for box in boxes if _REPLIES.intersection(box.names) and box not in titled}
    widgets = with_descendants(
        {box for box in boxes if _NOT_REPLIES.intersection(box.names) and box not in titled}, boxes
    )
    return with_descendants({box for box in named if box.size < 0.98 * boxes[0].size}, boxes) - widgets


def _is_named_as_furniture(box: Box, *, is_quoted: bool) -> bool:
    names = " ".join(box.names)
    if _CLUTTER.search(names):
        return not is_quoted
    if box.prose >= box.link_size:
        return False
    if _CONTENTS.search(names) and not box.element.xpath(".//a[@href!='#']"):
        return True
    return bool(_MENU.search(names))
