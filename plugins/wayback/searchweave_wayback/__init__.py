"""Reads a page that is gone from its latest good capture in the Wayback Machine."""

from __future__ import annotations

from typing import TYPE_CHECKING

from searchweave import Estimate, FetchRequest, FetchResponse, Provider, ProviderError, ProviderSettings, hookimpl

if TYPE_CHECKING:
    import httpx


class WaybackSettings(ProviderSettings):
    base_url: str = "https://web.archive.org"


@hookimpl
def provider() -> Provider:
    # The Archive allows 10 requests a second, and asks clients to keep to 80% of its limits.
    return Provider(
        name="wayback", settings=WaybackSettings, priority=1000, fetch_rate=8, overcomes=["gone"], opt_in=True
    )


@hookimpl
def estimate() -> Estimate:
    return Estimate(cost_usd=0, timeout_s=30)


@hookimpl
async def fetch(request: FetchRequest, http: httpx.AsyncClient) -> FetchResponse:
    from searchweave_direct import convert
    from searchweave_wayback.captures import best_capture

    if request.fresh:
        raise ProviderError("skipped", "an archived copy is not fresh; leave fresh out to read one")
    capture = await best_capture(http, request.url)
    response = await convert(capture.url, capture.content_type, capture.body)
    notes = [f"an archived copy from {capture.day}, not the live page: {capture.address}"]
    url = request.url  # The archive may spell it otherwise, which is no redirect.
    if not capture.is_of(request.url):
        url = capture.url
        notes.append(f"the page itself was never captured, only its redirect to {url}")
    return response.model_copy(update={"url": url, "notes": [*notes, *response.notes]})
