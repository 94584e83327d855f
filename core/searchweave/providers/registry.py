"""Narrowing the installed providers to those that a call may use."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from searchweave.config.settings import Settings
from searchweave.config.sources import variable
from searchweave.contract.errors import ConfigError, ExpectedError, UsageError, did_you_mean
from searchweave.contract.text import one_line
from searchweave.providers.discovery import InstalledProvider, UsableProvider, provider_extras
from searchweave.providers.plugin import CHEAPEST, EVERY_PROVIDER, Capability


@dataclass(frozen=True)
class Registry:
    installed: Sequence[InstalledProvider]
    settings: Settings

    def usable(self, capability: Capability) -> list[UsableProvider]:
        """Those that work when named, by priority."""
        return [each.provider for each in self.installed if each.provider and capability in each.capabilities]

    def for_search(self, names: Sequence[str] = ()) -> list[UsableProvider]:
        """The providers that these names stand for, by priority. No names means the default."""
        if not names:
            return self._default_searchers()
        named = self._named(names, "search")
        if len(named) < len(names):
            named += self._unasked("search", self.settings.default_search_provider)
        if not named:
            raise ConfigError(self._nothing_can("search"))
        return [provider for provider in self.usable("search") if provider in named]

    def for_fetch(self, names: Sequence[str] = ()) -> list[UsableProvider]:
        """The providers to try for a page, in order. No names means the chain."""
        chain = self._named(names, "fetch")
        if not names or len(chain) < len(names):
            chain += [provider for provider in self._chain() if provider not in chain]
        if not chain:
            raise ConfigError(self._nothing_can("fetch"))
        return chain

    def keyless_fallback(self) -> list[str]:
        """The name of a keyless provider, if only such a one can search and no setting has chosen any."""
        usable = self.usable("search")
        unchosen = set(self.settings.default_search_provider) <= {*EVERY_PROVIDER, CHEAPEST}
        return [usable[0].name] if usable and unchosen and all(provider.keyless for provider in usable) else []

    def check_fit_to_serve(self) -> None:
        """A server whose keys went missing should fail where its owner sees it, not in every call."""
        if not self._chain() or any("search" in each.capabilities for each in self.installed):
            self.for_search()

    def _default_searchers(self) -> list[UsableProvider]:
        names = self.settings.default_search_provider or EVERY_PROVIDER
        with _blaming("default_search_provider"):
            self._named(names, "search")
        return self.for_search(names)

    def _chain(self) -> list[UsableProvider]:
        names = self.settings.fetch_provider_order
        with _blaming("fetch_provider_order"):
            for name in names:
                self._installed(name)
        chain = self._unasked("fetch", names)
        return sorted(chain, key=lambda provider: names.index(provider.name) if provider.name in names else len(names))

    def _unasked(self, capability: Capability, named_in_setting: Sequence[str]) -> list[UsableProvider]:
        return [
            provider
            for provider in self.usable(capability)
            if not provider.keyless or provider.name in named_in_setting
        ]

    def _named(self, names: Sequence[str], capability: Capability) -> list[UsableProvider]:
        return [self._provider(name, capability) for name in names if name not in (*EVERY_PROVIDER, CHEAPEST)]

    def _provider(self, name: str, capability: Capability) -> UsableProvider:
        each = self._installed(name)
        if not each:
            raise ConfigError(f"{name} is not installed; install searchweave with the extra [{name}]")
        if each.plugin and capability not in each.capabilities:
            able = ", ".join(provider.name for provider in self.usable(capability))
            raise UsageError(f"{name} cannot {capability}; use {able or 'another provider'}")
        if not each.provider:
            raise ConfigError(f"{name} is {each.state}: {each.reason}")
        return each.provider

    def _installed(self, name: str) -> InstalledProvider | None:
        """None for one of our own providers that is not installed. A name that nobody has is an error."""
        if namesakes := [each for each in self.installed if each.name == name]:
            return max(namesakes, key=lambda each: bool(each.plugin))
        if name in provider_extras():
            return None
        accepted = ["all", CHEAPEST, *(each.name for each in self.installed if each.provider)]
        nearest = did_you_mean(name, [*accepted, *provider_extras()])
        raise UsageError(f"unknown provider '{one_line(name, 40)}'{nearest}; use one of {', '.join(accepted)}")

    def _nothing_can(self, capability: Capability) -> str:
        candidates = [each for each in self.installed if capability in each.capabilities or each.state == "broken"]
        setting = variable("default_search_provider" if capability == "search" else "fetch_provider_order")
        remedies = [
            f"{each.name}: set {variable('api_key', each.name)}, or {setting}={each.name} to run with no key"
            if each.state == "keyless"
            else f"{each.name}: {each.reason}"
            for each in candidates
        ]
        if disabled := [each.name for each in self.installed if each.state == "disabled"]:
            remedies.append(f"{variable('disable')} turns off {', '.join(disabled)}")
        names = {each.name for each in self.installed}
        if absent := [f"[{extra}]" for extra in provider_extras() if extra not in names]:
            remedies.append(f"to add a provider, install searchweave with an extra: {', '.join(absent)} or [all]")
        if any(each.state == "unconfigured" for each in candidates):
            remedies.append("if a client does not pass variables on, store a key with `searchweave keys set NAME`")
        return f"no provider can {capability}; {'; '.join(remedies)}"


@contextmanager
def _blaming(setting: str) -> Iterator[None]:
    try:
        yield
    except ExpectedError as error:
        raise ConfigError(f"{variable(setting)}: {error}") from None
