"""A PDF as text, page by page, with its bookmarks, destinations and links."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import accumulate

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from searchweave_direct.parsers import Document, UnreadableError
from searchweave_direct.parsers.pdf_text import mend_hyphens, read_page

MAX_PAGES = 2000
# PDFium finds each destination by counting from the first.
MAX_DESTINATIONS = 3000


def read_pdf(body: bytes) -> Document:
    try:
        with pdfium.PdfDocument(body) as pdf:
            return _read(pdf)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        raise UnreadableError("it is a PDF that needs a password" if locked else "it is a damaged PDF") from error


def _read(pdf: pdfium.PdfDocument) -> Document:
    if len(pdf) > MAX_PAGES:
        raise UnreadableError(f"it is a PDF of {len(pdf):,} pages, and the limit is {MAX_PAGES:,}")
    texts, links = [], dict[str, str]()
    for page in pdf:
        with closing(page):
            text, page_links = read_page(pdf, page)
        texts.append(text)
        for url, label in page_links:
            links[url] = links.get(url) or label
    if not any(texts):
        raise UnreadableError("it is a PDF without text, probably a scan")
    sections = [text and f"## Page {number}\n\n{text}\n\n" for number, text in enumerate(mend_hyphens(texts), 1)]
    # A page without text opens at the next one that has some, or else at the last.
    last = sum(map(len, sections)) - len(next(filter(None, reversed(sections))))
    starts = [min(start, last) for start in accumulate(map(len, sections[:-1]), initial=0)]
    anchors = {f"page={number}": start for number, start in enumerate(starts, 1)}
    for name, index in _destinations(pdf):
        anchors.setdefault(name, starts[index])
        anchors.setdefault(f"nameddest={name}", starts[index])
    pages = [(starts[index], 1, f"Page {index + 1}") for index, text in enumerate(texts) if text]
    blank = texts.count("")
    return Document(
        "".join(sections).rstrip(),
        _title(pdf),
        [f"no text on {blank:,} of {len(texts):,} pages (blank or scanned)"] if blank else [],
        anchors=dict(sorted(anchors.items(), key=lambda anchor: anchor[1])),
        links=links,
        headings=_bookmarks(pdf, sections, starts) or pages,
    )


def _title(pdf: pdfium.PdfDocument) -> str:
    try:
        return " ".join(pdf.get_metadata_value("Title").split())
    except UnicodeError:
        return ""


def _bookmarks(pdf: pdfium.PdfDocument, sections: list[str], starts: list[int]) -> list[tuple[int, int, str]]:
    """Each bookmark leads to the line of its page that has its title, or else to the top of that page."""
    headings = []
    for bookmark in pdf.get_toc():
        with suppress(UnicodeError):
            title, destination = " ".join(bookmark.get_title().split()), bookmark.get_dest()
            index = destination and destination.get_index()
            if title and index is not None and index < len(starts):
                words = r"\s*".join(map(re.escape, title.split()[:30]))
                # A title may follow its number, and a whole line is likelier to be it than the start of one.
                patterns = (rf"(?im)^(\S{{1,12}} +){{0,2}}?{words} *$", rf"(?im)^(\S{{1,12}} +)??{words}")
                line = next(filter(None, (re.search(pattern, sections[index]) for pattern in patterns)), None)
                headings.append((starts[index] + (line.start() if line else 0), bookmark.level + 1, title))
    return sorted(headings, key=lambda heading: heading[0])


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
