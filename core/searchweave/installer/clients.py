"""Where each MCP client keeps its servers, and what an entry looks like there."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from searchweave.config.settings import typed_path
from searchweave.config.sources import read_file
from searchweave.contract.errors import ConfigError
from searchweave.installer.files import Table, WouldLose, edited_json, edited_toml, table_at

ENTRY = "searchweave"
START_UP_S = 60


class Client(NamedTuple):
    """`files` are those that it may read, the one that wins first. `defaults` give way to the owner's values."""

    title: str
    files: Sequence[Path]
    section: Sequence[str] = ("mcpServers",)
    defaults: Mapping[str, Any] = {}
    env_field: str = "env"
    separate_args: bool = True

    @property
    def file(self) -> Path:
        likely = [path for path in self.files if path.exists()] or [path for path in self.files if _is_packaged(path)]
        return likely[0] if likely else self.files[-1]

    def with_entry(self, text: str, command: Sequence[str], env: Mapping[str, str]) -> tuple[str, Table]:
        """The file's text once it has the entry, and that entry."""
        entries = []

        def edit(document: Table) -> None:
            entry = table_at(document, *self.section, ENTRY)
            if entry.keys() & {"url", "httpUrl"}:
                raise WouldLose(f"its {ENTRY} entry is for a remote server")
            program, *arguments = command
            launch = {"command": program, "args": arguments} if self.separate_args else {"command": list(command)}
            entry.update({name: value for name, value in launch.items() if entry.get(name) != value})
            _fill(entry, self.defaults)
            _fill(table_at(entry, self.env_field), env)
            entries.append(entry)

        return (edited_toml if self.file.suffix == ".toml" else edited_json)(text, edit), entries[0]


def describe(name: str) -> Client:
    home = Path.home()
    xdg = _folder("XDG_CONFIG_HOME", home / ".config")
    app_data = _folder("APPDATA", home / "Library/Application Support" if sys.platform == "darwin" else xdg)
    match name:
        case "claude-code":
            file = _folder("CLAUDE_CONFIG_DIR", home) / ".claude.json"
            return Client("Claude Code", [file])
        case "claude-desktop":
            packages = sorted((_folder("LOCALAPPDATA", home / "AppData/Local") / "Packages").glob("Claude_*"))
            folders = [*(package / "LocalCache/Roaming" for package in packages), app_data]
            return Client("Claude Desktop", [folder / "Claude/claude_desktop_config.json" for folder in folders])
        case "cursor":
            return Client("Cursor", [home / ".cursor/mcp.json"])
        case "codex":
            file = _folder("CODEX_HOME", home / ".codex") / "config.toml"
            return Client("Codex", [file], ["mcp_servers"], {"startup_timeout_sec": START_UP_S})
        case "vscode":
            return Client("VS Code", [app_data / "Code/User/mcp.json"], ["servers"], {"type": "stdio"})
        case "gemini":
            return Client("Gemini CLI", [_folder("GEMINI_CLI_HOME", home) / ".gemini/settings.json"])
        case _:
            files = [xdg / "opencode/opencode.jsonc", xdg / "opencode/opencode.json"]
            opencode = Client("opencode", files, ["mcp"], env_field="environment", separate_args=False)
            with suppress(ConfigError):
                if re.search(r'"servers"\s*:', read_file(opencode.file)):  # Version 2, whose timeout is no number.
                    return opencode._replace(section=["mcp", "servers"], defaults={"type": "local"})
            return opencode._replace(defaults={"type": "local", "timeout": START_UP_S * 1000})


def _fill(table: Table, defaults: Mapping[str, Any]) -> None:
    table.update({name: value for name, value in defaults.items() if name not in table})


def _is_packaged(path: Path) -> bool:
    """Windows gives a packaged app a private copy of AppData, which hides the ordinary one."""
    return "LocalCache" in path.parts


def _folder(variable: str, default: Path) -> Path:
    return typed_path(os.environ.get(variable) or str(default)).absolute()
