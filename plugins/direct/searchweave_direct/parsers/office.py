"""Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files, converted on this machine by anydoc."""

import io
import re
import zipfile

from searchweave_direct.parsers import MAX_BYTES, Document, UnreadableError

_ENCRYPTED = "it is encrypted, and needs a password"


def read_office(body: bytes) -> Document:
    if body.startswith(b"PK"):
        _check_archive(body)
    try:
        import anydoc
    except ImportError:
        raise UnreadableError("it needs firecrawl-anydoc, which is not available on Windows for ARM") from None
    try:
        # With ocr="hosted", the library would upload the file.
        content = anydoc.to_markdown_bytes(body, ocr="reject").strip()
    except anydoc.EncryptedError:
        raise UnreadableError(_ENCRYPTED) from None
    except anydoc.UnsupportedError:
        raise UnreadableError("it is an archive, not a page of text") from None
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(f"it is a document that unpacks past the parser's limit ({error.limit})") from None
    except anydoc.ConvertError:
        raise UnreadableError("it is a damaged document") from None
    if not content:
        raise UnreadableError("it is a document without text")
    heading = re.match(r"#+ (.+)", content)
    return Document(content, heading[1] if heading else "")


def _check_archive(body: bytes) -> None:
    try:
        members = zipfile.ZipFile(io.BytesIO(body)).infolist()
    except zipfile.BadZipFile:
        raise UnreadableError("it is a damaged archive or document") from None
    if any(member.flag_bits & 1 for member in members):
        raise UnreadableError(_ENCRYPTED)
    if sum(member.file_size for member in members) > MAX_BYTES:
        raise UnreadableError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
