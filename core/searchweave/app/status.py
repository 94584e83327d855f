"""The status report. Making it calls no provider."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from pydantic import BaseModel

from searchweave.app.budgets import UnkeptBudget
from searchweave.app.installation import Installation
from searchweave.app.samples import sample_prices
from searchweave.calls.health import throttle_key
from searchweave.config.sources import variable
from searchweave.contract.errors import ConfigError
from searchweave.contract.text import dollars
from searchweave.providers.discovery import InstalledProvider, State, UsableProvider, package_of
from searchweave.providers.plugin import Capability, describe
from searchweave.store.backend import Backend, StoreError
from searchweave.store.budgets import Budget, utc_day
from searchweave.store.store import Store
from searchweave.store.tokens import Token
from searchweave.throttle.state import ThrottleState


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


class StoreSnapshot(NamedTuple):
    """The pauses of every process on the store, and what is left of each budget."""

    states: Mapping[tuple[UsableProvider, Capability], ThrottleState]
    left_usd: Mapping[Budget, float]
    now: float

    @classmethod
    def read(
        cls, backend: Backend, installation: Installation, now: float, token: Token | None = None
    ) -> "StoreSnapshot":
        states = {
            (each.provider, capability): ThrottleState.load(
                backend.throttle(throttle_key(each.provider, capability))
            ).at(now)
            for each in installation.registry.installed
            for capability in each.capabilities
            if each.provider
        }
        tallies = backend.usage() if installation.budgets else []
        left_usd = {each: each.left_usd(tallies, utc_day(now)) for each in installation.budgets}
        if own := Budget.of_token(token):
            left_usd[own] = own.left_usd(backend.usage("caller"), utc_day(now))
        return cls(states, left_usd, now)


def report_from_store(installation: Installation) -> Status:
    """The report without an `App` or an event loop. A store that does not exist is not created."""
    snapshot, trouble = StoreSnapshot({}, {}, time.time()), None
    try:
        if not (store := Store(installation.settings.store, time.time)).is_absent:
            snapshot = store.run_once(lambda backend: StoreSnapshot.read(backend, installation, time.time()))
    except (StoreError, ConfigError) as error:
        trouble = str(error)
    return report(installation, snapshot, trouble)


def report(installation: Installation, snapshot: StoreSnapshot, store_trouble: str | None) -> Status:
    registry, redacted = installation.registry, installation.redactor.line
    notes, searchers, readers = installation.warnings(), [], []
    try:
        registry.check_fit_to_serve()
    except ConfigError as error:
        notes.append(f"the server will not start: {error}")
    with suppress(ConfigError):
        searchers = registry.for_search()
    with suppress(ConfigError):
        readers = registry.for_fetch()
    left_usd = {**{each: each.usd for each in installation.budgets}, **snapshot.left_usd}
    for budget, left in left_usd.items():
        of_which = "" if store_trouble else f", of which {dollars(left)} is left"
        if not isinstance(budget, UnkeptBudget):
            notes.append(f"{budget.origin} is {dollars(budget.usd)}{of_which}")
    notes += filter(None, [store_trouble])
    providers = []
    for each in registry.installed:
        pauses = [
            f"{capability} is {why}"
            for (provider, capability), state in snapshot.states.items()
            if provider is each.provider and (why := state.why_paused(snapshot.now))
        ]
        pauses += dict.fromkeys(_over_budget(each.provider, left_usd).values())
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
        search_providers=[provider.name for provider in searchers if "search" not in _over_budget(provider, left_usd)],
        fetch_order=[provider.name for provider in readers if "fetch" not in _over_budget(provider, left_usd)],
        providers=providers,
        notes=[redacted(note) for note in notes],
    )


def _over_budget(provider: UsableProvider | None, left_usd: Mapping[Budget, float]) -> dict[Capability, str]:
    """Each capability whose ordinary call a budget has no room for, with that budget's refusal."""
    if not (provider and left_usd):
        return {}
    return {
        capability: budget.refusal(price)
        for capability, price in sample_prices(provider).items()
        for budget, left in left_usd.items()
        if budget.covers(provider.name) and price and price > left
    }


def _details(each: InstalledProvider) -> list[str]:
    provider = each.provider
    if not provider:
        return []
    try:
        given = provider.plugin.hooks.status(settings=provider.settings) or []
        lines = [given] if isinstance(given, str) else [str(line) for line in given]
    except (Exception, SystemExit) as error:
        lines = [f"its status hook raised {describe(error)}"]
    if provider.plugin.declaration.opt_in:
        lines.append(f"used only when named, in a call or in {variable('fetch_provider_order')}")
    if unpriced := [kind for kind, price in sample_prices(provider).items() if price is None]:
        lines.append(f"no known price for {' or '.join(unpriced)}, so a daily budget cannot cover it")
    return lines
