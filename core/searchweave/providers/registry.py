"""Narrowing the installed providers to those that a call may use."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from searchweave.config.settings import Settings
from searchweave.config.sources import variable
from searchweave.contract.domains import covers
from searchweave.contract.errors import ConfigError, ExpectedError, UsageError, did_you_mean
from searchweave.contract.models import Topic
from searchweave.contract.text import one_line
from searchweave.providers.discovery import InstalledProvider, UsableProvider, provider_extras
from searchweave.providers.plugin import CHEAPEST, EVERY_PROVIDER, FIRST, Capability

_KEYWORDS = {*EVERY_PROVIDER, CHEAPEST, FIRST}


@dataclass(frozen=True)
class Registry:
    installed: Sequence[InstalledProvider]
    settings: Settings

    def usable(self, capability: Capability) -> list[UsableProvider]:
        """Those that work when named, by priority."""
        return [each.provider for each in self.installed if each.provider and capability in each.capabilities]

    def for_search(
        self, names: Sequence[str] = (), topic: Topic | None = None, domains: Sequence[str] = ()
    ) -> list[UsableProvider]:
        """The providers that these names stand for, by priority. No names means the default.

        A specialist joins unnamed only if the topic, or one of the included domains, is its own.
        """
        setting = self.settings.default_search_provider
        with nullcontext() if names else _blaming("default_search_provider"):
            chosen = self._named(names or setting, "search")
        if not chosen or len(chosen) < len(names or setting):
            chosen += [
                each
                for each in self._unnamed("search", setting)
                if _suits(each, topic, domains) or each.name in setting
            ]
        if not chosen:
            raise ConfigError(self._nothing_can("search"))
        return [provider for provider in self.usable("search") if provider in chosen]

    def for_fetch(self, names: Sequence[str] = ()) -> list[UsableProvider]:
        """The providers to try for a page, in order. No names means the chain."""
        chain = self._named(names, "fetch")
        if not names or len(chain) < len(names):
            chain += [provider for provider in self._chain() if provider not in chain]
        if not chain:
            raise ConfigError(self._nothing_can("fetch"))
        return chain

    def site_readers(self, url: str) -> list[UsableProvider]:
        """Those that declare this URL, and so go before the chain."""
        return [
            each
            for each in self._unnamed("fetch", self.settings.fetch_provider_order)
            if each.is_site_reader and each.plugin.declaration.reads(url)
        ]

    def strategy(self, names: Sequence[str]) -> str | None:
        """`cheapest` or `first`, if these names ask for one provider at a time."""
        names = names or self.settings.default_search_provider
        return next((name for name in (CHEAPEST, FIRST) if name in names), None)

    def keyless_fallback(self, topic: Topic | None = None, domains: Sequence[str] = ()) -> list[UsableProvider]:
        """The keyless providers, if no other suits this search and no setting has chosen any."""
        suitable = [each for each in self.usable("search") if _suits(each, topic, domains)]
        is_unchosen = set(self.settings.default_search_provider) <= _KEYWORDS
        return suitable if is_unchosen and all(provider.keyless for provider in suitable) else []

    def check_fit_to_serve(self) -> None:
        """A server that can do nothing, or has a bad setting, should fail where its owner sees it."""
        with _blaming("default_search_provider"):
            self._named(self.settings.default_search_provider, "search")
        if not self._chain() and not self._unnamed("search", self.settings.default_search_provider):
            raise ConfigError(self._nothing_can("search"))

    def _chain(self) -> list[UsableProvider]:
        names = self.settings.fetch_provider_order
        with _blaming("fetch_provider_order"):
            for name in names:
                self._installed(name)
        chain = [each for each in self._unnamed("fetch", names) if not each.is_site_reader]
        places = {name: place for place, name in enumerate(names)}
        # Local readers are free and tell no service, so they go first unless the user set an order.
        return sorted(chain, key=lambda each: (places.get(each.name, len(names)), not each.is_local))

    def _unnamed(self, capability: Capability, named_in_setting: Sequence[str]) -> list[UsableProvider]:
        """Those that a call may use without naming them."""
        return [
            each
            for each in self.usable(capability)
            if each.name in named_in_setting or not (each.keyless or each.plugin.declaration.opt_in)
        ]

    def _named(self, names: Sequence[str], capability: Capability) -> list[UsableProvider]:
        return [self._provider(name, capability) for name in names if name not in _KEYWORDS]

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
        accepted = ["all", CHEAPEST, FIRST, *(each.name for each in self.installed if each.provider)]
        nearest = did_you_mean(name, [*accepted, *provider_extras()])
        raise UsageError(f"unknown provider '{one_line(name, 40)}'{nearest}; use one of {', '.join(accepted)}")

    def _nothing_can(self, capability: Capability) -> str:
        candidates = [each for each in self.installed if capability in each.capabilities or each.state == "broken"]
        setting = variable("default_search_provider" if capability == "search" else "fetch_provider_order")
        remedies = [f"{each.name}: {_remedy(each, setting)}" for each in candidates]
        if disabled := [each.name for each in self.installed if each.state == "disabled"]:
            remedies.append(f"{variable('disable')} turns off {', '.join(disabled)}")
        names = {each.name for each in self.installed}
        if not candidates and (absent := [f"[{extra}]" for extra in provider_extras() if extra not in names]):
            remedies.append(f"to add a provider, install searchweave with an extra: {', '.join(absent)} or [all]")
        return f"no provider can {capability}; {'; '.join(remedies)}"


def _suits(provider: UsableProvider, topic: Topic | None, domains: Sequence[str]) -> bool:
    declared = provider.plugin.declaration
    is_own_domain = any(covers(declared.domains, domain) for domain in domains)
    return not (declared.topics or declared.domains) or topic in declared.topics or is_own_domain


def _remedy(each: InstalledProvider, setting: str) -> str | None:
    if each.state == "keyless":
        key = f"run `searchweave keys set {each.name}` or set {variable('api_key', each.name)}"
        return f"{key}, or set {setting}={each.name} to run with no key"
    return "it is not asked by default; name it with provider" if each.state == "ready" else each.reason


@contextmanager
def _blaming(setting: str) -> Iterator[None]:
    try:
        yield
    except ExpectedError as error:
        raise ConfigError(f"{variable(setting)}: {error}") from None
