"""The checks behind `doctor`."""

import asyncio
import os
import time
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from searchweave.app.application import App
from searchweave.app.installation import Installation
from searchweave.app.samples import sample_call
from searchweave.calls.call import Call, CallPolicy, Outcome
from searchweave.calls.caller import Caller
from searchweave.config.redaction import without_credentials
from searchweave.config.settings import Settings
from searchweave.config.sources import Config, variable
from searchweave.contract.errors import ConfigError
from searchweave.contract.text import counted, dollars
from searchweave.net.proxies import Proxies
from searchweave.providers.discovery import InstalledProvider
from searchweave.store.backend import StoreError
from searchweave.throttle.timer import clock

DEADLINE_S = 40
_REMEDIES = {
    "quota": "add credit to the account, or wait until its quota renews",
    "rate_limit": "wait, or lower {rate_limit}",
    "timeout": "try again, or raise {timeout}; if your network needs a proxy, set {proxy}",
    "network": "check {address}the connection; if your network needs a proxy, set {proxy}",
    "server": "the fault is the service's; try again later",
    "bad_reply": "check {address}that no login page or filter answers in the service's place",
    "internal": "report this to the plugin's author",
}


def planned_calls(installation: Installation) -> list[Call[Any]]:
    """One for each usable provider. A keyless or opt-in one is called only for what a setting names it for.

    A site reader is left out, since we know no URL that it reads.
    """
    settings, calls = installation.settings, []
    named = {"search": settings.default_search_provider, "fetch": settings.fetch_provider_order}
    for each in installation.registry.installed:
        needs_naming = each.state == "keyless" or (each.plugin and each.plugin.declaration.opt_in)
        wanted = [kind for kind in each.capabilities if not needs_naming or each.name in named[kind]]
        if each.provider and wanted and not each.provider.is_site_reader:
            calls.append(sample_call(each.provider, wanted[0], fresh=True))
    return calls


def forecast(calls: Sequence[Call[Any]]) -> str:
    if not calls:
        return "No provider is ready to be called, so this costs nothing."
    cost = sum(call.estimate.cost_usd or 0 for call in calls)
    unpriced = [call.provider.name for call in calls if call.estimate.cost_usd is None]
    return (
        f"Making {counted(len(calls), 'small call')} ({', '.join(call.provider.name for call in calls)}), "
        f"which will cost about {dollars(cost)}"
        + (f", plus the unknown price of {' and '.join(unpriced)}." if unpriced else ".")
    )


async def examine(installation: Installation, calls: Sequence[Call[Any]]) -> dict[str, Any]:
    redacted = installation.redactor.line
    import_module("searchweave.net.client")  # Loading it is no part of a provider's time.
    async with App(installation) as app:
        timed = await asyncio.gather(*(_timed(app, call) for call in calls))
        store_trouble = await _store_trouble(app)
    by_plugin = {call.provider.entry_point: each for call, each in zip(calls, timed, strict=True)}
    providers = []
    for each in installation.registry.installed:
        outcome, ms = by_plugin.get(each.entry_point, (None, None))
        result, remedy = _verdict(each, outcome, installation.config)
        providers.append({"name": each.name, "result": result, "ms": ms, "remedy": redacted(remedy) or None})
    faults = []
    try:
        installation.registry.check_fit_to_serve()
    except ConfigError as error:
        faults.append(f"the server will not start: {error}")
    if store_trouble:
        origin = _origin(installation.config, "store")
        faults.append(f"cursors, reuse and the spend record need the store; mend it, or set {origin}")
    bundle = installation.settings.ca_bundle
    return {
        "ok": not faults and not any(each["result"] in ("failed", "broken") for each in providers),
        "providers": providers,
        "config_file": redacted(_config_state(installation.config)),
        "store": redacted(store_trouble or f"{app.store.location} works"),
        "proxy": redacted(_proxy_state(app.proxies)),
        "certificates": redacted("the system's" + (f", and {bundle}" if bundle else "")),
        "cost_usd": round(sum(outcome.cost_usd for outcome, _ in timed), 6),
        "notes": [redacted(note) for note in (*faults, *installation.warnings())],
    }


async def _timed(app: App, call: Call[Any]) -> tuple[Outcome[Any], int]:
    started = clock()
    policy = CallPolicy(Caller().deadline(DEADLINE_S, app.settings), retry_timeouts=False, ignore_pauses=True)
    outcome = await app.dispatcher.call(call, policy)
    return outcome, round((clock() - started) * 1000)


def _verdict(each: InstalledProvider, outcome: Outcome[Any] | None, config: Config) -> tuple[str, str]:
    if not (outcome and each.provider):
        when = "for its own site" if each.provider and each.provider.is_site_reader else "when named"
        return each.state, each.reason or (f"not tried, as it is used only {when}" if each.provider else "")
    if not (failure := outcome.failure):
        return "ok", "; ".join(outcome.response.notes if outcome.response else [])
    if failure.kind == "skipped":
        return "skipped", failure.message
    origins = {name: each.provider.origin(name) for name in type(each.provider.settings).model_fields}
    names_a_setting = any(
        name in failure.message for name in (variable(""), variable("", each.name), *origins.values())
    )
    remedy = _REMEDIES.get("" if names_a_setting else failure.kind, "").format(
        rate_limit=origins["rate_limit"],
        timeout=_origin(config, "search_http_timeout_ms"),
        proxy=_origin(config, "proxy"),
        address=f"{origins['base_url']} and " if each.provider.settings.base_url else "",
    )
    return "failed", f"{failure.message}; {remedy}" if remedy else failure.message


def _origin(config: Config, setting: str) -> str:
    found = config.find(Settings, setting)
    return found.origin if found else variable(setting)


async def _store_trouble(app: App) -> str | None:
    try:
        await app.store.run(lambda backend: backend.sweep(time.time()), insist=True)
    except StoreError as error:
        return str(error)
    return None


def _config_state(config: Config) -> str:
    if not config.path.exists():
        return f"{config.path} does not exist"
    has_key = any(isinstance(table, dict) and table.get("api_key") for table in config.file.values())
    if has_key and os.name == "posix" and config.path.stat().st_mode & 0o044:
        return f"{config.path} holds a key and other users can read it; run chmod 600 on it"
    return f"{config.path} was read"


def _proxy_state(proxies: Proxies) -> str:
    routes = [f"{without_credentials(url)} for {scheme} requests" for scheme, url in proxies.by_scheme.items()]
    exceptions = f", except to {', '.join(proxies.bypassed)}" if routes and proxies.bypassed else ""
    return (", ".join(routes) or "none") + exceptions
