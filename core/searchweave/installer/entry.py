"""Putting the entry where a client finds it."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from searchweave.config.redaction import passwords_in
from searchweave.config.sources import is_unset, read_file
from searchweave.contract.errors import ExpectedError
from searchweave.contract.text import duration, one_line
from searchweave.installer.clients import ENTRY, Client, describe
from searchweave.installer.files import Table, WouldLose, back_up, json_object, save

COMMAND_TIMEOUT_S = 300


@dataclass(frozen=True)
class Registration:
    client: Client
    command: Sequence[str]
    env: Mapping[str, str]

    @classmethod
    def plan(cls, name: str, command: Sequence[str], env: Mapping[str, str]) -> "Registration":
        return (ThroughClaude if name == "claude-code" else cls)(describe(name), command, env)

    @property
    def snippet(self) -> str:
        """It has nothing from the existing entry, which may hold a key."""
        return self.client.with_entry("", self.command, self.env)[0].strip()

    @property
    def instruction(self) -> str:
        return f"merge this into {self.client.file}"

    def carry_out(self) -> tuple[str, Table]:
        """What was done, and the entry as it now stands."""
        file = self.client.file
        before = read_file(file)
        text, entry = self.client.with_entry(before, self.command, self.env)
        if text == before:
            return f"{file} already has this entry; nothing was changed.", entry
        write = self._writer(before, text, entry)
        backup = f"\nThe earlier file is kept as {back_up(file).name}." if file.exists() else ""
        write()
        return f"Wrote the entry {ENTRY} to {file}.{backup}\nRestart {self.client.title} to use it.", entry

    def _writer(self, before: str, text: str, entry: Table) -> Callable[[], None]:
        """Any refusal comes from here, before a backup is made."""
        return lambda: save(self.client.file, text)


class ThroughClaude(Registration):
    """Claude Code rewrites its file while it runs, so only its own command may change it."""

    @property
    def snippet(self) -> str:
        return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["claude", "mcp", *self._add(self.env)])

    @property
    def instruction(self) -> str:
        return f"run this, after `claude mcp remove --scope user {ENTRY}` if the entry exists"

    def _writer(self, before: str, text: str, entry: Table) -> Callable[[], None]:
        env = {name: str(value) for name, value in entry["env"].items()}
        secret = [name for name in env if re.search("(?i)key|token|secret|password", name) and not is_unset(env[name])]
        if secret or passwords_in(env.values()):
            raise WouldLose(
                "its entry holds a key or password, which a command line would show; move it to the config file"
            )
        if entry.keys() - {"type", "command", "args", "env"}:
            raise WouldLose("its entry has settings that `claude mcp add` would drop")
        if not (claude := shutil.which("claude")):
            raise ExpectedError("the claude command is not on the PATH")

        def write() -> None:
            title = "`claude mcp add`"
            if ENTRY in (json_object(before).get("mcpServers") or {}):
                output_of("`claude mcp remove`", [claude, "mcp", "remove", "--scope", "user", ENTRY])
                title = f"the old entry was removed (a backup beside {self.client.file} has it), but {title}"
            output_of(title, [claude, "mcp", *self._add(env)])

        return write

    def _add(self, env: Mapping[str, str]) -> list[str]:
        # --env takes every word up to the next flag, so it cannot come just before the name.
        variables = [word for name, value in env.items() for word in ("--env", f"{name}={value}")]
        return ["add", *variables, "--scope", "user", ENTRY, "--", *self.command]


def output_of(title: str, command: Sequence[str], environ: Mapping[str, str] | None = None) -> str:
    try:
        done = subprocess.run(
            command,
            env=environ,
            input="",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=COMMAND_TIMEOUT_S,
        )
    except subprocess.TimeoutExpired:
        raise ExpectedError(f"{title} did not end within {duration(COMMAND_TIMEOUT_S)}") from None
    except OSError as error:
        raise ExpectedError(f"{title} could not be started: {error.strerror}") from None
    if done.returncode:
        raise ExpectedError(f"{title} failed: {one_line((done.stderr or done.stdout)[-500:])}")
    return done.stdout
