"""What a page paints, in the order of painting: runs of text, rules, filled areas and images."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from searchweave_direct.parsers.pdf.geometry import Box

MAX_RULE_THICKNESS = 3
# A map or a dense plot has more of these than any table, and would take seconds.
MAX_PATHS = 5000
MAX_SEGMENTS = 1000

Colour = tuple[int, int, int, int]  # Red, green, blue and opacity, each up to 255.


class Painted(NamedTuple):
    order: int
    box: Box
    colour: Colour
    handle: Any
    matrix: pdfium.PdfMatrix | None  # Places it on the page, if it is inside a form.


@dataclass
class Drawings:
    """Of a rule only its middle line is kept, so either its width or its height is 0."""

    texts: list[Painted] = field(default_factory=list)
    fills: list[Painted] = field(default_factory=list)
    images: list[Painted] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)
    paths: int = 0


def read_drawings(page: pdfium.PdfPage) -> Drawings:
    raw, drawings = pdfium.raw, Drawings()
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    red, green, blue, opacity = (ctypes.c_uint() for _ in range(4))
    for order, (handle, kind, matrix) in enumerate(_objects(page.raw, None)):
        drawings.paths += kind == raw.FPDF_PAGEOBJ_PATH
        if kind == raw.FPDF_PAGEOBJ_PATH and drawings.paths > MAX_PATHS:
            continue
        raw.FPDFPageObj_GetBounds(handle, left, bottom, right, top)
        bounds = left.value, bottom.value, right.value, top.value
        x0, y0, x1, y1 = matrix.on_rect(*bounds) if matrix else bounds
        box = Box(x0, -y1, x1, -y0)
        raw.FPDFPageObj_GetFillColor(handle, red, green, blue, opacity)
        painted = Painted(order, box, (red.value, green.value, blue.value, opacity.value), handle, matrix)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            drawings.texts.append(painted)
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            drawings.images.append(painted)
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            _add_path(drawings, painted)
    return drawings


def _objects(holder: Any, matrix: pdfium.PdfMatrix | None) -> Iterator[tuple[Any, int, pdfium.PdfMatrix | None]]:
    """Each object with its kind and, if it is inside a form, the matrix that places it on the page."""
    raw = pdfium.raw
    count = raw.FPDFFormObj_CountObjects if matrix else raw.FPDFPage_CountObjects
    get = raw.FPDFFormObj_GetObject if matrix else raw.FPDFPage_GetObject
    for index in range(count(holder)):
        handle = get(holder, index)
        if (kind := raw.FPDFPageObj_GetType(handle)) == raw.FPDF_PAGEOBJ_FORM:
            yield from _objects(handle, _matrix(handle, matrix))
        else:
            yield handle, kind, matrix


def _matrix(handle: Any, outer: pdfium.PdfMatrix | None) -> pdfium.PdfMatrix:
    own = pdfium.raw.FS_MATRIX()
    pdfium.raw.FPDFPageObj_GetMatrix(handle, own)
    matrix = pdfium.PdfMatrix.from_raw(own)
    return matrix.multiply(outer) if outer else matrix


def _add_path(drawings: Drawings, path: Painted) -> None:
    if min(path.box.width, path.box.height) < MAX_RULE_THICKNESS:
        drawings.rules += _as_rules([path.box])
        return
    is_filled, is_stroked = ctypes.c_int(), ctypes.c_int()
    pdfium.raw.FPDFPath_GetDrawMode(path.handle, is_filled, is_stroked)
    if is_filled:
        drawings.fills.append(path)
    segments = pdfium.raw.FPDFPath_CountSegments(path.handle)
    if segments > MAX_SEGMENTS or (segments <= 5 and not is_stroked):
        return
    for corners in _outlines(path.handle, _matrix(path.handle, path.matrix)):
        if is_stroked:
            sides = [Box.around(side) for side in pairwise(corners)]
            drawings.rules += _as_rules([side for side in sides if min(side.width, side.height) < 1])
        else:
            drawings.rules += _as_rules([Box.around(corners)])


def _outlines(handle: Any, matrix: pdfium.PdfMatrix) -> list[list[Box]]:
    """The corners of each run of straight lines in a path."""
    raw, x, y = pdfium.raw, ctypes.c_float(), ctypes.c_float()
    outlines: list[list[Box]] = []
    for index in range(raw.FPDFPath_CountSegments(handle)):
        segment = raw.FPDFPath_GetPathSegment(handle, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        left, top = matrix.on_point(x.value, y.value)
        if not outlines or raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO:
            outlines.append([])
        outlines[-1].append(Box(left, -top, left, -top))
    return [corners for corners in outlines if len(corners) > 1]


def _as_rules(boxes: list[Box]) -> Iterator[Box]:
    for box in boxes:
        if box.height < MAX_RULE_THICKNESS <= box.width:
            yield Box(box.left, box.y, box.right, box.y)
        elif box.width < MAX_RULE_THICKNESS <= box.height:
            yield Box(box.x, box.top, box.x, box.bottom)
