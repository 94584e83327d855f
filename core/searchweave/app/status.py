"""The status report. Making it calls no provider."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from searchweave.app.installation import Installation
from searchweave.calls.call import Call
from searchweave.config.sources import variable
from searchweave.contract.errors import ConfigError
from searchweave.contract.models import FetchRequest, FetchResponse, SearchRequest, SearchResponse
from searchweave.contract.text import dollars
from searchweave.providers.discovery import InstalledProvider, State, UsableProvider, package_of
from searchweave.providers.plugin import Capability, describe

WhyPaused = Callable[[UsableProvider, Capability], str | None]


class ProviderStatus(BaseModel, defer_build=True):
    name: str
    package: str
    version: str
    state: State
    reason: str | None
    capabilities: list[Capability]
    details: list[str]


class Status(BaseModel, defer_build=True):
    version: str
    search_providers: list[str]
    fetch_order: list[str]
    providers: list[ProviderStatus]
    notes: list[str]


def report(installation: Installation, why_paused: WhyPaused = lambda provider, capability: None) -> Status:
    registry, settings = installation.registry, installation.settings
    redacted = installation.redactor.line
    notes, searchers, readers = installation.warnings(), [], []
    try:
        registry.check_fit_to_serve()
    except ConfigError as error:
        notes.append(f"the server will not start: {error}")
    with suppress(ConfigError):
        searchers = registry.for_search()
    with suppress(ConfigError):
        readers = registry.for_fetch()
    if settings.daily_budget_usd is not None:
        notes.append(f"{variable('daily_budget_usd')} is {dollars(settings.daily_budget_usd)}")
    providers = []
    for each in registry.installed:
        pauses = [
            f"{capability} is {why}"
            for capability in each.capabilities
            if each.provider and (why := why_paused(each.provider, capability))
        ]
        package, version = package_of(each.entry_point)
        providers.append(
            ProviderStatus(
                name=each.name,
                package=package,
                version=version,
                state="paused" if pauses else each.state,
                reason=redacted("; ".join(pauses) or each.reason or "") or None,
                capabilities=list(each.capabilities),
                details=[redacted(line) for line in _details(each)],
            )
        )
    return Status(
        version=installation.version,
        search_providers=[provider.name for provider in searchers],
        fetch_order=[provider.name for provider in readers],
        providers=providers,
        notes=[redacted(note) for note in notes],
    )


def sample_call(provider: UsableProvider, capability: Capability, fresh: bool = False) -> Call[Any]:
    """A small, ordinary call."""
    if capability == "search":
        request = SearchRequest(query="tide tables", count=1, fresh=True)
        return Call(provider, request, SearchResponse, provider.plugin.default_options())
    return Call(provider, FetchRequest(url="https://example.com/", fresh=fresh), FetchResponse)


def _details(each: InstalledProvider) -> list[str]:
    provider = each.provider
    if not provider:
        return []
    try:
        given = provider.plugin.hooks.status(settings=provider.settings) or []
        lines = [given] if isinstance(given, str) else [str(line) for line in given]
    except (Exception, SystemExit) as error:
        lines = [f"its status hook raised {describe(error)}"]
    if unpriced := [kind for kind in each.capabilities if sample_call(provider, kind).estimate.cost_usd is None]:
        lines.append(f"no known price for {' or '.join(unpriced)}, so a daily budget cannot cover it")
    return lines
