"""From a URL to the text that a browser shows for it."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import urldefrag

from searchweave import FetchRequest, FetchResponse, Host, ProviderError
from searchweave_browser.guard import Guard
from searchweave_browser.launch import launched
from searchweave_browser.page import NotLoaded, render
from searchweave_direct import checked_addresses, convert


async def read(
    request: FetchRequest, executable: Path, proxy_for: Callable[[str], str | None], ca_bundle: Path | None
) -> FetchResponse:
    await checked_addresses(request.url, request.private_hosts)  # A browser would also open file: and chrome: URLs.
    async with launched(executable, ca_bundle) as devtools, Guard(request, proxy_for, ca_bundle) as guard:
        try:
            page = await render(devtools, request.url, guard.proxy_rules)
        except NotLoaded as failure:
            # The browser knows only that its proxy failed. The guard knows why.
            raise guard.failure_of(failure.url) or ProviderError("unreadable", str(failure)) from None
    response = await convert(urldefrag(page.url).url, "text/html; charset=utf-8", page.html.encode(errors="replace"))
    notes = []
    if page.still_loading:
        notes.append("it was still loading when it was read, so text may be missing")
    if guard.refusals:
        notes.append(f"a part of the page was {guard.refusals[0]}")
    # The scripts have run, so a short text is all that there is.
    obstacle = None if response.obstacle == "needs_scripts" else response.obstacle
    no_store = page.no_store and Host.of(page.url).is_among(request.private_hosts)
    return response.model_copy(
        update={"url": page.url, "notes": [*notes, *response.notes], "obstacle": obstacle, "no_store": no_store}
    )
