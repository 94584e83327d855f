"""Telling Firecrawl's refusals apart. Those about money are put in our own words, since its own urge an upgrade."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from searchweave import ProviderError

if TYPE_CHECKING:
    import httpx


def raise_for_refusal(reply: httpx.Response, keyless: bool) -> None:
    status = reply.status_code
    if keyless and status in (402, 429):
        wait = reply.headers.get("Retry-After", "")
        message = "the allowance for use without a key is spent; set FIRECRAWL_API_KEY to go on"
        raise ProviderError("quota", message, int(wait) if wait.isdecimal() else None)
    if keyless and status in (401, 403):
        raise ProviderError("auth", "it refused the request, which had no key")
    if status == 402:
        raise ProviderError("quota", "HTTP 402: the account has no credit left")
    if keyless and not reply.is_success:
        import httpx

        # The core would quote the body in its message, so the error is raised from a copy without one.
        reply = httpx.Response(status, headers=reply.headers, request=reply.request)
    reply.raise_for_status()


def raise_for_page(reply: httpx.Response) -> None:
    """Some failures of a scrape are about the page, and must not pause the provider."""
    if reply.status_code == 403:
        raise ProviderError("unreadable", "HTTP 403: it does not read this site, or the key may not scrape")
    if reply.status_code == 408:
        raise ProviderError("unreadable", "the site was too slow for it")
    with suppress(ValueError, LookupError, TypeError):
        if reply.is_server_error and re.fullmatch("SCRAPE_[A-Z_]+", code := reply.json()["code"]):
            raise ProviderError("unreadable", f"it could not load the page ({code})")
