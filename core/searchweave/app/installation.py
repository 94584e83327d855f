"""What is installed and configured. Loading it uses neither the network nor the store."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from typing import Self

from searchweave.app.budgets import UnkeptBudget, binding_budgets, budget_warnings
from searchweave.config.ignored import Ignored, ignored_settings
from searchweave.config.redaction import Redactor, keys_in, passwords_in
from searchweave.config.settings import Settings
from searchweave.config.sources import Config, variable
from searchweave.contract.errors import did_you_mean
from searchweave.providers.discovery import UsableProvider, discover, provider_extras
from searchweave.providers.registry import Registry
from searchweave.store.budgets import Budget


@dataclass(frozen=True)
class Installation:
    """`is_command` is for a process that ends after one call, unlike a server or a program with a client."""

    config: Config
    settings: Settings
    registry: Registry
    redactor: Redactor
    is_command: bool = False

    @classmethod
    def load(cls, environ: Mapping[str, str], *, is_command: bool = False) -> Self:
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
        return cls(config, settings, Registry(installed, settings), Redactor(keys, passwords_in(urls)), is_command)

    @cached_property
    def version(self) -> str:
        return metadata.version("searchweave")

    @cached_property
    def budgets(self) -> list[Budget]:
        return binding_budgets(self.config, self.settings, self._usable, self._ignored, is_command=self.is_command)

    def warnings(self) -> list[str]:
        """Settings and budgets that do not work as they were meant to. Every entrance shows these when it starts."""
        refusals = [budget.cause for budget in self.budgets if isinstance(budget, UnkeptBudget)]
        return [
            *budget_warnings(self.budgets, self.settings, self._usable),
            *(each.message for each in self._ignored if each.message not in refusals),
        ]

    @property
    def _usable(self) -> list[UsableProvider]:
        return [each.provider for each in self.registry.installed if each.provider]

    @cached_property
    def _ignored(self) -> list[Ignored]:
        providers = dict.fromkeys(provider_extras()) | {
            each.name: each.plugin.declaration.settings if each.plugin else None for each in self.registry.installed
        }
        return ignored_settings(self.config, providers) + [
            Ignored(f"{variable('disable')} names no provider {name}{did_you_mean(name, providers)}")
            for name in self.settings.disable
            if name not in providers
        ]
