"""The `install` command."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Annotated, Any

import typer
from pydantic import BaseModel

from searchweave.cli.commands.keys import KEY, settings_models
from searchweave.cli.console import Console
from searchweave.config.settings import Settings
from searchweave.config.sources import Config, is_unset
from searchweave.contract.errors import ConfigError, ExpectedError

# Variables of the system, and the setting that does the same from the config file.
_SYSTEM_VARIABLES = {
    "HTTPS_PROXY": "proxy", "HTTP_PROXY": "proxy", "ALL_PROXY": "proxy", "NO_PROXY": "no_proxy",
    "SSL_CERT_FILE": "ca_bundle",
}  # fmt: skip


class ClientName(StrEnum):
    claude_code = "claude-code"
    claude_desktop = "claude-desktop"
    cursor = "cursor"
    codex = "codex"
    vscode = "vscode"
    gemini = "gemini"
    opencode = "opencode"


def install(
    context: typer.Context,
    client: Annotated[
        ClientName, typer.Argument(metavar="CLIENT", case_sensitive=False, help=f"One of {', '.join(ClientName)}.")
    ],
    spec: Annotated[
        str | None,
        typer.Option("--from", metavar="SPEC", help='Launch through uvx, from "searchweave[all] @ git+URL" or a path.'),
    ] = None,
    only_print: Annotated[bool, typer.Option("--print", help="Show the entry, and change nothing.")] = False,
) -> None:
    """Add this server to an MCP client."""
    from searchweave.installer.command import installed_program, locations, through_uvx
    from searchweave.installer.entry import Registration
    from searchweave.installer.files import WouldLose

    console: Console = context.obj
    command = installed_program() if spec is None else through_uvx(spec)
    env = locations(with_uvx=spec is not None)
    plan = Registration.plan(client, command, env)
    file, failure = plan.client.file, ""
    if not only_print:
        try:
            done, entry = plan.carry_out()
        except WouldLose as why:
            failure = f"error: {file} was left as it is, because {why}.\n"
        except ExpectedError as error:
            failure = f"error: {error}.\n"
    if only_print or failure:
        console.complain(f"{failure}To add the entry yourself, {plan.instruction}:")
        console.say(plan.snippet)
        notes = _advice(console, env, None)
    else:
        console.say(done)
        notes = _advice(console, _passed_on(entry, plan.client.env_field), command)
    others = [other for other in plan.client.files if other != file and other.exists()]
    notes += [f"{other} exists too; if {plan.client.title} reads that one, add the entry there" for other in others]
    for note in notes:
        console.complain(f"note: {note}")
    if failure:
        raise typer.Exit(1)


def _passed_on(entry: Mapping[str, Any], env_field: str) -> dict[str, str]:
    """The variables that an entry gives the server. Those that its client fills in are taken from this shell."""
    given = dict.fromkeys(map(str, entry.get("env_vars") or []), "") | entry[env_field]
    return {name: os.environ.get(name, "") if is_unset(value) else str(value) for name, value in given.items()}


def _advice(console: Console, passed_on: Mapping[str, str], command: Sequence[str] | None) -> list[str]:
    """What still stands between the entry and a working server. With a command, that is tried too."""
    try:
        here, there = Config.load(os.environ), Config.load(passed_on)
        stranded = _stranded(here, there)
    except ConfigError as error:
        return [f"the server will not start: {error}"]
    notes = [f"{name} is set only in this shell, which a client may not see; {how}" for name, how in stranded.items()]
    if here.path.resolve() != there.path.resolve():
        notes.append(f"the entry keeps its own config file, {there.path}, while this shell uses {here.path}")
    if command:
        # uvx may need the system's variables to download.
        kept = {name: value for name, value in os.environ.items() if name not in stranded or _of_the_system(name)}
        with console.spinner("Trying the entry"):
            notes += _trial(command, {**kept, **passed_on})
    return notes


def _stranded(here: Config, there: Config) -> dict[str, str]:
    """Each variable whose value the server would not get, and how to give it."""
    shell, stranded = replace(here, file={}), {}
    models: list[tuple[str | None, type[BaseModel]]] = [(None, Settings), *settings_models(here).items()]
    for provider, model in models:
        for field in dict.fromkeys([*model.model_fields, *([KEY] if provider else [])]):
            found, arrives = shell.find(model, field, provider), there.find(model, field, provider)
            if found and not arrives:
                where = f"{field} under [{provider}]" if provider else field
                store = f"store it with `searchweave keys set {provider}`"
                stranded[found.origin] = store if field == KEY else f"set {where} in {there.path}"
    for name, value in here.environ.items():
        setting = _of_the_system(name)
        if setting and value and name not in there.environ and not there.find(Settings, setting):
            stranded[name] = f"set {setting} in {there.path}"
    return stranded


def _of_the_system(name: str) -> str | None:
    return _SYSTEM_VARIABLES.get(name.upper())


def _trial(command: Sequence[str], environ: Mapping[str, str]) -> list[str]:
    """The notes of the entry's own status report. This also fills uvx's cache, which a client would not wait for."""
    from searchweave.installer.entry import output_of

    try:
        return list(json.loads(output_of("a trial run", [*command, "status", "--json"], environ))["notes"])
    except ExpectedError as error:
        return [f"the server may not start, as {error}"]
    except (ValueError, KeyError):
        return ["the server may not start, as a trial run gave no status report"]
