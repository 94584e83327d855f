"""A client's `settings`, laid over a copy of the environment as the variables that they stand for."""

import json
import os
from collections.abc import Iterator, Mapping, Set

from pydantic import SecretStr

from searchweave.app.installation import Installation
from searchweave.config.settings import Settings
from searchweave.config.sources import variable
from searchweave.contract.errors import ConfigError, did_you_mean
from searchweave.contract.text import one_line

_CORE = (*Settings.model_fields, "config")


def load(settings: Mapping[str, object]) -> Installation:
    names: dict[str, str] = {}
    environ = dict(os.environ)
    for name, value in _flattened(settings):
        if (first := names.setdefault(_variable(name), name)) != name:
            raise ConfigError(f"settings: {one_line(first, 60)} and {one_line(name, 60)} are the same; keep one")
        if value is not None:
            environ[_variable(name)] = _as_text(name, value)
    installation = Installation.load(environ)
    known = list(_variables_read(installation))
    # The fields of a provider that is disabled or broken cannot be known.
    unloaded = tuple(variable("", each.name) for each in installation.registry.installed if not each.plugin)
    for spelt, name in names.items():
        if spelt not in known and not spelt.startswith(unloaded):
            hint = did_you_mean(name.lower(), _CORE) or did_you_mean(spelt, known)
            raise ConfigError(
                f"settings: {one_line(name, 60)} is no setting of the core or an installed provider{hint}"
            )
    return installation


def _flattened(settings: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _variable(name: str) -> str:
    plain = name.strip().lower().replace(".", "_").replace("-", "_").removeprefix("searchweave_")
    return variable(plain) if plain in _CORE else plain.upper()


def _as_text(name: str, value: object) -> str:
    match value:
        case SecretStr():
            return value.get_secret_value()
        case str() | os.PathLike():
            return os.fsdecode(value)
        case bool() | int() | float():
            return json.dumps(value)
        case list() | tuple() | Set():
            return json.dumps(list(value), default=str)
        case _:
            raise ConfigError(f"settings: {one_line(name, 60)} must be text, a number, a boolean, a path or a list")


def _variables_read(installation: Installation) -> Iterator[str]:
    yield from map(variable, _CORE)
    for each in installation.registry.installed:
        if each.plugin:
            model = each.plugin.declaration.settings
            for field in model.model_fields:
                yield variable(field, each.name)
                if found := installation.config.find(model, field, each.name):  # A field may have an alias.
                    yield found.origin
