"""What is installed and configured. FetchOutcome it uses neither the network nor the store."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from typing import Self

from searchweave.config.redaction import Redactor, keys_in, passwords_in
from searchweave.config.settings import Settings
from searchweave.config.sources import Config, variable
from searchweave.contract.errors import did_you_mean
from searchweave.providers.discovery import discover, provider_extras
from searchweave.providers.registry import Registry


@dataclass(frozen=True)
class Installation:
    config: Config
    settings: Settings
    registry: Registry
    redactor: Redactor

    @classmethod
    def load(cls, environ: Mapping[str, str]) -> Self:
        config = Config.load(environ)
        settings = config.read(Settings)
        installed = discover(config, settings.disable)
        configured = [each.provider.settings for each in installed if each.provider]
        urls = [settings.proxy, settings.store, *(each.base_url for each in configured)]
        urls += [value for name, value in environ.items() if name.lower().endswith("_proxy")]
        keys = [key for each in (settings, *configured) for key in keys_in(each)]
        # A plugin that breaks while loading may quote its key.
        broken = [variable("api_key", each.name) for each in installed if each.state == "broken"]
        keys += [environ.get(name, "").strip() for name in broken]
        return cls(config, settings, Registry(installed, settings), Redactor(keys, passwords_in(urls)))

    @cached_property
    def version(self) -> str:
        return metadata.version("searchweave")

    def warnings(self) -> list[str]:
        """Settings that have no effect, most likely through a slip."""
        installed = self.registry.installed
        providers = dict.fromkeys(provider_extras()) | {
            each.name: each.plugin.declaration.settings if each.plugin else None for each in installed
        }
        unknown = [name for name in self.settings.disable if name not in providers]
        return [
            *self.config.unknown_names(providers),
            *(f"{variable('disable')} names no provider {name}{did_you_mean(name, providers)}" for name in unknown),
        ]
