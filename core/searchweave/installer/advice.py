"""What still stands between an entry and a working server."""

import json
import os
from collections.abc import Mapping, Sequence

from searchweave.config.settings import Settings
from searchweave.config.sources import Config
from searchweave.config_editor.catalog import Catalog
from searchweave.contract.errors import ConfigError, ExpectedError
from searchweave.installer.command import output_of

# Variables of the system, and the setting that does the same from the config file.
_SYSTEM_VARIABLES = {
    "HTTPS_PROXY": "proxy", "HTTP_PROXY": "proxy", "ALL_PROXY": "proxy", "NO_PROXY": "no_proxy",
    "SSL_CERT_FILE": "ca_bundle",
}  # fmt: skip


def advice(env: Mapping[str, str], command: Sequence[str] = ()) -> list[str]:
    """Notes for an entry that gives the server `env`. With a command, the server is tried too."""
    try:
        shell, server = Config.load(os.environ), Config.load(env)
        missing = _only_in_shell(shell, server)
    except ConfigError as error:
        return [f"the server will not start: {error}"]
    notes = [f"{name} is set only in this shell, which a client may not see; {how}" for name, how in missing.items()]
    if shell.path.resolve() != server.path.resolve():
        notes.append(f"the entry keeps its own config file, {server.path}, while this shell uses {shell.path}")
    if command:
        # uvx may need the system's variables to download.
        withheld = [name for name in missing if name.upper() not in _SYSTEM_VARIABLES]
        notes += _trial(
            command, {name: value for name, value in os.environ.items() if name not in withheld} | dict(env)
        )
    return notes


def _only_in_shell(shell: Config, server: Config) -> dict[str, str]:
    """Each variable whose value the server would not get, and how to store that value."""
    remedies = {}
    for setting in Catalog.load(shell).settings:
        if (found := setting.in_environment(shell)) and not setting.find(server):
            remedies[found.origin] = f"store it with `{setting.command}`"
    for name, value in shell.environ.items():
        field = _SYSTEM_VARIABLES.get(name.upper())
        if field and value and name not in server.environ and not server.find(Settings, field):
            remedies[name] = f"store it with `searchweave config set {field} VALUE`"
    return remedies


def _trial(command: Sequence[str], environ: Mapping[str, str]) -> list[str]:
    """The notes of the entry's own status report. This also fills uvx's cache, which a client would not wait for."""
    try:
        status = json.loads(output_of("a trial run", [*command, "status", "--json"], environ))
        no_key = "a trial run found no provider to search with; store a key with `searchweave keys set PROVIDER`"
        has_key = status["search_providers"] or any(each["state"] == "paused" for each in status["providers"])
        return [*status["notes"], *([] if has_key else [no_key])]
    except ExpectedError as error:
        return [f"the server may not start, as {error}"]
    except (ValueError, KeyError):
        return ["the server may not start, as a trial run gave no status report"]
