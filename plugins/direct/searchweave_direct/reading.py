"""From a URL to its text, one checked hop at a time."""

import asyncio
import re
from contextlib import suppress
from urllib.parse import urlsplit

import httpx

from searchweave import DownloadRequest, DownloadResponse, FetchRequest, FetchResponse, FullText, Image, ProviderError
from searchweave_direct.downloads import Session, check_size
from searchweave_direct.parsers import Document, Download
from searchweave_direct.workers import parse, warm_up

MARKDOWN_FIRST = "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.8"
HTML_FIRST = "text/html, application/xhtml+xml, */*;q=0.8"
# A picture host sends a page around the picture to a client that prefers HTML.
PICTURE_FIRST = "application/pdf, image/png, image/jpeg, image/webp, */*;q=0.5"
MAX_REDIRECTS = 5
# How long to wait for a page's raw file or Markdown before using the page itself.
RAW_FILE_TIMEOUT_S = 10
ALTERNATE_TIMEOUT_S = 4
# Markdown with less than this share of a long page's length is only a summary, so the page is used.
SUMMARY_SHARE = 0.25
LONG_PAGE_CHARS = 2000

# What a sentence may leave at the end of a URL that is copied from it.
_PUNCTUATION = ".,;:!?)]。，；：！？）"
_RAW_FILES = (
    (
        re.compile(r"https?://(?:www\.)?github\.com/([^/]+/[^/]+)/blob/([^?#]+/[^?#]+).*"),
        r"https://raw.githubusercontent.com/\1/\2",
    ),
    # GitLab, on any host.
    (re.compile(r"(https?://[^?#]+?)/-/blob/([^?#]+/[^#]+).*"), r"\1/-/raw/\2"),
)


async def read(request: FetchRequest, http: httpx.AsyncClient) -> FetchResponse:
    session = Session(http, request)
    if request.image_page is not None:
        return await _draw(session, request.url, request.image_page)
    try:
        url, document = await _best_form(session, request.url)
    except ProviderError as failure:
        if failure.obstacle != "gone" or not (found := await _without_punctuation(session, request.url)):
            raise
        url, document = found
    return _response(url, document, no_store=session.no_store)


async def download(request: DownloadRequest, http: httpx.AsyncClient) -> DownloadResponse:
    session = Session(http, request)
    addresses = await session.check(request.url, from_page=request.from_page)
    if request.parse:
        warm_up()
    # A walk needs the page's navigation, which its Markdown form leaves out.
    reply = await session.get(request.url, addresses, HTML_FIRST)
    reply = reply.model_copy(update={"no_store": session.no_store})
    if reply.location or reply.error or not request.parse:
        return reply
    try:
        document = await parse(Download(request.url, reply.content_type, reply.body))
    except ProviderError as failure:
        return reply.model_copy(update={"error": failure.message, "obstacle": failure.obstacle})
    if document.redirect:
        return reply.model_copy(update={"location": document.redirect})
    return reply.model_copy(update={"page": _response(request.url, document, no_store=session.no_store)})


async def convert(url: str, content_type: str, body: bytes) -> FetchResponse:
    check_size(len(body))
    document = await parse(Download(url, content_type, body))
    if document.redirect:
        note = f"it redirects to {document.redirect}, which was not followed"
        document = document._replace(
            content=document.content or f"<{document.redirect}>", notes=[note, *document.notes]
        )
    return _response(url, document)


async def _draw(session: Session, url: str, page: int) -> FetchResponse:
    raw = await _raw_url(session, url)
    end, document = await _follow(session, raw or url, image_page=page)
    return _response(url if raw else end, document, no_store=session.no_store)


async def _best_form(session: Session, start: str) -> tuple[str, Document]:
    """Where the page's redirects end, and its raw file, its own Markdown or else the page itself."""
    if (raw := await _raw_url(session, start)) and (source := await _try_source(session, raw, RAW_FILE_TIMEOUT_S)):
        return start, source
    url, page = await _follow(session, start)
    if page.alternate and (markdown := await _alternate(session, url, page)):
        page = page._replace(content=markdown.content, notes=markdown.notes, anchors=None, needs_scripts=False)
    return url, page


async def _without_punctuation(session: Session, url: str) -> tuple[str, Document] | None:
    """The page of a URL that was copied from a sentence together with its full stop or bracket."""
    trimmed = url
    while trimmed[-1] in _PUNCTUATION and not (trimmed[-1] == ")" and trimmed.count("(") >= trimmed.count(")")):
        trimmed = trimmed[:-1]
    if trimmed == url:
        return None
    with suppress(ProviderError):
        end, document = await _best_form(session, trimmed)
        note = f'the address was not found with its final "{url[len(trimmed) :]}", so this is {trimmed}'
        # Trimming is no redirect, and the core would report a changed URL as one.
        return url if end == trimmed else end, document._replace(notes=[note, *document.notes])
    return None


async def _follow(
    session: Session, start: str, *, is_source: bool = False, image_page: int | None = None
) -> tuple[str, Document]:
    """Where the redirects end, and the document there."""
    url = start
    for hop in range(MAX_REDIRECTS + 1):
        try:
            addresses = await session.check(url, from_page=hop > 0)
        except ProviderError as refusal:
            message = f"its redirect was {refusal}" if hop else refusal.message
            raise ProviderError(refusal.kind, message, obstacle=refusal.obstacle) from None
        warm_up()
        reply = await session.get(url, addresses, MARKDOWN_FIRST if image_page is None else PICTURE_FIRST)
        if reply.status == httpx.codes.NOT_ACCEPTABLE:
            reply = await session.get(url, addresses, "*/*")
        if reply.error:
            raise ProviderError("unreadable", reply.error, obstacle=reply.obstacle)
        if reply.location:
            url = reply.location
            continue
        if is_source and "html" in reply.content_type:
            raise ProviderError("unreadable", "a page came in the place of the file")
        document = await parse(Download(url, reply.content_type, reply.body, is_source, image_page))
        if not document.redirect:
            return url, document
        url = document.redirect
    raise ProviderError("unreadable", f"it redirects more than {MAX_REDIRECTS} times")


async def _raw_url(session: Session, url: str) -> str | None:
    """The address of the file that a code host's page shows."""
    for page, raw in _RAW_FILES:
        if found := page.fullmatch(url):
            await session.check(url)
            return found.expand(raw)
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


def _response(url: str, document: Document, *, no_store: bool = False) -> FetchResponse:
    full = FullText(
        text=document.full_text,
        anchors=document.full_anchors,
        outside=list(document.outside),
        left_out_chars=document.left_out_chars,
    )
    return FetchResponse(
        content=document.content,
        title=document.title,
        notes=list(document.notes),
        url=url,
        anchors=document.anchors,
        links=document.links,
        headings=document.headings,
        full=full if full.text else None,
        obstacle="needs_scripts" if document.needs_scripts else None,
        no_store=no_store,
        image=Image(mime_type=document.image_type, data=document.image_data) if document.image_data else None,
        scanned_pages=list(document.scanned_pages),
    )
