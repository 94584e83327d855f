"""A setting's value: from what was typed to what the config file holds, and from there to what may be shown."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from searchweave.config.redaction import MASK, Redactor
from searchweave.config.secrets import masked_url
from searchweave.config.settings import Settings, names_in
from searchweave.config.sources import PATH_SETTINGS, Config, is_relative_path, is_unset, tidy
from searchweave.config_editor.catalog import KEY, Catalog, Setting
from searchweave.config_editor.keys import pasted_key
from searchweave.contract.errors import ConfigError, UsageError, did_you_mean
from searchweave.contract.text import one_line, split_list
from searchweave.net.proxies import Proxies
from searchweave.providers.registry import Registry


def may_be_secret(setting: Setting) -> bool:
    """Whether the value may be typed at a hidden prompt: a key, or a URL, which can hold a password."""
    return setting.is_secret or setting.field in ("proxy", "store") or setting.field.endswith("url")


def name_and_words(name: str, words: list[str]) -> tuple[str, list[str]]:
    """Also takes `NAME=VALUE` and `NAME = VALUE`."""
    name, equals, first = name.partition("=")
    if equals:
        return name, [first, *words] if first or not words else words
    return name, words[1:] if words[:1] == ["="] else words


def from_prompt(setting: Setting, typed: str) -> str:
    if setting.provider and setting.field == KEY:
        return pasted_key(typed, setting.provider)
    if setting.is_secret and not tidy(typed).isascii():
        raise UsageError(f"{setting.name} holds a character that is not ASCII; paste it again")
    return tidy(typed)


def from_arguments(setting: Setting, words: Sequence[str]) -> str:
    if not words:
        raise UsageError(f"the value is missing; run `{setting.command}`")
    text = tidy(",".join(words))
    if setting.is_secret or masked_url(text) != text:
        how = setting.command.removesuffix(" VALUE")
        raise UsageError(
            "a key or password is never taken as an argument, which your shell's history keeps; "
            f"run `{how}` and paste it at the prompt, or pipe it in"
        )
    if len(words) > 1 and list not in setting.types:
        raise UsageError(f"{setting.name} takes one value; put it in quotes if it has a space")
    return text


def checked(setting: Setting, text: str, catalog: Catalog) -> Any:
    """The value to store for this text, in the type that a person would write in the file."""
    if is_unset(text):
        raise UsageError(
            f"the value is empty or a placeholder; to remove it, run `searchweave config unset {setting.name}`"
        )
    try:
        if not text.isprintable():
            raise UsageError("it holds a line break or an invisible character")
        if setting.name in PATH_SETTINGS and is_relative_path(text):
            text = str(Path(text).absolute())  # In the file, it would start at the file's folder.
        value = split_list(text) if list in setting.types else text
        _validate(setting, value)
        if setting.model is Settings:
            _check_meaning(setting.field, Settings.model_validate({setting.field: value}), catalog)
    except (UsageError, ConfigError) as error:
        raise UsageError(f"{setting.name}: {error}; nothing was stored") from None
    return _in_its_type(setting, value)


def dropped_entries(setting: Setting, old: Any, new: Any) -> list[str]:
    """A note on what a list held that its new value lacks."""
    if list not in setting.types or not isinstance(earlier := names_in(old), list):
        return []
    dropped = [each for each in earlier if each not in names_in(new)]
    if not dropped:
        return []
    return [f"{setting.name} no longer holds {_shown(dropped)}; a new list replaces the old one, so give every entry"]


def listing(config: Config, catalog: Catalog) -> tuple[list[list[str]], list[list[str]]]:
    """The name, value and source of each setting, with no secret: first those that were set, then the rest."""
    found = {setting: setting.find(config) for setting in catalog.in_use(config)}
    redactor = Redactor([str(each.value) for setting, each in found.items() if each and setting.is_secret], [])
    given, others = [], []
    for setting, each in found.items():
        if each:
            value = MASK if setting.is_secret else redactor.message(_shown(each.value))
            given.append([setting.name, one_line(value, 2000), source(setting, config)])
        else:
            default = _default(setting)
            others.append([setting.name, default, "default" if default else source(setting, config)])
    return given, others


def source(setting: Setting, config: Config) -> str:
    in_file = setting.in_file(config)
    if found := setting.in_environment(config):
        return f"the variable {found.origin}{', which overrides the config file' if in_file else ''}"
    if in_file:
        return "the config file"
    if found := setting.find(config):  # A variable that the file would override.
        return f"the variable {found.origin}"
    origin = config.placeholder(setting.model, setting.field, setting.provider)
    return f"not set ({origin} holds an unexpanded placeholder)" if origin else "not set"


def _default(setting: Setting) -> str:
    field = setting.model.model_fields[setting.field]
    if field.is_required() or setting.is_secret:
        return ""
    return _shown(field.get_default(call_default_factory=True, validated_data={}))


def _validate(setting: Setting, value: Any) -> None:
    """Complaints about other fields, such as a key that is not set yet, are ignored."""
    try:
        setting.model.model_validate({setting.field: value}, by_alias=False, by_name=True)
    except ValidationError as error:
        for detail in error.errors(include_input=False):
            if detail["loc"][:1] == (setting.field,):
                raise UsageError(detail["msg"].removeprefix("Value error, ").replace("Input", "it")) from None


def _check_meaning(field: str, settings: Settings, catalog: Catalog) -> None:
    """The checks that the server makes beyond the model's. A provider that only lacks its key passes."""
    Proxies.choose(settings.proxy, [], {})
    registry = Registry(catalog.installed, Settings())
    choosers = {"default_search_provider": registry.for_search, "fetch_provider_order": registry.for_fetch}
    if choose := choosers.get(field):
        for name in getattr(settings, field):
            with suppress(ConfigError):
                choose([name])
    for name in settings.disable:
        if name not in catalog.models:
            raise UsageError(f"unknown provider '{one_line(name, 40)}'{did_you_mean(name, catalog.models)}")


def _in_its_type(setting: Setting, value: Any) -> Any:
    with suppress(ValidationError, PydanticUserError):
        typed = TypeAdapter(setting.annotation).validate_python(value)
        if isinstance(typed, bool | int | float):
            return int(typed) if isinstance(typed, float) and re.fullmatch(r"\d{1,15}", value) else typed
    return value


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_shown, value))
    if isinstance(value, dict):
        return "(a table)"
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else masked_url(str(value))
