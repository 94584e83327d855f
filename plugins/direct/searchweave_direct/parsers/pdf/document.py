"""A PDF as text, page by page, with its outline, destinations and links."""

from __future__ import annotations

import ctypes
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from searchweave_direct.parsers import Document, NoTextError, UnreadableError
from searchweave_direct.parsers.pdf.outline import bookmarks, large_titles, offset_of
from searchweave_direct.parsers.pdf.page import Page, read_page
from searchweave_direct.parsers.pdf.spelling import mend_hyphens

MAX_PAGES = 2000
# Layout is given up in time to read all pages by then, well within the 20 s of an attempt.
READING_TIME_S = 11
# How long a plain page takes beside one that is laid out.
PLAIN_SHARE = 0.3
# PDFium finds each destination by counting from the first.
MAX_DESTINATIONS = 3000
_MAX_LISTED = 10


def read_pdf(body: bytes, image_page: int | None = None) -> Document:
    """The whole text, or else a picture of one page with that page's text."""
    try:
        with pdfium.PdfDocument(body) as pdf:
            if pdf.get_formtype() == pdfium.raw.FORMTYPE_ACRO_FORM:
                pdf.init_forms()
            return _whole(pdf) if image_page is None else _one_page(pdf, image_page)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        raise UnreadableError("it is a PDF that needs a password" if locked else "it is a damaged PDF") from error


def _one_page(pdf: pdfium.PdfDocument, number: int) -> Document:
    from searchweave_direct.parsers.pdf.picture import with_drawn_page
    from searchweave_direct.parsers.pictures import check_page

    check_page(number, len(pdf))
    page = pdf[number - 1]
    document = with_drawn_page(Document(title=_title(pdf)), page)
    read = read_page(page)
    notes = [f"this is page {number:,} of {len(pdf):,}"] if len(pdf) > 1 else []
    content = _section(number, mend_hyphens([read.text])[0]).rstrip()
    return document._replace(content=content, notes=notes + _page_notes({number: read}), headings=[])


def _whole(pdf: pdfium.PdfDocument) -> Document:
    if len(pdf) > MAX_PAGES:
        raise UnreadableError(f"it is a PDF of {len(pdf):,} pages, and the limit is {MAX_PAGES:,}")
    titles = bookmarks(pdf)
    pages, notes = _pages(pdf, with_sizes=not titles)
    notes += _page_notes(pages) + _file_notes(pdf)
    if not any(page.text for page in pages.values()):
        raise NoTextError("; ".join(["it is a PDF without text, probably a scan", *_file_notes(pdf)]))
    if blank := sum(not (page.text or page.is_picture) for page in pages.values()):
        notes.append(f"no text on {blank:,} of {len(pages):,} pages (blank)")
    sections = list(map(_section, pages, mend_hyphens([page.text for page in pages.values()])))
    # A page without text opens at the next one that has some, or else at the last.
    last = sum(map(len, sections)) - len(next(filter(None, reversed(sections))))
    starts = [min(start, last) for start in accumulate(map(len, sections[:-1]), initial=0)]
    titles = titles or large_titles([page.sized_lines for page in pages.values()])
    headings = [(starts[index] + offset_of(text, sections[index]), level, text) for index, level, text in titles]
    links: dict[str, str] = {}
    for page in pages.values():
        for url, label in page.links:
            links[url] = links.get(url) or label
    return Document(
        "".join(sections).rstrip(),
        _title(pdf),
        notes,
        anchors=_anchors(pdf, starts),
        links=links,
        headings=sorted(headings, key=lambda heading: heading[0])
        or [(starts[number - 1], 1, f"Page {number}") for number, page in pages.items() if page.text],
        scanned_pages=[number for number, page in pages.items() if page.is_picture],
    )


def _pages(pdf: pdfium.PdfDocument, *, with_sizes: bool) -> tuple[dict[int, Page], list[str]]:
    """Each page by its number, and a note if time ran short."""
    started = time.monotonic()
    pages, notes = {}, list[str]()
    for number, page in enumerate(pdf, 1):
        if not notes and _is_short_of_time(time.monotonic() - started, number, len(pdf)):
            notes.append(
                f"time ran short, so from page {number:,} on tables and code are plain text, "
                "and struck-out or hidden text is not marked"
            )
        with closing(page):
            pages[number] = read_page(page, plainly=bool(notes), with_sizes=with_sizes)
    return pages, notes


def _is_short_of_time(spent_s: float, number: int, pages: int) -> bool:
    rest_s = spent_s / number * PLAIN_SHARE * (pages - number)
    # A few slow pages at the start say little about the rest.
    return spent_s > READING_TIME_S / 3 and spent_s + rest_s > READING_TIME_S


def _section(number: int, text: str) -> str:
    return text and f"## Page {number}\n\n{text}\n\n"


def _page_notes(pages: dict[int, Page]) -> list[str]:
    notes = []
    if unseen := [str(number) for number, page in pages.items() if page.has_unseen_text]:
        notes.append(f"text that is not visible is set apart at the end of {_listed('page', unseen)}")
    if garbled := [str(number) for number, page in pages.items() if page.may_be_garbled]:
        notes.append(f"the text of {_listed('page', garbled)} may be garbled, since its font does not name its letters")
    return notes


def _file_notes(pdf: pdfium.PdfDocument) -> list[str]:
    notes = []
    if names := [" ".join(pdf.get_attachment(at).get_name().split())[:100] for at in range(pdf.count_attachments())]:
        notes.append(f"not read: the attached {_listed('file', names)}")
    if pdf.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL:
        notes.append("it is an XFA form, whose questions and answers could not be read")
    return notes


def _listed(noun: str, items: list[str]) -> str:
    more = f" and {len(items) - _MAX_LISTED:,} more" if len(items) > _MAX_LISTED else ""
    return f"{noun}{'s' * (len(items) > 1)} {', '.join(items[:_MAX_LISTED])}{more}"


def _title(pdf: pdfium.PdfDocument) -> str:
    try:
        return " ".join(pdf.get_metadata_value("Title").split())
    except UnicodeError:
        return ""


def _anchors(pdf: pdfium.PdfDocument, starts: list[int]) -> dict[str, int]:
    anchors = {f"page={number}": start for number, start in enumerate(starts, 1)}
    for name, index in _destinations(pdf):
        anchors.setdefault(name, starts[index])
        anchors.setdefault(f"nameddest={name}", starts[index])
    return dict(sorted(anchors.items(), key=lambda anchor: anchor[1]))


def _destinations(pdf: pdfium.PdfDocument) -> Iterator[tuple[str, int]]:
    """Each named destination, with the index of its page."""
    name = ctypes.create_string_buffer(1024)
    for number in range(min(pdfium.raw.FPDF_CountNamedDests(pdf), MAX_DESTINATIONS)):
        length = ctypes.c_long(len(name))
        destination = pdfium.raw.FPDF_GetNamedDest(pdf, number, name, length)
        if destination and length.value > 2:
            index = pdfium.raw.FPDFDest_GetDestPageIndex(pdf, destination)
            if 0 <= index < len(pdf):
                yield name.raw[: length.value - 2].decode("utf-16-le", "replace"), index
