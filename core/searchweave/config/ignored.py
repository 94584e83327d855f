"""Finding what the owner set that has no effect, most likely through a slip."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pydantic import BaseModel

from searchweave.config.settings import PREFIX, UNPREFIXED, Settings
from searchweave.config.sources import Config, tidy, variable, variables
from searchweave.contract.errors import did_you_mean
from searchweave.contract.text import one_line

# Each provider's settings by its name. One that is not loaded has None.
Models = Mapping[str, type[BaseModel] | None]

# Without our prefix, these are more likely to be another program's variables than a slip.
_COMMON_NAMES = ("config", "contact", "debug", "locale", "no_proxy", "output", "proxy", "store")
_BUDGET_NAME = re.compile(r"(BUDGET_USD|(DAILY|MONTHLY)_BUDGET)$")


class Ignored(NamedTuple):
    """`is_our_budget` marks a budget that was surely meant for this program: for `provider`, or else for all."""

    message: str
    is_our_budget: bool = False
    provider: str | None = None


def ignored_settings(config: Config, providers: Models) -> list[Ignored]:
    found = (*_variables(config, providers), *_names_in_file(config, providers), *_placeholders(config, providers))
    return [each._replace(message=one_line(each.message)) for each in found]


def _variables(config: Config, providers: Models) -> Iterator[Ignored]:
    core = [variable(field) for field in (*Settings.model_fields, "config")]
    known = [*core, *map(str.upper, UNPREFIXED)]
    for provider, model in providers.items():
        known.append(variable("monthly_budget_usd", provider))
        known += [name for field in model.model_fields for name in variables(model, field, provider)] if model else []
    if budget := config.find(Settings, "daily_budget_usd"):
        known.append(budget.origin)
    for name, value in config.environ.items():
        if name in known or not tidy(value):
            continue
        upper = name.upper()
        if upper.startswith(PREFIX):
            hint = did_you_mean(name, core) or did_you_mean(upper.removeprefix(PREFIX), known)
            yield Ignored(f"{name} is not a setting{hint}", is_our_budget="BUDGET" in upper)
        elif PREFIX + name in core and name.lower() not in _COMMON_NAMES:
            yield Ignored(f"{name} is not read (did you mean {PREFIX}{name}?)")
        elif _BUDGET_NAME.search(upper):
            owner = next((each for each in providers if upper.startswith(variable("", each))), None)
            budgets = f"{variable('daily_budget_usd')} and {variable('monthly_budget_usd', owner or '<provider>')}"
            yield Ignored(f"{name} is not a setting (the budgets are {budgets})", bool(owner), owner)


def _names_in_file(config: Config, providers: Models) -> Iterator[Ignored]:
    known = [*Settings.model_fields, *providers]
    known += [f"{name}.{field}" for name, model in providers.items() if model for field in model.model_fields]
    for key, value in config.file.items():
        is_table = isinstance(value, dict)
        for name in [f"{key}.{field}" for field in value] if is_table and providers.get(key) else [key]:
            if name not in known or (name in providers and not is_table):
                yield _unknown_in_file(name, known, config)
        # The table of a provider that is not loaded can also swallow one of the core's settings.
        if is_table and not providers.get(key):
            misplaced = [f"{key}.{field}" for field in value if field in Settings.model_fields and "budget" in field]
            yield from (_unknown_in_file(name, known, config) for name in misplaced)


def _unknown_in_file(name: str, known: list[str], config: Config) -> Ignored:
    # The usual slip is a core setting below a table's heading, where TOML puts it in that table.
    last = name.partition(".")[2]
    hint = f" (move {last} above the first [table])" if last in Settings.model_fields else did_you_mean(name, known)
    return Ignored(f"{name} in {config.path} is not a setting{hint}", is_our_budget="budget" in name)


def _placeholders(config: Config, providers: Models) -> Iterator[Ignored]:
    """Of a provider's settings only the budget is checked, since its state already tells of a missing key."""
    settings: list[tuple[type[BaseModel], str, str | None]] = [(Settings, each, None) for each in Settings.model_fields]
    settings += [(model, "monthly_budget_usd", name) for name, model in providers.items() if model]
    for model, field, provider in settings:
        if origin := config.placeholder(model, field, provider):
            yield Ignored(f"{origin} holds an unexpanded placeholder", field.endswith("budget_usd"), provider)
