"""Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files, converted on this machine by anydoc.

anydoc flattens raised text, shows hidden text and skips some parts, all without a word. So each format's module first
edits the file, and keeps what would be lost in the `Package`.
"""

import re

from searchweave_direct.parsers import Document, UnreadableError
from searchweave_direct.parsers.office import epub, ooxml, opendocument, rtf, sheets
from searchweave_direct.parsers.office.marks import marks_to_markdown
from searchweave_direct.parsers.office.package import ENCRYPTED, Package
from searchweave_direct.parsers.office.wording import BINARY_FORMAT

_EDITORS = {
    **dict.fromkeys(("docx", "xlsx", "pptx"), ooxml.edit),
    **dict.fromkeys(("odt", "ods", "odp"), opendocument.edit),
    "epub": epub.edit,
}


def read_office(body: bytes) -> Document:
    package = Package(body) if body.startswith(b"PK") else None
    try:
        import anydoc
    except ImportError:
        raise UnreadableError("it needs firecrawl-anydoc, which is not available on Windows for ARM") from None
    kind = anydoc.format_from_bytes(body)
    notes, appendix = [BINARY_FORMAT], ""
    if kind == "rtf":
        body, notes = rtf.edit(body)
    elif package and kind in _EDITORS and "xl/workbook.bin" not in package.parts:
        _EDITORS[kind](package)
        body, notes, appendix = package.pack(), sorted(package.notes), package.appendix()
    try:
        # With ocr="hosted", the library would upload the file.
        converted = anydoc.to_markdown_bytes(body, ocr="reject")
    except anydoc.EncryptedError:
        raise UnreadableError(ENCRYPTED) from None
    except anydoc.UnsupportedError:
        raise UnreadableError("it is an archive, not a page of text") from None
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(f"it is a document that unpacks past the parser's limit ({error.limit})") from None
    except anydoc.ConvertError:
        raise UnreadableError("it is a damaged document") from None
    text = marks_to_markdown(sheets.join_batches(converted)).strip()
    content = f"{text}\n\n{marks_to_markdown(appendix)}".strip()
    if not content:
        raise UnreadableError("it is a document without text")
    heading = re.match(r"#+ (.+)", text)
    return Document(content, heading[1] if heading else "", notes)
