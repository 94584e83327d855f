"""The `keys` commands. No message here repeats what was typed, since that may be a key."""

from __future__ import annotations

import json
import os
import re
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from searchweave.cli.console import Console
from searchweave.config.settings import Settings, names_in
from searchweave.config.sources import Config, is_unset, read_file, tidy, variable
from searchweave.contract.errors import ConfigError, UsageError, did_you_mean
from searchweave.contract.models import ProviderSettings
from searchweave.providers.discovery import discover, provider_extras

if TYPE_CHECKING:
    from searchweave.installer.files import Table

KEY = "api_key"
MAX_KEY_BYTES = 16_384
# A line of a shell script, a .env file, a config file or a client's JSON.
_ASSIGNMENT = r"""(?i)(?:export +|set +|\$env:)?"?((?:[\w.-]+[_.])?api_key)"? *[=:](.*?)[,;]?"""
_EXAMPLE = r"(?i)<.*>|(.*[-_])?your[-_].*key.*|(.*[-_])?x{3,}|.*(\.{3}|\*{3}).*"

ProviderName = Annotated[str, typer.Argument(metavar="PROVIDER", help="Its name, as `searchweave status` shows it.")]


def add_commands(keys: typer.Typer) -> typer.Typer:
    # The parser would quote whatever it refuses.
    lenient = {"allow_extra_args": True, "ignore_unknown_options": True}
    keys.command("set", context_settings=lenient)(set_key)
    keys.command("list")(list_keys)
    keys.command("remove", context_settings=lenient)(remove_key)
    return keys


def set_key(context: typer.Context, provider: ProviderName) -> None:
    """Store a key in the config file. It is asked for, or read from standard input."""
    console: Console = context.obj
    config = Config.load(os.environ)
    models = settings_models(config)
    name = _named(context, provider, models)
    _store(config, name, clean(_typed(name), name))
    console.say(f"Stored the key for {name} in {config.path}. A running server reads it when it is restarted.")
    if found := replace(config, file={}).find(models[name], KEY, name):
        console.complain(f"note: {found.origin} is set in this environment, and overrides the file wherever it is set")


def list_keys(context: typer.Context) -> None:
    """Show where each key comes from, but not the key."""
    console: Console = context.obj
    config = Config.load(os.environ)
    rows = []
    for name, model in settings_models(config).items():
        in_environment = replace(config, file={}).find(model, KEY, name)
        in_file = replace(config, environ={}).find(model, KEY, name)
        if in_environment:
            overriding = ", which overrides the config file" if in_file else ""
            rows.append([name, f"the variable {in_environment.origin}{overriding}"])
        elif in_file:
            rows.append([name, "the config file"])
        elif KEY in model.model_fields:
            origin = config.placeholder(model, KEY, name)
            rows.append([name, f"not set ({origin} holds an unexpanded placeholder)" if origin else "not set"])
    console.say_table(["Provider", "Key"], rows)
    console.say(f"\nConfig file: {config.path}")


def remove_key(context: typer.Context, provider: ProviderName) -> None:
    """Delete a key from the config file."""
    console: Console = context.obj
    config = Config.load(os.environ)
    stored = [name for name, table in config.file.items() if isinstance(table, dict) and KEY in table]
    models = dict.fromkeys(stored, ProviderSettings) | settings_models(config)
    name = _named(context, provider, models)
    if name in stored:
        _store(config, name, None)
        console.say(f"Removed the key for {name} from {config.path}.")
    else:
        console.say(f"{config.path} holds no key for {name}.")
    if found := replace(config, file={}).find(models[name], KEY, name):
        console.complain(f"note: {found.origin} is still set in this environment")


def settings_models(config: Config) -> dict[str, type[ProviderSettings]]:
    """For every known provider, however bad its settings. One that is not loaded has just the common fields."""
    disabled = names_in(found.value) if (found := config.find(Settings, "disable")) else []
    installed = discover(Config({}, config.path, {}), disabled if isinstance(disabled, list) else [])
    models = {each.name: each.plugin.declaration.settings for each in installed if each.plugin}
    others = [name for name in (*(each.name for each in installed), *provider_extras()) if name not in models]
    return models | dict.fromkeys(others, ProviderSettings)


def _named(context: typer.Context, typed: str, models: dict[str, type[ProviderSettings]]) -> str:
    name = typed.lower()
    if context.args or "=" in name:
        raise UsageError(
            "a key is never taken as an argument, which your shell's history keeps; "
            "run `searchweave keys set PROVIDER` and paste it at the prompt, or pipe it in"
        )
    takers = [each for each, model in models.items() if KEY in model.model_fields or model is ProviderSettings]
    if name in takers:
        return name
    if name in models:
        raise UsageError(f"{name} takes no key")
    nearest = did_you_mean(name.removesuffix(f"_{KEY}"), takers)
    raise UsageError(f"that is not a provider's name{nearest}; use one of {', '.join(takers)}")


def _typed(name: str) -> str:
    if sys.stdin.isatty():
        from getpass import getpass

        try:
            return getpass(f"Key for {name} (not shown): ")
        except (EOFError, KeyboardInterrupt):
            print(file=sys.stderr)
            raise typer.Exit(130) from None
    data = sys.stdin.buffer.read(MAX_KEY_BYTES + 1)
    if len(data) > MAX_KEY_BYTES:
        raise UsageError(f"a key is at most {MAX_KEY_BYTES:,} bytes; nothing was stored")
    return data.decode(json.detect_encoding(data), "replace")


def clean(typed: str, name: str) -> str:
    key = tidy(typed)
    if line := re.fullmatch(_ASSIGNMENT, key):
        if line[1].lower() != KEY and not line[1].upper().replace("-", "_").startswith(variable("", name)[:-1]):
            raise UsageError(f"that line sets another provider's key, not {variable(KEY, name)}; nothing was stored")
        key = tidy(line[2])
    key = key.removeprefix("Bearer ")
    if not key:
        raise UsageError("the key is empty; nothing was stored")
    if is_unset(key) or re.fullmatch(_EXAMPLE, key):
        raise UsageError("that is a placeholder, not a key; nothing was stored")
    if not re.fullmatch(r"[!#-&(-~]+", key):
        raise UsageError(
            "the key holds a space, a quote, a line break or a character that is not ASCII; paste it again"
        )
    return key


def _store(config: Config, name: str, key: str | None) -> None:
    from searchweave.installer.files import PRIVATE, WouldLose, edited_toml, save, table_at

    def spelling(table: Table, wanted: str) -> str:
        return next((each for each in table if each.lower() == wanted), wanted)

    def edit(document: Table) -> None:
        table = table_at(document, spelling(document, name))
        if key:
            table[spelling(table, KEY)] = key
        else:
            del table[spelling(table, KEY)]

    try:
        save(config.path, edited_toml(read_file(config.path), edit), PRIVATE)
    except WouldLose as why:
        raise ConfigError(f"{config.path} was left as it is, because {why}; edit {KEY} under [{name}] there") from None
