"""The table of MCP clients: where each keeps its servers, and what our entry looks like there."""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from searchweave.config.settings import typed_path
from searchweave.config.sources import read_file
from searchweave.contract.errors import ConfigError

ENTRY = "searchweave"
START_UP_S = 60


class GlobalSetting(NamedTuple):
    """A setting outside our entry, at the top of a TOML file."""

    name: str
    value: int
    purpose: str


@dataclass(frozen=True)
class Client:
    """A client, as configured for the user or for one project."""

    title: str
    files: Sequence[Path]  # Those that it may read, the one that wins first.
    section: Sequence[str] = ("mcpServers",)
    defaults: Mapping[str, Any] = field(default_factory=dict)  # Fields of the entry, unless the owner has set them.
    env_field: str = "env"
    separate_args: bool = True
    global_setting: GlobalSetting | None = None
    deprecated: "Client | None" = None  # A former place for the entry, which the client still reads.
    through_claude: bool = False

    @property
    def file(self) -> Path:
        likely = [path for path in self.files if path.exists()] or [path for path in self.files if _is_packaged(path)]
        return likely[0] if likely else self.files[-1]


def _claude_code(project: Path | None) -> Client:
    file = project / ".mcp.json" if project else _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"
    return Client("Claude Code", [file], through_claude=not project)


def _claude_desktop(project: Path | None) -> Client:
    packages = sorted((_folder("LOCALAPPDATA", Path.home() / "AppData/Local") / "Packages").glob("Claude_*"))
    folders = [] if project else [*(package / "LocalCache/Roaming" for package in packages), _app_data()]
    return Client("Claude Desktop", [folder / "Claude/claude_desktop_config.json" for folder in folders])


def _cursor(project: Path | None) -> Client:
    return Client("Cursor", [(project or Path.home()) / ".cursor/mcp.json"])


def _codex(project: Path | None) -> Client:
    folder = project / ".codex" if project else _folder("CODEX_HOME", Path.home() / ".codex")
    # Without a limit, Codex cuts the middle out of a reply of over 12,000 bytes for a model that it does not know.
    limits = {tool: {"output_token_limit": 10_000} for tool in ("search", "fetch")}
    # `required = true` would make it wait too, but then Codex does not start at all while the entry is broken.
    purpose = "wait for each MCP server's startup_timeout_sec before the first turn, instead of one second"
    wait = GlobalSetting("mcp_optional_startup_grace_ms", 0, purpose)
    defaults = {"startup_timeout_sec": START_UP_S, "tools": limits}
    return Client("Codex", [folder / "config.toml"], ["mcp_servers"], defaults, global_setting=wait)


def _vscode(project: Path | None) -> Client:
    file = project / ".mcp.json" if project else _folder("COPILOT_HOME", Path.home() / ".copilot") / "mcp-config.json"
    former = project / ".vscode/mcp.json" if project else _app_data() / "Code/User/mcp.json"
    client = Client("VS Code", [file], defaults={"type": "stdio"})
    return replace(client, deprecated=replace(client, files=[former], section=["servers"]))


def _gemini(project: Path | None) -> Client:
    folder = project or _folder("GEMINI_CLI_HOME", Path.home())
    # 600 s is Gemini's default for calls. Unless the entry states it, `gemini mcp list` waits only 5 s.
    return Client("Gemini CLI", [folder / ".gemini/settings.json"], defaults={"timeout": 600_000})


def _opencode(project: Path | None) -> Client:
    folder = project or _xdg_config() / "opencode"
    files = [folder / "opencode.jsonc", folder / "opencode.json"]
    client = Client("opencode", files, ["mcp"], env_field="environment", separate_args=False)
    with suppress(ConfigError):
        # Version 2 has one more level, and its timeout is not a number.
        if re.search(r'(?m)^(?!\s*//).*"servers"\s*:', read_file(client.file)):
            return replace(client, section=["mcp", "servers"], defaults={"type": "local"})
    return replace(client, defaults={"type": "local", "timeout": START_UP_S * 1000})


# Each takes a project's folder, or None for the user's own configuration.
CLIENTS: dict[str, Callable[[Path | None], Client]] = {
    "claude-code": _claude_code,
    "claude-desktop": _claude_desktop,
    "cursor": _cursor,
    "codex": _codex,
    "vscode": _vscode,
    "gemini": _gemini,
    "opencode": _opencode,
}
# DeepSeek Harness takes a plugin instead of an MCP entry.
HARNESS = "dsh"
CLIENT_NAMES = (*CLIENTS, HARNESS)


def _is_packaged(path: Path) -> bool:
    """Windows gives a packaged app a private copy of AppData, which hides the ordinary one."""
    return "LocalCache" in path.parts


def _app_data() -> Path:
    default = Path.home() / "Library/Application Support" if sys.platform == "darwin" else _xdg_config()
    return _folder("APPDATA", default)


def _xdg_config() -> Path:
    return _folder("XDG_CONFIG_HOME", Path.home() / ".config")


def _folder(variable: str, default: Path) -> Path:
    return typed_path(os.environ.get(variable) or str(default)).absolute()
