"""Telling what a download is, by its content before its label."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from w3lib.encoding import html_to_unicode

from searchweave_direct.parsers import Document, Download, NoTextError, UnreadableError

_OFFICE = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf")
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II[*+]\x00|MM\x00[*+]", re.DOTALL)
_ARCHIVE = re.compile(rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|!--|html|head|body)", re.IGNORECASE)
_FEED_START = re.compile(r"\s*(<[?!][^>]*>\s*)*<(\w+:)?(rss|feed|RDF)[\s>]")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_TAG = re.compile(r"<[a-zA-Z!]")
_MARKDOWN_ENDINGS = (".md", ".markdown", ".mdx", "/llms.txt", "/llms-full.txt")


def read(download: Download) -> Document:
    label = download.content_type.partition(";")[0].strip().lower()
    labelled_text = label.startswith("text/") or label.endswith(("json", "xml"))
    body = download.body
    if _PICTURE.match(body):
        if download.image_page is None:
            raise NoTextError("it is an image, not a page of text")
        from searchweave_direct.parsers.pictures import read_picture

        return read_picture(body, download.image_page)
    # A PDF's header may follow some junk, but a text or an archive may also hold one.
    junk, header, _ = body[:1024].partition(b"%PDF-")
    is_packed = _ARCHIVE.match(body) or _OFFICE.match(body)
    if header and not is_packed and not (labelled_text and junk.strip(b"\xef\xbb\xbf \t\r\n")):
        from searchweave_direct.parsers.pdf import read_pdf

        return read_pdf(body, download.image_page)
    if download.image_page is not None:
        # A page may only pass its reader on to the document.
        with suppress(UnreadableError):
            if label in _HTML_TYPES and (page := _read_text(download, label, labelled_text)).redirect:
                return page
        raise UnreadableError("it is not a PDF or a PNG, JPEG, WebP, GIF or TIFF file, so it has no picture to show")
    if _ARCHIVE.match(body):
        raise UnreadableError("it is an archive, not a page of text")
    if _OFFICE.match(body):
        from searchweave_direct.parsers.office import read_office

        return read_office(body)
    return _read_text(download, label, labelled_text)


def _read_text(download: Download, label: str, labelled_text: bool) -> Document:
    url = download.url
    text = html_to_unicode(download.content_type, download.body, url=url)[1]
    if not text.strip():
        raise UnreadableError("it is empty")
    # Older Mac programs end a line with a carriage return alone.
    text = re.sub(r"\r(?!\n)", "\n", text)
    if len(_CONTROL.findall(text[:4096])) > 2 + len(text[:4096]) // 50:
        raise UnreadableError(f"it is binary data ({label[:80] or 'of no stated type'}), not a page of text")
    is_json = _JSON_START.match(text)
    if is_json and '"nbformat"' in text:
        from searchweave_direct.parsers.notebook import read_notebook

        if notebook := read_notebook(text, url):
            return notebook
    if not download.is_source:
        if _FEED_START.match(text[:4096]):
            from searchweave_direct.parsers.feed import read_feed

            if feed := read_feed(text, url):
                return feed
        labelled_html = label in _HTML_TYPES and _TAG.search(text) and not is_json
        if labelled_html or (not labelled_text and _HTML_START.match(text)):
            from searchweave_direct.parsers.html.page import read_html

            return read_html(text, url)
    is_markdown = label.endswith("markdown") or urlsplit(url).path.lower().endswith(_MARKDOWN_ENDINGS)
    return Document(text, headings=None if is_markdown else [])
