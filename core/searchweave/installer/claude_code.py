"""Claude Code rewrites the user's file while it runs, so only its own command may change that file."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from typing import Any

from searchweave.config.secrets import holds_secret
from searchweave.contract.errors import ExpectedError
from searchweave.editing.files import CannotEdit, Table
from searchweave.installer.clients import ENTRY
from searchweave.installer.command import Launch, output_of
from searchweave.installer.entry import EntryFile

_REMOVE = ["mcp", "remove", "--scope", "user", ENTRY]


class ClaudeCodeFile(EntryFile):
    @property
    def instruction(self) -> str:
        return f"run this, after `claude {shlex.join(_REMOVE)}` if the entry exists"

    def snippet(self, launch: Launch) -> str:
        return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["claude", *_add_arguments(launch)])

    def write(self, launch: Launch, inherited: Mapping[str, Any]) -> list[str]:
        old, new = self.entry(), self.updated(launch, inherited)
        if new == old:
            return []
        if holds_secret(new["env"]):
            raise CannotEdit(
                "its entry holds a key or password, which a command line would show; move it to the config file"
            )
        if new.keys() - {"type", "command", "args", "env"}:
            raise CannotEdit("its entry has settings that `claude mcp add` would drop")
        claude, title = _claude(), "`claude mcp add`"
        report = [f"Wrote the entry {ENTRY} to {self.path}.", *self._back_up()]
        if old is not None:
            output_of("`claude mcp remove`", [claude, *_REMOVE])
            title = f"the old entry was removed (a backup beside {self.path} has it), but {title}"
        output_of(title, [claude, *_add_arguments(Launch(launch.command, new["env"]))])
        return report

    def remove(self) -> list[str]:
        if (entry := self.entry()) is None:
            return []
        claude = _claude()
        report = [f"Removed the entry {ENTRY} from {self.path}.", *self._save_additions(entry)]
        output_of("`claude mcp remove`", [claude, *_REMOVE])
        return report

    def _parse(self, text: str) -> Table:
        """This file is plain JSON, and can run to megabytes, for which json5 is too slow."""
        try:
            document = json.loads(text.strip() or "{}")
        except json.JSONDecodeError as error:
            raise CannotEdit(f"line {error.lineno} is not valid JSON") from None
        if not isinstance(document, dict):
            raise CannotEdit("it does not hold a JSON object")
        return document


def _claude() -> str:
    if not (claude := shutil.which("claude")):
        raise ExpectedError("the claude command is not on the PATH")
    return claude


def _add_arguments(launch: Launch) -> list[str]:
    # --env takes every word up to the next flag, so it cannot come just before the name.
    variables = [word for name, value in launch.env.items() for word in ("--env", f"{name}={value}")]
    return ["mcp", "add", *variables, "--scope", "user", ENTRY, "--", *launch.command]
