"""The text of a PDF, page by page."""

from contextlib import closing

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from searchweave_direct.parsers import Document, UnreadableError

MAX_PAGES = 2000


def read_pdf(body: bytes) -> Document:
    try:
        with pdfium.PdfDocument(body) as pdf:
            if len(pdf) > MAX_PAGES:
                raise UnreadableError(f"it is a PDF of {len(pdf):,} pages, and the limit is {MAX_PAGES:,}")
            title, texts = _title(pdf), [_text(page) for page in pdf]
    except pdfium.PdfiumError as error:
        locked = error.err_code == pdfium.raw.FPDF_ERR_PASSWORD
        raise UnreadableError("it is a PDF that needs a password" if locked else "it is a damaged PDF") from error
    if not any(texts):
        raise UnreadableError("it is a PDF without text, probably a scan")
    content = "\n\n".join(f"## Page {number}\n\n{text}" for number, text in enumerate(texts, 1) if text)
    blank = texts.count("")
    return Document(
        content, title, [f"no text on {blank:,} of {len(texts):,} pages (blank or scanned)"] if blank else []
    )


def _title(pdf: pdfium.PdfDocument) -> str:
    try:
        return " ".join(pdf.get_metadata_value("Title").split())
    except UnicodeError:
        return ""


def _text(page: pdfium.PdfPage) -> str:
    with closing(page):
        text: str = page.get_textpage().get_text_range()
    # U+FFFE stands for the hyphen of a word that was broken across lines.
    return text.replace("\r\n", "\n").replace("\ufffe", "").strip()
