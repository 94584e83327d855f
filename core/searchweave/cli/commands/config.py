"""The `config` commands."""

from typing import Annotated

import typer

from searchweave.cli.commands.options import ANY_ARGUMENTS
from searchweave.cli.console import Console
from searchweave.contract.errors import UsageError

SettingName = Annotated[str, typer.Argument(metavar="NAME", help="Such as daily_budget_usd or exa.weight.")]


def add_commands(config: typer.Typer) -> typer.Typer:
    config.command("set", context_settings=ANY_ARGUMENTS)(set_setting)
    config.command("unset", context_settings=ANY_ARGUMENTS)(unset_setting)
    config.command("list")(list_settings)
    return config


def set_setting(
    context: typer.Context,
    name: SettingName,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="VALUE", help="A list takes commas, and replaces the old one. Leave out a secret: it is asked for."
        ),
    ] = None,
) -> None:
    """Check a value, and store it in the config file."""
    from searchweave.config_editor import values
    from searchweave.config_editor.config_file import ConfigFile, problems

    console: Console = context.obj
    name, words = values.name_and_words(name, words or [])
    file = ConfigFile.open(changing=name)
    setting = file.catalog.named(name)
    is_asked = not words and values.may_be_secret(setting)
    if is_asked:
        text = values.from_prompt(setting, console.read_secret(setting.name))
    else:
        text = values.from_arguments(setting, words)
    value = values.checked(setting, text, file.catalog)
    replaced = file.set(setting.path, value, private=is_asked)
    console.say(f"Stored {setting.name} in {file.config.path}. A running server reads it when it is restarted.")
    console.note(*values.dropped_entries(setting, replaced, value), *file.overrides(setting), *problems())


def unset_setting(context: typer.Context, name: SettingName) -> None:
    """Delete a setting from the config file, so that its default applies."""
    from searchweave.config_editor.config_file import ConfigFile, problems

    console: Console = context.obj
    if context.args:
        raise UsageError("config unset takes one name")
    file = ConfigFile.open(changing=name)
    path = file.path_of(name)
    if file.holds(path):
        file.set(path, None)
        console.say(f"Removed {'.'.join(path)} from {file.config.path}.")
    else:
        console.say(f"{file.config.path} does not set {'.'.join(path)}.")
    console.note(*file.still_set(path), *problems())


def list_settings(context: typer.Context) -> None:
    """Show the settings, those that you set first, with no secret."""
    from searchweave.config_editor.config_file import ConfigFile, problems
    from searchweave.config_editor.values import listing

    console: Console = context.obj
    file = ConfigFile.open()
    given, others = listing(file.config, file.catalog)
    if given:
        console.say_table(["Setting", "Value", "Source"], given)
    else:
        console.say("Nothing is set.")
    console.say(f"\nConfig file: {file.config.path}\n")
    console.say_table(["Other settings", "Value", "Source"], others)
    console.note(*problems())
