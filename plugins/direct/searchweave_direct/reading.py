"""From a URL to its text, one checked hop at a time."""

import asyncio
import re
from contextlib import suppress
from urllib.parse import urlsplit

import httpx

from searchweave import FetchRequest, FetchResponse, FullText, Host, ProviderError
from searchweave_direct.downloads import Session, check_size
from searchweave_direct.parsers import Document, Download
from searchweave_direct.workers import parse

MAX_REDIRECTS = 5
# How long a better form of a page may take, before the page itself is used.
RAW_FILE_TIMEOUT_S = 10
ALTERNATE_TIMEOUT_S = 4
# Markdown that is so much shorter than a long page is a summary of it.
SUMMARY_SHARE = 0.25
LONG_PAGE_CHARS = 2000

_RAW_FILES = (
    (
        re.compile(r"https?://(?:www\.)?github\.com/([^/]+/[^/]+)/blob/([^?#]+/[^?#]+).*"),
        r"https://raw.githubusercontent.com/\1/\2",
    ),
    # GitLab, on any host.
    (re.compile(r"(https?://[^?#]+?)/-/blob/([^?#]+/[^#]+).*"), r"\1/-/raw/\2"),
)


async def read(request: FetchRequest, http: httpx.AsyncClient) -> FetchResponse:
    session = Session(http, request.private_hosts)
    if source := await _raw_file(session, request.url):
        return _response(request.url, source, [])
    url, document = await _follow(session, request.url)
    if document.alternate and (markdown := await _alternate(session, url, document)):
        document = document._replace(content=markdown.content, notes=markdown.notes, anchors=None, needs_scripts=False)
    host = Host.of(url).name
    return _response(url, document, [] if host == Host.of(request.url).name else [f"redirected to {host}"])


async def convert(url: str, content_type: str, body: bytes) -> FetchResponse:
    check_size(len(body))
    document = await parse(Download(url, content_type, body))
    if not document.redirect:
        return _response(url, document, [])
    notice = document if document.content else document._replace(content=f"<{document.redirect}>")
    return _response(url, notice, [f"it redirects to {document.redirect}, which was not followed"])


async def _follow(session: Session, start: str, *, is_source: bool = False) -> tuple[str, Document]:
    """The document at the end of the redirects, and its URL."""
    url = start
    for hop in range(MAX_REDIRECTS + 1):
        try:
            addresses = await session.check(url)
        except ProviderError as refusal:
            raise ProviderError(refusal.kind, f"its redirect was {refusal}") if hop else refusal from None
        found = await session.get(url, addresses)
        if isinstance(found, str):
            url = found
            continue
        if is_source and "html" in found.content_type:
            raise ProviderError("unreadable", "a page came in the place of the file")
        document = await parse(found._replace(is_source=is_source))
        if not document.redirect:
            return url, document
        url = document.redirect
    raise ProviderError("unreadable", f"it redirects more than {MAX_REDIRECTS} times")


async def _raw_file(session: Session, url: str) -> Document | None:
    """The file that a code host's page shows."""
    for page, raw in _RAW_FILES:
        if found := page.fullmatch(url):
            await session.check(url)
            return await _try_source(session, found.expand(raw), RAW_FILE_TIMEOUT_S)
    return None


async def _alternate(session: Session, url: str, page: Document) -> Document | None:
    if _site(page.alternate) != _site(url):
        return None
    markdown = await _try_source(session, page.alternate, ALTERNATE_TIMEOUT_S, site=_site(url))
    if markdown and len(page.content) > max(LONG_PAGE_CHARS, len(markdown.content) / SUMMARY_SHARE):
        return None
    return markdown


async def _try_source(session: Session, url: str, timeout_s: float, site: str | None = None) -> Document | None:
    # Whatever goes wrong here, the page is still there to be read.
    with suppress(Exception):
        async with asyncio.timeout(timeout_s):
            url, document = await _follow(session, url, is_source=True)
        return document if site in (None, _site(url)) else None
    return None


def _site(url: str) -> str:
    return urlsplit(url).netloc.lower().removeprefix("www.")


def _response(url: str, document: Document, notes: list[str]) -> FetchResponse:
    full = FullText(
        text=document.full_text,
        anchors=document.full_anchors,
        outside=list(document.outside),
        left_out_chars=document.left_out_chars,
    )
    return FetchResponse(
        content=document.content,
        title=document.title,
        notes=[*notes, *document.notes],
        url=url,
        anchors=document.anchors,
        links=document.links,
        headings=document.headings,
        full=full if full.text else None,
        obstacle="needs_scripts" if document.needs_scripts else None,
    )
