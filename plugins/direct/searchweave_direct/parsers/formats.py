"""Telling what a download is, by its content before its label."""

import re

from w3lib.encoding import html_to_unicode

from searchweave_direct.parsers import Document, Download, UnreadableError

_SIGNATURES = {
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*",
    "an archive or an office file": rb"PK\x03\x04|\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\xd0\xcf\x11\xe0",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|!--|html|head|body)", re.IGNORECASE)
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_TAG = re.compile(r"<[a-zA-Z!]")


def read(download: Download) -> Document:
    url, content_type, body = download
    label = content_type.partition(";")[0].strip().lower()
    labelled_text = label.startswith("text/") or label.endswith(("json", "xml"))
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, body, re.DOTALL):
            raise UnreadableError(f"it is {kind}, not a page of text")
    # A PDF's header may follow some junk, but a text may also quote one.
    junk, header, _ = body[:1024].partition(b"%PDF-")
    if header and not (labelled_text and junk.strip(b"\xef\xbb\xbf \t\r\n")):
        from searchweave_direct.parsers.pdf import read_pdf

        return read_pdf(body)

    text = html_to_unicode(content_type, body, url=url)[1]
    if not text.strip():
        raise UnreadableError("it is empty")
    if len(_CONTROL.findall(text[:4096])) > 2 + len(text[:4096]) // 50:
        raise UnreadableError(f"it is binary data ({label[:80] or 'of no stated type'}), not a page of text")
    labelled_html = label in _HTML_TYPES and _TAG.search(text) and not _JSON_START.match(text)
    if labelled_html or (not labelled_text and _HTML_START.match(text)):
        from searchweave_direct.parsers.html import read_html

        return read_html(text, url)
    return Document(text)
