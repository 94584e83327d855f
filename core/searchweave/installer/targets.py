"""What `install` and `uninstall` do for a client, across the files that it reads."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from searchweave.config.secrets import holds_secret
from searchweave.config.sources import is_unset, read_file
from searchweave.contract.errors import ExpectedError, UsageError
from searchweave.editing.files import CannotEdit
from searchweave.installer import harness
from searchweave.installer.claude_code import ClaudeCodeFile
from searchweave.installer.clients import CLIENTS, ENTRY, HARNESS, Client
from searchweave.installer.command import Launch
from searchweave.installer.entry import EntryFile


@dataclass
class Report:
    """What was done, what the user should know, and the variables that the entry gives the server."""

    done: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class McpClient:
    client: Client
    in_project: bool

    def by_hand(self, launch: Launch) -> tuple[str, str]:
        """What to do to add the entry without us, and the text to do it with."""
        file = self._file(self.client)
        return file.instruction, file.snippet(launch)

    def install(self, launch: Launch) -> Report:
        report, file = Report(), self._file(self.client)
        moving: Mapping[str, Any] = {}
        former = self._file(self.client.deprecated) if self.client.deprecated else None
        if former and ENTRY in read_file(former.path):
            with _naming(former.path):
                moving = former.entry() or {}
            if moving and not self._can_move(moving):
                report.notes.append(f"the entry stays in {former.path}, as its settings cannot move to {file.path}")
                if f'"{ENTRY}"' in read_file(file.path):
                    report.notes.append(f"{file.path} has an entry too; delete the one that you do not want")
                file, moving = former, {}
        with _naming(file.path):
            entry = file.updated(launch, moving)
            report.done = file.write(launch, moving)
        if former and moving:
            with _naming(former.path):
                report.done += former.drop_moved()
        if report.done:
            report.done.append(f"Restart {self.client.title} to use it.")
        else:
            report.done.append(f"{file.path} already has this entry; nothing was changed.")
        report.notes += self._notes(file, entry)
        report.env = _variables_given(entry, self.client.env_field)
        return report

    def uninstall(self) -> Iterator[str]:
        """Yields each sentence as its step is done, since a later file may be refused."""
        places = [replace(self.client, files=[path]) for path in self.client.files]
        removed = False
        for place in filter(None, [*places, self.client.deprecated]):
            with _naming(place.file):
                sentences = self._file(place).remove()
            removed = removed or bool(sentences)
            yield from sentences
        if not removed:
            yield f"{self.client.file} has no entry {ENTRY}; nothing was changed."

    def _file(self, client: Client) -> EntryFile:
        return (ClaudeCodeFile if client.through_claude else EntryFile)(client, self.in_project)

    def _can_move(self, entry: Any) -> bool:
        """Not if it has `${...}` or fields that only the deprecated file knows, or would put a key in a project."""
        if not isinstance(entry, dict) or entry.keys() - {"type", "command", "args", "env"}:
            return False
        return "${" not in json.dumps(entry.get("env")) and not (self.in_project and holds_secret(entry.get("env")))

    def _notes(self, file: EntryFile, entry: Mapping[str, Any]) -> Iterator[str]:
        title = self.client.title
        for other in self.client.files:
            if other != file.path and other.exists():
                yield f"{other} exists too; if {title} reads that one, add the entry there"
        if (setting := self.client.global_setting) and file.document()[setting.name] != setting.value:
            yield f"your own {setting.name} was kept; {setting.value} would make {title} {setting.purpose}"
        if self.in_project:
            yield f"the entry names paths on this machine, so others who use {file.path.name} need to run install too"
            if holds_secret(entry[self.client.env_field]):
                yield "the entry already held a key; store it with `searchweave keys set`, and delete it there"


class Harness:
    def by_hand(self, launch: Launch) -> tuple[str, str]:
        return "follow these steps", harness.snippet(*launch)

    def install(self, launch: Launch) -> Report:
        with _naming(harness.PATCH_FILE):
            note = "a DeepSeek key that is saved in Harness will be used too, though install cannot see it"
            return Report([harness.install(*launch)], [note], launch.env)

    def uninstall(self) -> Iterator[str]:
        with _naming(harness.PATCH_FILE):
            yield harness.uninstall()


def target(name: str, in_project: bool) -> McpClient | Harness:
    if name == HARNESS and not in_project:
        return Harness()
    if name in CLIENTS and (client := CLIENTS[name](Path.cwd() if in_project else None)).files:
        return McpClient(client, in_project)
    raise UsageError(f"{name} has no file for a project; leave out --project")


def _variables_given(entry: Mapping[str, Any], env_field: str) -> dict[str, str]:
    """The variables that an entry gives the server. Those that the client would fill in are taken from this shell."""
    given = dict.fromkeys(map(str, entry.get("env_vars") or []), "") | dict(entry[env_field])
    return {name: os.environ.get(name, "") if is_unset(value) else str(value) for name, value in given.items()}


@contextmanager
def _naming(path: Path | str) -> Iterator[None]:
    try:
        yield
    except CannotEdit as reason:
        raise ExpectedError(f"{path} was left as it is, because {reason}") from None
