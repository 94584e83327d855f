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
            return FetchResponse(content=document.content, title=document.title, notes=[*moved, *document.notes])
        url = document.redirect
    raise ProviderError("unreadable", f"it redirects more than {MAX_REDIRECTS} times")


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
    too_large = f"it is larger than the limit of {MAX_BYTES >> 20} MiB"
    declared = reply.headers.get("Content-Length", "")
    if declared.isdecimal() and int(declared) > MAX_BYTES:
        raise ProviderError("unreadable", too_large)
    body = bytearray()
    async for chunk in reply.aiter_bytes():
        body += chunk
        if len(body) > MAX_BYTES:
            raise ProviderError("unreadable", too_large)
    return bytes(body)
