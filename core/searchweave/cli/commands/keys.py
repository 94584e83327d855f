"""The `keys` commands. No message here repeats what was typed, since that may be a key."""

from typing import Annotated

import typer

from searchweave.cli.commands.options import ANY_ARGUMENTS
from searchweave.cli.console import Console
from searchweave.contract.errors import UsageError

ProviderName = Annotated[str, typer.Argument(metavar="PROVIDER", help="Its name, as `searchweave status` shows it.")]


def add_commands(keys: typer.Typer) -> typer.Typer:
    keys.command("set", context_settings=ANY_ARGUMENTS)(set_key)
    keys.command("list")(list_keys)
    keys.command("remove", context_settings=ANY_ARGUMENTS)(remove_key)
    return keys


def set_key(context: typer.Context, provider: ProviderName) -> None:
    """Store a key in the config file. It is asked for, or read from standard input."""
    from searchweave.config_editor.config_file import ConfigFile
    from searchweave.config_editor.keys import key_of, pasted_key

    console: Console = context.obj
    name = _only_a_name(context, provider)
    file = ConfigFile.open(changing=f"{name}.api_key")
    key = key_of(name, file.catalog)
    file.set(key.path, pasted_key(console.read_secret(f"Key for {name}"), name), private=True)
    console.say(f"Stored the key for {name} in {file.config.path}. A running server reads it when it is restarted.")
    console.note(*file.overrides(key))


def list_keys(context: typer.Context) -> None:
    """Show where each key comes from, but not the key."""
    from searchweave.config_editor.catalog import KEY
    from searchweave.config_editor.config_file import ConfigFile
    from searchweave.config_editor.values import source

    console: Console = context.obj
    file = ConfigFile.open()
    keys = [setting for setting in file.catalog.in_use(file.config) if setting.field == KEY]
    console.say_table(["Provider", "Key"], [[str(key.provider), source(key, file.config)] for key in keys])
    console.say(f"\nConfig file: {file.config.path}")


def remove_key(context: typer.Context, provider: ProviderName) -> None:
    """Delete a key from the config file."""
    from searchweave.config_editor.catalog import KEY
    from searchweave.config_editor.config_file import ConfigFile
    from searchweave.config_editor.keys import key_of

    console: Console = context.obj
    name = _only_a_name(context, provider)
    file = ConfigFile.open(changing=f"{name}.{KEY}")
    if file.holds([name, KEY]):  # Even for a provider that is no longer installed.
        file.set([name, KEY], None, private=True)
        console.say(f"Removed the key for {name} from {file.config.path}.")
    else:
        console.say(f"{file.config.path} holds no key for {key_of(name, file.catalog).provider}.")
    console.note(*file.still_set([name, KEY]))


def _only_a_name(context: typer.Context, provider: str) -> str:
    if context.args or "=" in provider:
        raise UsageError(
            "a key is never taken as an argument, which your shell's history keeps; "
            "run `searchweave keys set PROVIDER` and paste it at the prompt, or pipe it in"
        )
    return provider.lower()
