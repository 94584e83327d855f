"""Every setting of the core and of the providers, and the names that people type for them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import BaseModel, SecretStr

from searchweave.config.secrets import is_secret_name
from searchweave.config.settings import Settings, names_in
from searchweave.config.sources import Config, Found, types_in, variables
from searchweave.contract.errors import UsageError, did_you_mean
from searchweave.contract.models import ProviderSettings
from searchweave.providers.discovery import InstalledProvider, discover, provider_extras

KEY = "api_key"


class UnloadedSettings(ProviderSettings):
    """What can be set for a provider that is disabled, broken or not installed."""

    api_key: SecretStr | None = None


@dataclass(frozen=True)
class Setting:
    model: type[BaseModel]
    field: str
    provider: str | None = None

    @property
    def path(self) -> list[str]:
        return [self.provider, self.field] if self.provider else [self.field]

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def annotation(self) -> Any:
        return self.model.model_fields[self.field].annotation

    @property
    def types(self) -> list[Any]:
        return types_in(self.annotation)

    @property
    def is_secret(self) -> bool:
        return SecretStr in self.types or (str in self.types and is_secret_name(self.field))

    @property
    def command(self) -> str:
        """The command that stores it."""
        if self.field == KEY:
            return f"searchweave keys set {self.provider}"
        return f"searchweave config set {self.name}{'' if self.is_secret else ' VALUE'}"

    def find(self, config: Config) -> Found | None:
        return config.find(self.model, self.field, self.provider)

    def in_environment(self, config: Config) -> Found | None:
        """The variable that gives this setting, if there is one that would override the file."""
        found = self.find(replace(config, file={}))
        return found if found and found.origin in variables(self.model, self.field, self.provider) else None

    def in_file(self, config: Config) -> Found | None:
        return self.find(replace(config, environ={}))


@dataclass(frozen=True)
class Catalog:
    installed: Sequence[InstalledProvider]
    models: dict[str, type[ProviderSettings]]

    @classmethod
    def load(cls, config: Config) -> Self:
        """Reads no setting but `disable`, so it works however bad the others are."""
        disabled = names_in(found.value) if (found := config.find(Settings, "disable")) else []
        installed = discover(Config({}, config.path, {}), disabled if isinstance(disabled, list) else [])
        models = {each.name: each.plugin.declaration.settings for each in installed if each.plugin}
        others = [name for name in (*(each.name for each in installed), *provider_extras()) if name not in models]
        return cls(installed, models | dict.fromkeys(others, UnloadedSettings))

    @property
    def settings(self) -> list[Setting]:
        core = [Setting(Settings, field) for field in Settings.model_fields]
        return core + [
            Setting(model, field, name) for name, model in self.models.items() for field in model.model_fields
        ]

    def in_use(self, config: Config) -> list[Setting]:
        """The settings worth listing: those of a provider that is not loaded count only if they are set."""
        return [each for each in self.settings if each.model is not UnloadedSettings or each.find(config)]

    def named(self, typed: str) -> Setting:
        """By its name in the file or as a variable. A refusal does not repeat `typed`, which may be a key."""
        spellings: dict[str, Setting] = {}
        for setting in self.settings:
            for name in (setting.name, *variables(setting.model, setting.field, setting.provider)):
                spellings.setdefault(plain_name(name), setting)
        wanted = plain_name(typed)
        if wanted in spellings:
            return spellings[wanted]
        hint = did_you_mean(wanted, [setting.name for setting in self.settings])
        for name, model in self.models.items():
            if model is UnloadedSettings and wanted.startswith(f"{plain_name(name)}_"):
                hint += f" while {name} is disabled, broken or not installed"
        raise UsageError(f"that is not a setting{hint}; `searchweave config list` shows them all")


def plain_name(name: str) -> str:
    """One spelling for `exa.weight`, `EXA_WEIGHT`, `--exa-weight` and `SEARCHWEAVE_EXA_WEIGHT`."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_").removeprefix("searchweave_")
