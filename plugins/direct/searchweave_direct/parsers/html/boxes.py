"""The page as a tree of boxes, one for each block element, with the measures that choosing needs."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers.html.elements import ALT
from searchweave_direct.parsers.html.tree import BLOCKS, CONTROL, HEADINGS, Element, size_of

# These are kept or dropped whole.
_UNDIVIDED = frozenset(("tr", "pre", *HEADINGS))
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")


@dataclass(slots=True, eq=False)
class Box:
    """Sizes are as `size_of` counts them. A box that has text of its own, outside its children, is a block."""

    element: Element
    tag: str
    parent: "Box | None"
    # The words of its tag, class, id and roles, and those of the inline elements in its own text.
    names: tuple[str, ...]
    inline_names: tuple[str, ...] = ()
    children: list["Box"] = field(default_factory=list)
    text: str = ""
    own_size: int = 0
    own_link_size: int = 0
    own_links: int = 0
    own_alt_size: int = 0
    own_bold_size: int = 0
    # With all that it holds.
    size: int = 0
    link_size: int = 0

    @property
    def prose(self) -> int:
        return self.size - self.link_size

    def says(self, least: int) -> bool:
        """Whether it has this much text of its own, apart from links and the labels of pictures."""
        return self.own_size - self.own_link_size - self.own_alt_size >= least


def boxes_of(page: Element) -> list[Box]:
    """Every box that holds any text, in document order. The first is the page itself."""
    box = root = Box(page, "html", None, ())
    boxes, texts = [root], list[list[str]]([[]])
    # How many links, bold runs and undivided boxes are open.
    links = bold = undivided = 0
    walk = etree.iterwalk(page, events=("start", "end"))
    for event, element in walk:
        tag = element.tag
        step = 1 if event == "start" else -1
        if tag == "a":
            if element.get("href"):
                links += step
                box.own_links += step > 0
        elif tag in ("b", "strong"):
            bold += step
        if step > 0:
            if tag == CONTROL:
                walk.skip_subtree()
                continue
            if tag in BLOCKS and not undivided and element is not page:
                box = Box(element, tag, box, _names(element, tag))
                boxes.append(box)
                texts.append([])
                undivided = tag in _UNDIVIDED
            elif tag in ("br", "td"):
                texts[-1].append(" ")
            text = element.text
        else:
            if element is box.element and box.parent:
                box = _close(box, box.parent, texts.pop())
                texts[-1].append(" ")
                undivided = False
            text = element.tail
        if text:
            texts[-1].append(text)
            if not text.isspace():
                size = size_of(text)
                box.own_size += size
                box.own_link_size += size if links else 0
                box.own_bold_size += size if bold else 0
                if step > 0 and element is not box.element and (classes := element.get("class")):
                    box.own_alt_size += size if classes == ALT else 0
                    if len(box.inline_names) < 20:
                        box.inline_names += words_of(classes)
    _close(root, None, texts.pop())
    return [each for each in boxes if each.size or each is root]


def _close(box: Box, parent: Box | None, texts: list[str]) -> Box:
    box.text = " ".join("".join(texts).split()) if box.own_size else ""
    box.size += box.own_size
    box.link_size += box.own_link_size
    if parent and box.size:
        parent.children.append(box)
        parent.size += box.size
        parent.link_size += box.link_size
    return parent or box


def _names(element: Element, tag: str) -> tuple[str, ...]:
    get = element.get
    if not element.keys() or tag == "body":
        return (tag,)
    classes = get("class", "")
    # An id that was made from a heading says nothing about the layout.
    is_section = tag in ("section", "dt") or tag in HEADINGS or "sect" in classes
    name = "" if is_section else get("id", "")
    others = f"{name} {get('role', '')} {get('itemprop', '')} {get('data-testid', '')}"
    return (tag, *words_of(classes), *words_of(others))


@lru_cache(maxsize=8192)
def words_of(names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str.lower, _WORD.findall(names[:300]))))
