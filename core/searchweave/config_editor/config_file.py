"""Changing one setting in the config file, even while the file holds bad values."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from searchweave.app.installation import Installation
from searchweave.config.sources import Config, config_path, read_file
from searchweave.config_editor.catalog import Catalog, Setting, plain_name
from searchweave.contract.errors import ConfigError, UsageError
from searchweave.editing import toml_text
from searchweave.editing.files import PRIVATE, CannotEdit, Table, locked, save, table_at, value_at

_ASSIGNMENT = re.compile(r"(?m)^([ \t]*(?P<name>[\w.-]+)[ \t]*=)[^\r\n]*?(?=[ \t]+#|\r?$)")
_BLANKED = "(not valid TOML)"


@dataclass(frozen=True)
class ConfigFile:
    text: str
    config: Config
    catalog: Catalog

    @classmethod
    def open(cls, changing: str = "") -> Self:
        """The line of the setting that is `changing` need not be valid TOML, so that a bad value can be replaced."""
        path = config_path(os.environ)
        text = read_file(path)
        try:
            return cls._parse(text)
        except ConfigError:
            for line in _ASSIGNMENT.finditer(text):
                if plain_name(changing).endswith(plain_name(line["name"])):
                    with suppress(ConfigError, UsageError):
                        file = cls._parse(f'{text[: line.end(1)]} "{_BLANKED}"{text[line.end() :]}')
                        if value_at(file.config.file, *file.catalog.named(changing).path) == _BLANKED:
                            return file
            raise

    @classmethod
    def _parse(cls, text: str) -> Self:
        config = Config.parse(os.environ, config_path(os.environ), text)
        return cls(text, config, Catalog.load(config))

    def path_of(self, name: str) -> list[str]:
        """Where a name is in the file. One that the file holds need not be a setting, so that a slip can be removed."""
        path = name.lower().split(".", 1)
        is_held = self.holds(path) and not isinstance(value_at(self.config.file, *path), dict)
        return path if is_held else self.catalog.named(name).path

    def overrides(self, setting: Setting) -> list[str]:
        """A note on the variable that wins over this setting's value in the file, if one does."""
        found = setting.in_environment(self.config)
        return (
            [f"{found.origin} is set in this environment, and overrides the file wherever it is set"] if found else []
        )

    def still_set(self, path: list[str]) -> list[str]:
        """A note on each variable that gives this setting once the file no longer does."""
        without_file = replace(self.config, file={})
        found = (setting.find(without_file) for setting in self.catalog.settings if setting.path == path)
        return [f"{each.origin} is still set in this environment" for each in found if each]

    def holds(self, path: list[str]) -> bool:
        return value_at(self.config.file, *path) is not None

    def set(self, path: list[str], value: object, *, private: bool = False) -> object:
        """Returns the value that was replaced. None removes the setting. `private` closes the file to other users."""

        def edit(document: Table) -> None:
            table = table_at(document, *(_spelling(document, name) for name in path[:-1]))
            if value is None:
                table.pop(_spelling(table, path[-1]), None)
            else:
                table[_spelling(table, path[-1])] = value

        name = ".".join(path)
        with locked(self.config.path):
            latest = self.open(changing=name)  # Another command, or a person, may have changed it since it was opened.
            try:
                save(self.config.path, toml_text.edited(latest.text, edit), PRIVATE if private else None)
            except CannotEdit as reason:
                raise ConfigError(
                    f"{self.config.path} was left as it is, because {reason}; edit {name} there"
                ) from None
        replaced = value_at(latest.config.file, *path)
        return None if replaced == _BLANKED else replaced


def problems() -> list[str]:
    """What is wrong with the settings as they now stand."""
    try:
        return Installation.load(os.environ).warnings()
    except ConfigError as error:
        return [f"the server will not start: {error}"]


def _spelling(table: Table, name: str) -> str:
    """The name as the table spells it, since names in the file ignore case."""
    return next((each for each in table if each.lower() == name), name)
