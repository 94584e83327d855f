"""The status report. Making it calls no provider."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from searchweave.config import variable
from searchweave.errors import ConfigError
from searchweave.installation import Installation
from searchweave.models import FetchRequest, FetchResponse, SearchRequest, SearchResponse
from searchweave.providers.calls import Call
from searchweave.providers.discovery import Engine, Installed, package_of
from searchweave.providers.plugin import Capability, describe
from searchweave.text import dollars

WhyPaused = Callable[[Engine, Capability], str | None]


def report(installation: Installation, why_paused: WhyPaused = lambda engine, capability: None) -> dict[str, Any]:
    registry, settings = installation.registry, installation.settings
    presentable = installation.redactor.line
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
            if each.engine and (why := why_paused(each.engine, capability))
        ]
        package, version = package_of(each.entry_point)
        providers.append(
            {
                "name": each.name,
                "package": package,
                "version": version,
                "state": "paused" if pauses else each.state,
                "reason": presentable("; ".join(pauses) or each.reason or "") or None,
                "capabilities": list(each.capabilities),
                "details": [presentable(line) for line in _details(each)],
            }
        )
    return {
        "version": installation.version,
        "search_providers": [engine.name for engine in searchers],
        "fetch_order": [engine.name for engine in readers],
        "providers": providers,
        "notes": [presentable(note) for note in notes],
    }


def sample_call(engine: Engine, capability: Capability) -> Call[Any]:
    """A small, ordinary call."""
    if capability == "search":
        return Call.of(engine, SearchRequest(query="tide tables", count=1, fresh=True), SearchResponse)
    return Call.of(engine, FetchRequest(url="https://example.com/"), FetchResponse)


def _details(each: Installed) -> list[str]:
    engine = each.engine
    if not engine:
        return []
    try:
        said = engine.plugin.hooks.status(settings=engine.settings) or []
        lines = [said] if isinstance(said, str) else [str(line) for line in said]
    except (Exception, SystemExit) as error:
        lines = [f"its status hook raised {describe(error)}"]
    if unpriced := [kind for kind in each.capabilities if sample_call(engine, kind).estimate.cost_usd is None]:
        lines.append(f"no known price for {' or '.join(unpriced)}, so a daily budget cannot cover it")
    return lines
