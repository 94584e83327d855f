"""All that one page of a PDF shows."""

from __future__ import annotations

import re
from dataclasses import dataclass

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from searchweave_direct.parsers.pdf.annotations import read_annotations
from searchweave_direct.parsers.pdf.characters import HYPHEN, Characters
from searchweave_direct.parsers.pdf.drawings import Drawings, read_drawings
from searchweave_direct.parsers.pdf.geometry import Box
from searchweave_direct.parsers.pdf.layout import laid_out
from searchweave_direct.parsers.pdf.outline import SizedLine
from searchweave_direct.parsers.pdf.ruled import joined
from searchweave_direct.parsers.pdf.spelling import mend_spelling
from searchweave_direct.parsers.pdf.strikes import mark_strikes
from searchweave_direct.parsers.pdf.unseen import remove_unseen
from searchweave_direct.parsers.pdf.words import Line, read_lines, text_of

# A page is mostly picture if images cover this share of it, and no more than this many words lie on them.
PICTURE_SHARE = 0.4
MAX_WORDS_ON_PICTURE = 25

_WEB_ADDRESS = re.compile(r"https?://[^\s<>\"]*[\w/]")


@dataclass
class Page:
    """`links` has each URL with its text."""

    text: str
    links: list[tuple[str, str]]
    sized_lines: list[SizedLine]
    is_picture: bool
    has_unseen_text: bool
    may_be_garbled: bool


def read_page(page: pdfium.PdfPage, *, plainly: bool = False, with_sizes: bool = False) -> Page:
    """`plainly` is quicker, and looks at no word's place."""
    left, bottom, right, top = page.get_bbox()
    paper = Box(left, -top, right, -bottom)
    drawings = Drawings() if plainly else read_drawings(page)
    unseen = remove_unseen(page, drawings, paper)
    characters = Characters(page)
    mend_spelling(characters)
    annotations = read_annotations(page, characters.text_page)
    lines = [] if plainly else read_lines(characters)
    rules = [rule.turned(characters.quarter_turns) for rule in drawings.rules + annotations.bars]
    level = mark_strikes(characters, lines, joined(rules))
    upright = [rule.turned(3) for rule in joined([rule.turned(1) for rule in rules])]
    body, prose = laid_out(lines, level, upright)
    if plainly:
        body = "".join(characters.spelling).replace("\r\n", "\n").strip()
    text = "\n".join(filter(None, [body, *annotations.lines]))
    links = annotations.links + [(url, "") for url in _WEB_ADDRESS.findall(text.replace(HYPHEN, "-"))]
    images = [image.box.turned(characters.quarter_turns) for image in drawings.images]
    has_drawings = bool(images or drawings.fills or (plainly and pdfium.raw.FPDFPage_CountObjects(page)))
    is_picture = _is_mostly_picture(paper.turned(characters.quarter_turns), images, lines) if text else has_drawings
    if unseen:
        text += f"\n\n[Not visible on the page: {unseen}]"
    return Page(
        # A character beyond the first 65,536 comes in two halves.
        text=text.strip("\n").encode("utf-16", "surrogatepass").decode("utf-16", "replace"),
        links=[link for link in links if link[0].startswith(("http://", "https://"))],
        sized_lines=[_sized(line, characters) for line in prose] if with_sizes else [],
        is_picture=is_picture,
        has_unseen_text=bool(unseen),
        may_be_garbled=characters.are_guessed,
    )


def _is_mostly_picture(paper: Box, images: list[Box], lines: list[Line]) -> bool:
    if sum(image.shared_area(paper) for image in images) < PICTURE_SHARE * paper.width * paper.height:
        return False
    covered = Box.around(images)
    return sum(covered.holds(word) for line in lines for word in line) <= MAX_WORDS_ON_PICTURE


def _sized(line: Line, characters: Characters) -> SizedLine:
    size = min(characters.font_size(line[0].start), characters.font_size(line[-1].start))
    return SizedLine(text_of(line), round(size * 2) / 2, line[0].bottom)
