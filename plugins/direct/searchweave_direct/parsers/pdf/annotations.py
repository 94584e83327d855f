"""What lies over a page: filled-in fields, notes, links, attached files and strike-outs."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from searchweave_direct.parsers.pdf.geometry import Box


@dataclass
class Annotations:
    """`links` has each URL with its text, and `bars` a line through each stretch that is struck out."""

    lines: list[str] = field(default_factory=list)
    links: list[tuple[str, str]] = field(default_factory=list)
    bars: list[Box] = field(default_factory=list)


def read_annotations(page: pdfium.PdfPage, text_page: pdfium.PdfTextPage) -> Annotations:
    raw, found = pdfium.raw, Annotations()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_LINK:
            found.links.append(_link(page.pdf, annotation, text_page))
        elif not raw.FPDFAnnot_GetFlags(annotation) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW):
            if line := _field(page.pdf, annotation) if kind == raw.FPDF_ANNOT_WIDGET else _note(annotation, kind):
                found.lines.append(line)
            if kind == raw.FPDF_ANNOT_STRIKEOUT:
                found.bars += _bars(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
    return found


def _field(pdf: pdfium.PdfDocument, widget: Any) -> str:
    """A field's name and value may stand in its parent, where only PDFium's form reader finds them."""
    raw, form = pdfium.raw, pdf.formenv.raw if pdf.formenv else None
    name = (
        _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
        or _string(raw.FPDFAnnot_GetFormFieldName, form, widget)
        or _entry(widget, b"TU")
        or _entry(widget, b"T")
        or "Field"
    )
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, widget) or _entry(widget, b"V")
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind == raw.FPDF_FORMFIELD_CHECKBOX:
        return f"[{' ' if (_entry(widget, b'AS') or value or 'Off') == 'Off' else 'x'}] {name}"
    if kind == raw.FPDF_FORMFIELD_RADIOBUTTON and _entry(widget, b"AS") == "Off":
        return ""
    return f"{name}: {value}" if value else ""


def _note(annotation: Any, kind: int) -> str:
    note = "" if kind == pdfium.raw.FPDF_ANNOT_POPUP else _entry(annotation, b"Contents")
    if kind == pdfium.raw.FPDF_ANNOT_FILEATTACHMENT:
        name = _string(pdfium.raw.FPDFAttachment_GetName, pdfium.raw.FPDFAnnot_GetFileAttachment(annotation))
        return f"Attached file, not read: {name or note}"
    return f"Note: {note}" if note and kind != pdfium.raw.FPDF_ANNOT_FREETEXT else note


def _bars(annotation: Any) -> list[Box]:
    bars, quad, area = [], pdfium.raw.FS_QUADPOINTSF(), pdfium.raw.FS_RECTF()
    for index in range(pdfium.raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium.raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        xs, y = (quad.x1, quad.x2, quad.x3, quad.x4), -(quad.y1 + quad.y2 + quad.y3 + quad.y4) / 4
        bars.append(Box(min(xs), y, max(xs), y))
    pdfium.raw.FPDFAnnot_GetRect(annotation, area)
    y = -(area.top + area.bottom) / 2
    return bars or [Box(area.left, y, area.right, y)]


def _entry(annotation: Any, key: bytes) -> str:
    return _string(pdfium.raw.FPDFAnnot_GetStringValue, annotation, key)


def _string(getter: Any, *arguments: Any) -> str:
    length = getter(*arguments, None, 0)
    buffer = (pdfium.raw.FPDF_WCHAR * (length // 2))()
    getter(*arguments, buffer, length)
    return " ".join(bytes(buffer)[:-2].decode("utf-16-le", "replace").split())


def _link(pdf: pdfium.PdfDocument, annotation: Any, text_page: pdfium.PdfTextPage) -> tuple[str, str]:
    action = pdfium.raw.FPDFLink_GetAction(pdfium.raw.FPDFAnnot_GetLink(annotation))
    buffer = ctypes.create_string_buffer(pdfium.raw.FPDFAction_GetURIPath(pdf, action, None, 0) if action else 0)
    if not len(buffer):
        return "", ""
    pdfium.raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer))
    area = pdfium.raw.FS_RECTF()
    pdfium.raw.FPDFAnnot_GetRect(annotation, area)
    label = text_page.get_text_bounded(area.left, area.bottom, area.right, area.top)
    return buffer.value.decode(errors="replace").strip(), " ".join(label.split())
