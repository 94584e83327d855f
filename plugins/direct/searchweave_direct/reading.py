"""From a URL to its text, one checked hop at a time."""

from urllib.parse import urljoin

import httpx

from searchweave import FetchRequest, FetchResponse, Host, ProviderError
from searchweave_direct.addresses import checked_addresses
from searchweave_direct.parsers import Document, Download
from searchweave_direct.workers import parse

MAX_REDIRECTS = 5
MAX_BYTES = 20 * 2**20
ACCEPT = "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.8"


async def read(request: FetchRequest, http: httpx.AsyncClient) -> FetchResponse:
    url = request.url
    for _ in range(MAX_REDIRECTS + 1):
        try:
            addresses = await checked_addresses(url, request.private_hosts)
        except ProviderError as refusal:
            if url == request.url:
                raise
            raise ProviderError(refusal.kind, f"its redirect was {refusal}") from None
        try:
            document = await _visit(url, addresses, http)
        except (httpx.InvalidURL, ValueError):
            raise ProviderError("unreadable", "its address, or the one that it redirects to, is malformed") from None
        if not document.redirect:
            host = Host.of(url).name
            moved = [] if host == Host.of(request.url).name else [f"redirected to {host}"]
            return _response(url, document, moved)
        url = document.redirect
    raise ProviderError("unreadable", f"it redirects more than {MAX_REDIRECTS} times")


async def convert(url: str, content_type: str, body: bytes) -> FetchResponse:
    _check_size(len(body))
    document = await parse(Download(url, content_type, body))
    if not document.redirect:
        return _response(url, document, [])
    notice = document if document.content else document._replace(content=f"<{document.redirect}>")
    return _response(url, notice, [f"it redirects to {document.redirect}, which was not followed"])


def _response(url: str, document: Document, notes: list[str]) -> FetchResponse:
    return FetchResponse(content=document.content, title=document.title, notes=[*notes, *document.notes], url=url)


async def _visit(url: str, addresses: list[str], http: httpx.AsyncClient) -> Document:
    async with http.stream("GET", url, headers={"Accept": ACCEPT}, extensions={"addresses": addresses}) as reply:
        if reply.has_redirect_location:
            return Document(redirect=urljoin(url, reply.headers["Location"]))
        if not reply.is_success:
            status = f"HTTP {reply.status_code} {httpx.codes.get_reason_phrase(reply.status_code)}"
            raise ProviderError("unreadable", status.strip())
        download = Download(url, reply.headers.get("Content-Type", ""), await _body(reply))
    return await parse(download)


async def _body(reply: httpx.Response) -> bytes:
    declared = reply.headers.get("Content-Length", "")
    _check_size(int(declared) if declared.isdecimal() else 0)
    body = bytearray()
    async for chunk in reply.aiter_bytes():
        body += chunk
        _check_size(len(body))
    return bytes(body)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ProviderError("unreadable", f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
