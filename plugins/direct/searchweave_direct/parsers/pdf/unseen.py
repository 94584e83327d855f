"""Text that no person sees: white on white, tiny, covered, clipped, off the page or in a hidden layer."""

from __future__ import annotations

import ctypes
import math
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from searchweave_direct.parsers.pdf.drawings import Drawings, Painted
from searchweave_direct.parsers.pdf.geometry import Box

# Out of 255. Colours that differ by less look the same.
MIN_CONTRAST = 16
MIN_FONT_SIZE = 1.5
_TEST_SIDE = 800
_MAX_FILLS = 300
_MAX_CLIP_CORNERS = 20
_WHITE = (255, 255, 255, 255)


def remove_unseen(page: pdfium.PdfPage, drawings: Drawings, paper: Box) -> str:
    """Switch off the text that cannot be seen, so that PDFium no longer gives it, and return it."""
    fills = sorted(drawings.fills, key=lambda fill: fill.box.width * fill.box.height)[-_MAX_FILLS:]
    unseen, doubtful = [], []
    seen: Box | None = None
    for text in drawings.texts:
        box = text.box
        if box.bottom <= box.top:
            continue  # It has only spaces.
        is_off_page = not (paper.holds(box) or paper.shared_area(box))
        if _is_tiny(text) or (is_off_page and not (seen and _runs_on(seen, box))):
            unseen.append(text)
        elif not is_off_page and _may_be_unseen(text, fills, drawings.images):
            doubtful.append(text)
        else:
            seen = box
    if doubtful:
        unseen += _without_effect(page, doubtful, paper)
    if not unseen:
        return ""
    _switch(drawings.texts, on=False)
    _switch(unseen, on=True)
    words: str = page.get_textpage().get_text_range()
    _switch(drawings.texts, on=True)
    _switch(unseen, on=False)
    return " ".join(words.split())


def _runs_on(before: Box, text: Box) -> bool:
    """The end of a line that is too long for the paper stays with its start."""
    return math.dist((before.right, before.y), (text.left, text.y)) < 2 * max(before.height, text.height)


def _is_tiny(text: Painted) -> bool:
    if text.box.height > MIN_FONT_SIZE:
        return False
    # A dot or a dash is as flat as this in a font of any size.
    size, matrix = ctypes.c_float(), pdfium.raw.FS_MATRIX()
    pdfium.raw.FPDFTextObj_GetFontSize(text.handle, size)
    pdfium.raw.FPDFPageObj_GetMatrix(text.handle, matrix)
    return abs(size.value) * math.hypot(matrix.c, matrix.d) < MIN_FONT_SIZE


def _may_be_unseen(text: Painted, fills: list[Painted], images: list[Painted]) -> bool:
    """A quick test that spares most pages from being drawn."""
    raw, box = pdfium.raw, text.box
    is_invisible = not text.colour[3] or raw.FPDFTextObj_GetTextRenderMode(text.handle) in (
        raw.FPDF_TEXTRENDERMODE_INVISIBLE,
        raw.FPDF_TEXTRENDERMODE_CLIP,
    )
    if images and any(image.box.holds(box) and (is_invisible or image.order > text.order) for image in images):
        return False  # A scan's recognised text is invisible, or lies under the scan.
    if is_invisible or _is_in_layer(text) or _is_clipped_away(text):
        return True
    x, y = box.x, box.y
    under = [fill for fill in fills if fill.box.top < y < fill.box.bottom and fill.box.left < x < fill.box.right]
    topmost = max(under) if under else None
    if topmost and topmost.order > text.order:
        return True
    (red, green, blue, opacity), ground = text.colour, topmost.colour if topmost else _WHITE
    return max(abs(red - ground[0]), abs(green - ground[1]), abs(blue - ground[2])) * opacity / 255 < MIN_CONTRAST


def _is_in_layer(text: Painted) -> bool:
    for index in range(pdfium.raw.FPDFPageObj_CountMarks(text.handle)):
        name, length = (pdfium.raw.FPDF_WCHAR * 3)(), ctypes.c_ulong()
        pdfium.raw.FPDFPageObjMark_GetName(pdfium.raw.FPDFPageObj_GetMark(text.handle, index), name, 6, length)
        if bytes(name) == b"O\0C\0\0\0":
            return True
    return False


def _is_clipped_away(text: Painted) -> bool:
    raw, clip = pdfium.raw, pdfium.raw.FPDFPageObj_GetClipPath(text.handle)
    for path in range(raw.FPDFClipPath_CountPaths(clip)):
        x, y, corners = ctypes.c_float(), ctypes.c_float(), []
        for index in range(raw.FPDFClipPath_CountPathSegments(clip, path)):
            raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, index), x, y)
            left, top = text.matrix.on_point(x.value, y.value) if text.matrix else (x.value, y.value)
            corners.append(Box(left, -top, left, -top))
            if index > _MAX_CLIP_CORNERS:
                return False
        if corners and not Box.around(corners).holds(text.box):
            return True
    return False


def _without_effect(page: pdfium.PdfPage, texts: list[Painted], paper: Box) -> list[Painted]:
    """The texts whose place looks the same when the page is drawn without them."""
    from PIL import ImageChops

    scale = _TEST_SIDE / max(paper.width, paper.height)

    def drawn() -> Any:
        # The turn undoes the page's own, so that the picture lies like the boxes.
        return page.render(scale, rotation=-page.get_rotation() % 360, draw_annots=False).to_pil()

    whole = drawn()
    _switch(texts, on=False)
    difference = ImageChops.difference(whole, drawn())
    _switch(texts, on=True)

    def has_effect(box: Box) -> bool:
        left, top = (box.left - paper.left) * scale, (box.top - paper.top) * scale
        place = difference.crop((left - 1, top - 1, left + box.width * scale + 1, top + box.height * scale + 1))
        return max(place.tobytes()) >= MIN_CONTRAST / 2

    return [text for text in texts if not has_effect(text.box)]


def _switch(texts: list[Painted], *, on: bool) -> None:
    for text in texts:
        pdfium.raw.FPDFPageObj_SetIsActive(text.handle, on)
