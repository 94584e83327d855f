"""A tool's parameters, its providers' own among them, and one forgiving pass over what a client sends."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from searchweave.arguments.models import Arguments
from searchweave.arguments.schema import Parameter, Schema, parameters_of
from searchweave.contract.errors import UsageError, did_you_mean
from searchweave.contract.models import PARSING_ERRORS
from searchweave.contract.text import one_line, well_formed
from searchweave.providers.discovery import InstalledProvider
from searchweave.providers.plugin import Options, describe

Model = TypeVar("Model", bound=Arguments)
AnyModel = TypeVar("AnyModel", bound=BaseModel)

_INJECTED_BY_CLIENTS = ("wait_for_previous",)
_ANY = Parameter((), {"type": "string"})
_MOST_UNKNOWN_NAMED = 8


@dataclass(frozen=True)
class ArgumentReader(Generic[Model]):
    model: type[Model]
    providers: Sequence[InstalledProvider] = ()

    @cached_property
    def own(self) -> dict[str, Parameter]:
        return {parameter.path[0]: parameter for parameter in parameters_of(self.model.model_json_schema())}

    @cached_property
    def options(self) -> dict[str, tuple[InstalledProvider, Parameter]]:
        """Every installed provider's options, by their names in the schema."""
        options: dict[str, tuple[InstalledProvider, Parameter]] = {}
        for each in self.providers:
            if each.plugin and (model := each.plugin.declaration.options):
                for parameter in parameters_of(each.plugin.options_schema):
                    prefixed = "_".join((each.name, *parameter.path)).replace("-", "_")
                    alias = model.model_fields[parameter.path[0]].alias if len(parameter.path) == 1 else None
                    names = [name for name in (alias, prefixed) if name and name not in (*self.own, *options)]
                    options[names[0] if names else f"{prefixed}_option"] = each, parameter
        return options

    @cached_property
    def offered(self) -> dict[str, Parameter]:
        return self.own | {name: parameter for name, (each, parameter) in self.options.items() if each.provider}

    def schema(self) -> Schema:
        properties = {name: dict(parameter.schema) for name, parameter in self.offered.items()}
        return {"type": "object", "properties": properties}

    def read(self, sent: Mapping[str, Any], now: datetime) -> tuple[Model, dict[str, Options], list[str]]:
        """The core's arguments, each provider's options by its name, and notes on what was ignored."""
        sent = self.model.rearranged(sent)
        values, notes, parameters = _repaired(sent, self.own), [], dict(self.own)
        for other, name in self.model.other_names.items():
            if other in sent and other not in self.options:
                for value in _repaired({name: sent[other]}, self.own).values():
                    if isinstance(value, list):
                        values[name] = [*values.get(name, []), *value]
                    elif name not in values:  # An error then names the argument as it was sent.
                        values[name], parameters = value, {other: self.own[name]} | parameters
                    elif values[name] != value:
                        notes.append(f"{other} was ignored: it means {name}, which was given too")
        arguments = _validated(self.model, values, parameters, now)
        options = {
            each.name: self._options(each, sent)
            for each in self.providers
            if each.plugin and each.plugin.declaration.options
        }
        unknown = [
            name
            for name, value in sent.items()
            if name not in (*self.own, *self.options, *self.model.other_names, *_INJECTED_BY_CLIENTS)
            and not name.startswith("_")
            if _ANY.repair(value) is not None
        ]
        notes += [
            f"unknown argument {one_line(well_formed(name), 40)} was ignored{did_you_mean(name, self.offered)}"
            for name in unknown[:_MOST_UNKNOWN_NAMED]
        ]
        if (more := len(unknown) - _MOST_UNKNOWN_NAMED) > 0:
            notes.append(f"{more:,} more unknown arguments were ignored")
        return arguments, options, notes

    def _options(self, owner: InstalledProvider, sent: Mapping[str, Any]) -> Options:
        parameters = {name: parameter for name, (each, parameter) in self.options.items() if each is owner}
        given, model = _repaired(sent, parameters), owner.plugin and owner.plugin.declaration.options
        try:
            return Options(given, _validated(model, given, parameters) if model else None)
        except UsageError as error:
            return Options(given, complaint=str(error))
        except PARSING_ERRORS as error:  # From a validator of the plugin's own.
            return Options(given, complaint=f"{owner.name} refused its arguments ({describe(error)})")


def _repaired(sent: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> dict[str, Any]:
    values = {name: parameter.repair(sent[name]) for name, parameter in parameters.items() if name in sent}
    return {name: well_formed(value) for name, value in values.items() if value is not None}


def _validated(
    model: type[AnyModel], values: Mapping[str, Any], parameters: Mapping[str, Parameter], now: datetime | None = None
) -> AnyModel:
    nested: dict[str, Any] = {}
    for name, value in values.items():
        *outer, field = parameters[name].path
        table = nested
        for step in outer:
            table = table.setdefault(step, {})
        table[field] = value
    try:
        return model.model_validate(nested, by_alias=False, by_name=True, context=now)
    except ValidationError as error:
        detail = error.errors(include_input=False)[0]
    reason = detail["msg"].removeprefix("Value error, ")
    for name, parameter in parameters.items():
        if detail["loc"][: len(parameter.path)] == parameter.path:
            if detail["type"].endswith(("_type", "_parsing", "literal_error", "enum", "finite_number")):
                reason = f"expected {parameter.accepts}"
            raise UsageError(f"{name}: {reason}")
    raise UsageError(reason)
