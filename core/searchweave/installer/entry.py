"""Our entry in one file of a client: writing it, and taking it out again."""

import os
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit

from searchweave.config.sources import config_path, read_file
from searchweave.contract.errors import ConfigError
from searchweave.editing import json_text, toml_text
from searchweave.editing.files import (
    CannotEdit,
    Edit,
    Table,
    back_up,
    backup_beside,
    delete,
    save,
    table_at,
    value_at,
)
from searchweave.installer.clients import ENTRY, Client
from searchweave.installer.command import CONFIG_VARIABLE, LOCATION_VARIABLES, Launch, is_our_command

# Tells `uninstall` that a setting outside our entry is ours.
MARK = "added by searchweave"


@dataclass(frozen=True)
class EntryFile:
    """`write` and `remove` return sentences that say what they did, or nothing if there was nothing to do."""

    client: Client
    in_project: bool = False

    @property
    def path(self) -> Path:
        return self.client.file

    @property
    def instruction(self) -> str:
        return f"merge this into {self.path}"

    def snippet(self, launch: Launch) -> str:
        """It has nothing from the existing entry, which may hold a key."""
        return self._edited("", lambda document: self._add(document, launch, {})).strip()

    def document(self) -> Table:
        return self._parse(read_file(self.path))

    def entry(self) -> Any:
        return value_at(self.document(), *self.client.section, ENTRY)

    def updated(self, launch: Launch, inherited: Mapping[str, Any]) -> Table:
        """The entry as `write` leaves it. `inherited` is one that moves here from another file."""
        return self._add(self.document(), launch, inherited)

    def write(self, launch: Launch, inherited: Mapping[str, Any]) -> list[str]:
        before = read_file(self.path)
        after = self._edited(before, lambda document: self._add(document, launch, inherited))
        if after == before:
            return []
        report = [f"Wrote the entry {ENTRY} to {self.path}."]
        if (setting := self.client.global_setting) and setting.name not in self._parse(before):
            line = f"{setting.name} = {setting.value}"
            report.append(f"Also set {line} there, which makes {self.client.title} {setting.purpose}.")
        report += self._back_up()
        save(self.path, after)
        return report

    def remove(self) -> list[str]:
        before = read_file(self.path)
        if ENTRY not in before:
            return []
        after, report = before, []
        if (entry := self.entry()) is not None:
            report = [f"Removed the entry {ENTRY} from {self.path}.", *self._save_additions(entry)]
            section = self.client.section
            # Install makes only top-level sections, so a nested one was there before it.
            was_there = len(section) > 1 or value_at(self._original(), *section) is not None
            after = self._without_entry(before, keep_section=was_there)
        if setting := self.client.global_setting:
            after, found = re.subn(rf"(?m)^{setting.name} *= *{setting.value} *# {MARK}(\r?\n|\Z)+", "", after)
            report += [f"Removed {setting.name} from {self.path}, where install had set it."] * found
        if report:
            self._restore(after)
        return report

    def drop_moved(self) -> list[str]:
        """Takes out an entry that is now in another file."""
        after = self._without_entry(read_file(self.path), keep_section=True)
        report = [f"Moved the entry out of {self.path}, which is deprecated.", *self._back_up()]
        save(self.path, after)
        return report

    def _add(self, document: Table, launch: Launch, inherited: Mapping[str, Any]) -> Table:
        if (setting := self.client.global_setting) and setting.name not in document:
            document[setting.name] = tomlkit.item(setting.value).comment(MARK)
        entry = table_at(document, *self.client.section, ENTRY)
        if entry.keys() & {"url", "httpUrl"}:
            raise CannotEdit(f"its {ENTRY} entry is for a remote server")
        program, *arguments = launch.command
        fields = {"command": program, "args": arguments} if self.client.separate_args else {"command": launch.command}
        entry.update({name: value for name, value in fields.items() if entry.get(name) != value})
        for defaults in (inherited, self.client.defaults, {self.client.env_field: launch.env}):
            _fill(entry, defaults)
        return entry

    def _without_entry(self, text: str, *, keep_section: bool) -> str:
        def edit(document: Table) -> None:
            servers = table_at(document, *self.client.section)
            del servers[ENTRY]
            if not (servers or keep_section):
                document.pop(self.client.section[0], None)

        return self._edited(text, edit)

    def _original(self) -> Table | None:
        """The file as it was before install, if the backup still shows that."""
        with suppress(CannotEdit, ConfigError):
            document = self._parse(read_file(self._backup))
            if self._backup.exists() and value_at(document, *self.client.section, ENTRY) is None:
                return document
        return None

    def _restore(self, text: str) -> None:
        """Saves the file without our entry. A file that install made, and a backup that adds nothing, are deleted."""
        original, earlier = self._original(), read_file(self._backup)
        if original is None and text.strip() in ("", "{}") and not self.path.is_symlink():
            delete(self.path)
        elif original == self._parse(text) and "".join(earlier.split()) == "".join(text.split()):
            save(self.path, earlier)
            delete(self._backup)
        else:
            save(self.path, text)

    def _save_additions(self, entry: Any) -> list[str]:
        """If the owner added to the entry, keeps the file under a name that no later backup takes."""
        env_field = self.client.env_field
        if value_at(entry, env_field, CONFIG_VARIABLE) is None:
            raise CannotEdit(f"its {ENTRY} entry was not written by `searchweave install`")
        ours = {"type": "stdio", **self.client.defaults, env_field: entry[env_field]}  # Claude Code adds the type.
        launch = {name: entry[name] for name in ("command", "args") if name in entry}
        words = [word for value in launch.values() for word in (value if isinstance(value, list) else [value])]
        ours |= launch if is_our_command(list(map(str, words))) else {}
        own = [name for name in entry[env_field] if name not in LOCATION_VARIABLES]
        own += [name for name, value in entry.items() if value != ours.get(name)]
        if not own:
            return []
        names = (self._backup.with_suffix(f".{number}.bak") for number in count(1))
        backup = back_up(self.path, next(name for name in names if not name.exists()))
        return [f"It had settings of your own ({', '.join(own)}), so the earlier file is kept as {backup}."]

    def _back_up(self) -> list[str]:
        return [f"The earlier file is kept as {back_up(self.path, self._backup)}."] if self.path.exists() else []

    @property
    def _backup(self) -> Path:
        if not self.in_project:
            return backup_beside(self.path)
        # In the project it could be committed, with the keys of other servers.
        name = f"{zlib.crc32(bytes(self.path)):08x}-{self.path.name}.bak"
        return config_path(os.environ).absolute().parent / "backups" / name

    def _parse(self, text: str) -> Table:
        return toml_text.parse(text) if self.path.suffix == ".toml" else json_text.parse(text)

    def _edited(self, text: str, edit: Edit) -> str:
        return toml_text.edited(text, edit) if self.path.suffix == ".toml" else json_text.edited(text, edit)


def _fill(table: Table, defaults: Mapping[str, Any]) -> None:
    for name, value in defaults.items():
        if name not in table:
            table[name] = value
        elif isinstance(value, Mapping):
            _fill(table_at(table, name), value)
