"""One tool's parameters, its providers' own among them, and a forgiving reading of what a client sends."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from searchweave.arguments.schema import Parameter, Schema, parameters_of
from searchweave.contract.errors import UsageError, did_you_mean
from searchweave.contract.models import PARSING_ERRORS
from searchweave.contract.text import one_line, well_formed
from searchweave.providers.discovery import InstalledProvider, UsableProvider
from searchweave.providers.plugin import describe

Arguments = TypeVar("Arguments", bound=BaseModel)
Model = TypeVar("Model", bound=BaseModel)

_INJECTED_BY_CLIENTS = ("wait_for_previous",)
_OLD_NAMES = {"max_length": "max_chars"}
_ANY = Parameter((), {"type": "string"})
_MOST_UNKNOWN_NAMED = 8


@dataclass(frozen=True)
class ArgumentReader(Generic[Arguments]):
    model: type[Arguments]
    providers: Sequence[InstalledProvider] = ()

    @cached_property
    def own(self) -> dict[str, Parameter]:
        return {parameter.path[0]: parameter for parameter in parameters_of(self.model.model_json_schema())}

    @cached_property
    def options(self) -> dict[str, tuple[InstalledProvider, Parameter]]:
        """Every installed provider's options, by their names in the schema."""
        options: dict[str, tuple[InstalledProvider, Parameter]] = {}
        for each in self.providers:
            model = each.plugin and each.plugin.declaration.options
            for parameter in parameters_of(each.plugin.options_schema) if each.plugin else ():
                assert model
                prefixed = "_".join((each.name, *parameter.path)).replace("-", "_")
                alias = model.model_fields[parameter.path[0]].alias if len(parameter.path) == 1 else None
                names = [name for name in (alias, prefixed) if name and name not in (*self.own, *options)]
                options[names[0] if names else f"{prefixed}_option"] = each, parameter
        return options

    @property
    def offered(self) -> dict[str, Parameter]:
        return self.own | {name: parameter for name, (each, parameter) in self.options.items() if each.provider}

    def schema(self) -> Schema:
        required = [name for name, field in self.model.model_fields.items() if field.is_required()]
        properties = {name: dict(parameter.schema) for name, parameter in self.offered.items()}
        return {"type": "object", "properties": properties} | ({"required": required} if required else {})

    def read(self, sent: Mapping[str, Any]) -> Arguments:
        values = _repaired({new: sent.get(old) for old, new in _OLD_NAMES.items()}, self.own) | _repaired(
            sent, self.own
        )
        query = sent.get("query")
        if type(query) in (str, int) and str(query).strip() and self.model.model_fields["query"].is_required():
            values["query"] = well_formed(str(query).strip())  # Someone may well search for "null" or 0.
        return _validated(self.model, values, self.own)

    def read_options(self, sent: Mapping[str, Any], provider: UsableProvider) -> BaseModel | None:
        model, parameters = provider.plugin.declaration.options, self._options_of(provider)
        try:
            return _validated(model, _repaired(sent, parameters), parameters) if model else None
        except PARSING_ERRORS as error:  # From a validator of the plugin's own.
            raise UsageError(f"{provider.name} refused its arguments ({describe(error)})") from None

    def option_texts(self, sent: Mapping[str, Any], providers: Iterable[UsableProvider]) -> Iterator[tuple[str, str]]:
        """Each text that these providers get in their own arguments, once repaired, with its argument's name."""
        for provider in providers:
            for name, parameter in self._options_of(provider).items():
                value = parameter.repair(sent.get(name))
                items = value if isinstance(value, list) else [value]
                yield from ((name, item) for item in items if isinstance(item, str))

    def ignored(self, sent: Mapping[str, Any], asked: Container[str] = ()) -> list[str]:
        """A note for each argument that has no effect."""
        names = [
            name
            for name, value in sent.items()
            if name not in self.own and name not in (*_OLD_NAMES, *_INJECTED_BY_CLIENTS) and not name.startswith("_")
            if (self.options[name][1] if name in self.options else _ANY).repair(value) is not None
        ]
        unknown = [name for name in names if name not in self.options]
        notes = [
            f"{name} was ignored: it is for {owner.name}, which this call did not ask"
            for name in names
            if name in self.options and (owner := self.options[name][0]).name not in asked
        ]
        notes += [
            f"unknown argument {one_line(well_formed(name), 40)} was ignored{did_you_mean(name.lower(), self.offered)}"
            for name in unknown[:_MOST_UNKNOWN_NAMED]
        ]
        more = len(unknown) - _MOST_UNKNOWN_NAMED
        return [*notes, f"{more:,} more unknown arguments were ignored"] if more > 0 else notes

    def _options_of(self, provider: UsableProvider) -> dict[str, Parameter]:
        return {name: parameter for name, (each, parameter) in self.options.items() if each.provider is provider}


def _repaired(sent: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, parameter in parameters.items():
        if name in sent and (value := parameter.repair(sent[name])) is not None:
            table = values
            for step in parameter.path[:-1]:
                table = table.setdefault(step, {})
            table[parameter.path[-1]] = well_formed(value)
    return values


def _validated(model: type[Model], values: dict[str, Any], parameters: Mapping[str, Parameter]) -> Model:
    try:
        return model.model_validate(values, by_alias=False, by_name=True)
    except ValidationError as error:
        detail = error.errors(include_input=False)[0]
    reason = detail["msg"].removeprefix("Value error, ")
    for name, parameter in parameters.items():
        if detail["loc"][: len(parameter.path)] == parameter.path:
            if detail["type"] == "missing":
                reason = f"it is required; give {parameter.accepts} that is not blank"
            elif detail["type"].endswith(("_type", "_parsing", "literal_error", "enum", "finite_number")):
                reason = f"expected {parameter.accepts}"
            raise UsageError(f"{name}: {reason}")
    raise UsageError(reason)
