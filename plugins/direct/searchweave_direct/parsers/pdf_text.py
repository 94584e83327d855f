"""What one page of a PDF shows: its text with raised and lowered figures, its form fields, notes and links."""

from __future__ import annotations

import ctypes
import re
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]

# PDFium's stand-in for a hyphen at the end of a line.
_HYPHEN = "\ufffe"
_BROKEN_WORD = re.compile(rf"\b(\w+){_HYPHEN}(\w+)")
# Endings that are no words of their own, so a hyphen before one only broke the line.
_ENDING = re.compile(
    r"[b-df-hj-np-tv-z]?(ings?|[st]ions?|tional|ments?|ous|ity|ities|ally|ness|tures?|ences?|ances?)|[td]ed|ly|ers?"
)
_FIGURES = re.compile(r"(?<=[^\s])(\r\n| )?([-−+]?\d+)")
_WEB_ADDRESS = re.compile(r"https?://[^\s<>\"]*[\w/]")


def read_page(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> tuple[str, list[tuple[str, str]]]:
    """The page's text, and each of its links with that link's text."""
    characters = page.get_textpage()
    lines = [_with_scripts(characters).replace("\r\n", "\n").strip()]
    links = []
    for index in range(pdfium.raw.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.raw.FPDFPage_GetAnnot(page, index)
        if pdfium.raw.FPDFAnnot_GetSubtype(annotation) == pdfium.raw.FPDF_ANNOT_LINK:
            links.append(_link(pdf, annotation, characters))
        elif not pdfium.raw.FPDFAnnot_GetFlags(annotation) & (
            pdfium.raw.FPDF_ANNOT_FLAG_HIDDEN | pdfium.raw.FPDF_ANNOT_FLAG_NOVIEW
        ):
            lines.append(_annotation(annotation))
        pdfium.raw.FPDFPage_CloseAnnot(annotation)
    text = "\n".join(filter(None, lines))
    links += [(url, "") for url in _WEB_ADDRESS.findall(text.replace(_HYPHEN, "-"))]
    return text, [link for link in links if link[0].startswith(("http://", "https://"))]


def mend_hyphens(texts: list[str]) -> list[str]:
    """Join each word that a line broke. In doubt the hyphen stays, since a reader can remove one but not restore it."""
    words = set(re.findall(rf"[\w{_HYPHEN}]+(?:-\w+)*", " ".join(texts).lower()))

    def mended(broken: re.Match[str]) -> str:
        head, tail = broken.groups()
        is_spelt_whole = (head + tail).lower() in words
        is_compound = f"{head}-{tail}".lower() in words or len(head) < 2 or not (head + tail).isalpha()
        return head + tail if not is_compound and (is_spelt_whole or _ENDING.fullmatch(tail)) else f"{head}-{tail}"

    return [_BROKEN_WORD.sub(mended, text).replace(_HYPHEN, "-") if _HYPHEN in text else text for text in texts]


def _with_scripts(characters: pdfium.PdfTextPage) -> str:
    """The text, with exponents and indices marked, so that 10 to the power of 2 does not read as 102."""
    text: str = characters.get_text_range()
    if len(text) != characters.count_chars():
        return text  # Offsets in the text are not those of the characters.
    x, y = ctypes.c_double(), ctypes.c_double()
    box, handle = pdfium.raw.FS_RECTF(), characters.raw

    def height(index: int) -> float:
        pdfium.raw.FPDFText_GetLooseCharBox(handle, index, box)
        return float(box.top - box.bottom)

    def origin(index: int) -> tuple[float, float]:
        pdfium.raw.FPDFText_GetCharOrigin(handle, index, x, y)
        return x.value, y.value

    def marked(figures: re.Match[str]) -> str:
        before = figures.start() - 1
        size = height(before)
        if not 0 < height(figures.end() - 1) < 0.9 * size:
            return figures[0]
        start = next(index for index in range(*figures.span(2)) if height(index) < 0.9 * size)
        (left, baseline), (right, level) = origin(start - 1 if start > figures.start(2) else before), origin(start)
        if not (0.1 * size < abs(level - baseline) < 0.7 * size and 0 < right - left < 1.2 * size):
            return figures[0]
        sign = "^" if level > baseline else "~"
        kept = text[figures.start() : start] if start > figures.start(2) else ""
        return f"{kept}{sign}{text[start : figures.end()]}{sign}"

    return _FIGURES.sub(marked, text)


def _annotation(annotation: Any) -> str:
    """A filled-in field, or a note that was written on the page."""
    kind = pdfium.raw.FPDFAnnot_GetSubtype(annotation)
    if kind == pdfium.raw.FPDF_ANNOT_WIDGET:
        name, value = _string(annotation, b"TU") or _string(annotation, b"T"), _string(annotation, b"V")
        return f"{name or 'Field'}: {value}" if value else ""
    note = "" if kind == pdfium.raw.FPDF_ANNOT_POPUP else _string(annotation, b"Contents")
    return f"Note: {note}" if note and kind != pdfium.raw.FPDF_ANNOT_FREETEXT else note


def _string(annotation: Any, key: bytes) -> str:
    length = pdfium.raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = (pdfium.raw.FPDF_WCHAR * (length // 2))()
    pdfium.raw.FPDFAnnot_GetStringValue(annotation, key, buffer, length)
    return " ".join(bytes(buffer)[:-2].decode("utf-16-le", "replace").split())


def _link(pdf: pdfium.PdfDocument, annotation: Any, characters: pdfium.PdfTextPage) -> tuple[str, str]:
    action = pdfium.raw.FPDFLink_GetAction(pdfium.raw.FPDFAnnot_GetLink(annotation))
    buffer = ctypes.create_string_buffer(pdfium.raw.FPDFAction_GetURIPath(pdf, action, None, 0) if action else 0)
    if not len(buffer):
        return "", ""
    pdfium.raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer))
    area = pdfium.raw.FS_RECTF()
    pdfium.raw.FPDFAnnot_GetRect(annotation, area)
    label = characters.get_text_bounded(area.left, area.bottom, area.right, area.top)
    return buffer.value.decode(errors="replace").strip(), " ".join(label.split())
