"""Reads pages that need JavaScript, with the user's own Chrome, Chromium or Edge."""

from collections.abc import Callable
from pathlib import Path

from searchweave import Estimate, FetchRequest, FetchResponse, Provider, ProviderSettings, hookimpl


class BrowserSettings(ProviderSettings):
    executable: str = ""


@hookimpl
def provider() -> Provider:
    return Provider(name="browser", settings=BrowserSettings, local=True, overcomes=["needs_scripts"], priority=21)


@hookimpl
def estimate() -> Estimate:
    return Estimate(cost_usd=0, timeout_s=30)


@hookimpl
def status(settings: BrowserSettings) -> list[str]:
    from searchweave_browser.executable import find_browser

    return [f"uses {find_browser(settings.executable)}"]


@hookimpl
async def fetch(
    request: FetchRequest,
    settings: BrowserSettings,
    proxy_for: Callable[[str], str | None],
    ca_bundle: Path | None,
) -> FetchResponse:
    from searchweave_browser.executable import find_browser
    from searchweave_browser.reading import read

    return await read(request, find_browser(settings.executable), proxy_for, ca_bundle)
