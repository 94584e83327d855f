"""Loading each installed provider on its own, so that a broken one harms no other."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from importlib import metadata
from typing import Literal

from searchweave.config.settings import Settings
from searchweave.config.sources import Config, variable
from searchweave.contract.errors import ConfigError, ProviderError
from searchweave.contract.hosts import Host
from searchweave.contract.models import ProviderSettings
from searchweave.providers.plugin import BrokenPlugin, Capability, Plugin, describe, register

GROUP = "searchweave.providers"

State = Literal["ready", "keyless", "unconfigured", "paused", "disabled", "broken"]


@dataclass(frozen=True, eq=False)
class UsableProvider:
    """A provider that can be called."""

    name: str
    plugin: Plugin
    settings: ProviderSettings
    keyless: bool
    entry_point: metadata.EntryPoint
    config: Config = field(repr=False)

    def origin(self, setting: str) -> str:
        """Where one of its settings came from, or else the variable that would set it."""
        found = self.config.find(self.plugin.declaration.settings, setting, self.name)
        return found.origin if found else variable(setting, self.name)

    @property
    def is_local(self) -> bool:
        return self.plugin.declaration.local

    @property
    def is_site_reader(self) -> bool:
        """Whether it reads only the URLs that it declares."""
        return bool(self.plugin.declaration.url_patterns)

    @property
    def visits_sites(self) -> bool:
        """Whether it talks to any site and to no service of its own, so that a failure says nothing about it."""
        return self.is_local and not self.is_site_reader


@dataclass(frozen=True)
class InstalledProvider:
    name: str
    entry_point: metadata.EntryPoint
    state: State
    reason: str | None = None
    plugin: Plugin | None = None
    provider: UsableProvider | None = None

    @property
    def capabilities(self) -> tuple[Capability, ...]:
        return self.plugin.capabilities if self.plugin else ()


def discover(config: Config, disabled: Sequence[str]) -> list[InstalledProvider]:
    """Every installed provider, by priority and then by name."""
    found: list[InstalledProvider] = []
    for entry_point in sorted(metadata.entry_points(group=GROUP), key=lambda each: (each.name, each.value)):
        each = _load(entry_point, config, disabled)
        if first := next((other for other in found if other.name == each.name and other.plugin), None):
            reason = f"its name is taken by {package_of(first.entry_point)[0]}"
            each = InstalledProvider(each.name, entry_point, "broken", reason)
        found.append(each)
    return sorted(found, key=lambda each: (each.plugin.declaration.priority if each.plugin else 100, each.name))


def package_of(entry_point: metadata.EntryPoint) -> tuple[str, str]:
    """The name and version of the distribution that an entry point is in."""
    return _name_and_version(entry_point.dist) if entry_point.dist else ("", "")


@lru_cache(maxsize=128)  # Parsing the metadata of every plugin would hold up other calls at each status report.
def _name_and_version(distribution: metadata.Distribution) -> tuple[str, str]:
    fields = distribution.metadata
    return fields["Name"], fields["Version"]


@cache
def provider_extras() -> list[str]:
    """The extras of this package that each install a provider."""
    requirements = metadata.requires("searchweave") or []
    found = (re.fullmatch(r"searchweave-(\w+)\W.*extra == .\1.", requirement) for requirement in requirements)
    return [match[1] for match in found if match]


def _load(entry_point: metadata.EntryPoint, config: Config, disabled: Sequence[str]) -> InstalledProvider:
    setting = config.find(Settings, "disable")
    origin = setting.origin if setting else variable("disable")
    off = InstalledProvider(entry_point.name.lower(), entry_point, "disabled", f"it is named in {origin}")
    if off.name in disabled:
        return off
    try:
        plugin = register(entry_point.load())
        name = plugin.declaration.name
        if name in disabled:
            return replace(off, name=name)
        if other := next((each for each in plugin.declaration.disabled_with if each in disabled), None):
            return replace(off, name=name, reason=f"it is off while {other} is named in {origin}")
        return _configure(entry_point, plugin, config)
    except ConfigError:
        raise
    except BrokenPlugin as error:
        return replace(off, state="broken", reason=str(error))
    except (Exception, SystemExit) as error:
        return replace(off, state="broken", reason=f"loading it raised {describe(error)}")


def _configure(entry_point: metadata.EntryPoint, plugin: Plugin, config: Config) -> InstalledProvider:
    name, model = plugin.declaration.name, plugin.declaration.settings

    def remedy(setting: str) -> str:
        origin = config.placeholder(model, setting, name)
        store_it = f"run `searchweave keys set {name}` or " if setting == "api_key" else ""
        return f"{store_it}set {variable(setting, name)}" + (
            f" ({origin} holds an unexpanded placeholder)" if origin else ""
        )

    required = [setting for setting, info in model.model_fields.items() if info.is_required()]
    if missing := [setting for setting in required if not config.find(model, setting, name)]:
        return InstalledProvider(name, entry_point, "unconfigured", " and ".join(map(remedy, missing)), plugin)
    keyless = plugin.declaration.keyless and not config.find(model, "api_key", name)
    provider = UsableProvider(name, plugin, config.read(model, name), keyless, entry_point, config)
    if _has_bad_ip_address(provider.settings.base_url):
        reason = f"{provider.origin('base_url')}: an IP address is four numbers from 0 to 255, with no leading zeros"
        return InstalledProvider(name, entry_point, "broken", reason, plugin)
    if lack := _what_it_lacks(provider):
        return InstalledProvider(name, entry_point, "unconfigured", lack, plugin)
    if keyless:
        reason = f"used only when named; {remedy('api_key')} to use it by default"
        return InstalledProvider(name, entry_point, "keyless", reason, plugin, provider)
    return InstalledProvider(name, entry_point, "ready", None, plugin, provider)


def _what_it_lacks(provider: UsableProvider) -> str | None:
    """A status hook raises `ProviderError` if the machine lacks something. `status` shows any other error."""
    with suppress(Exception, SystemExit):
        try:
            list(provider.plugin.hooks.status(settings=provider.settings) or ())
        except ProviderError as lack:
            return lack.message
    return None


def _has_bad_ip_address(url: str) -> bool:
    """Whether the host is an IPv4 address that httpx would refuse."""
    host = Host.of(url or "http://unset")
    return bool(re.fullmatch(r"\d+(\.\d+){3}", host.name)) and str(host.address) != host.name
