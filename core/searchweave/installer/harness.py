"""DeepSeek Harness: a Node plugin behind its web_search and web_fetch, and the rows that load it.

Harness does not start if a row names a missing file, so the plugin is written first and removed last.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from searchweave.config.settings import typed_path
from searchweave.config.sources import read_file
from searchweave.contract.text import one_line
from searchweave.editing.files import CannotEdit, back_up, backup_beside, delete, save, value_at
from searchweave.editing.yaml_list import YamlList
from searchweave.installer.command import LOCATION_VARIABLES

NAME = "searchweave"
PLUGIN = Path(__file__).with_name("searchweave.mjs")
PATCH_FILE = "cordis.patch.yml"

_HEADING = "# Added by `searchweave install dsh`; `searchweave uninstall dsh` removes these rows.\n"
_PROVIDERS_ROW = f"- id: web\n  config: {{searchProvider: {NAME}, fetchProvider: {NAME}}}\n"
# Harness ships with web_fetch off. A row's config replaces the earlier one whole, so its timeout is repeated.
_FETCH_ROW = "- id: tool-web\n  config: {fetch: true, searchTimeoutMs: 60000}\n"


def install(command: Sequence[str], env: Mapping[str, str]) -> str:
    """Returns what to tell the user."""
    path, plugin = _home() / PATCH_FILE, _home() / PLUGIN.name
    old = _read(path)
    others = _without_ours(old)
    if any(entry.get("id") == NAME for row in others.rows for entry in _inserted(row)):
        raise CannotEdit(f"one of its rows already has the id {NAME}")
    own_tools = [row["config"] for row in others.rows if row.get("id") == "tool-web" and "config" in row]
    variables = {name: _quoted(value) for name, value in env.items()} | _variables_in(old)
    new = others.with_rows(_rows(command, variables, with_fetch=not own_tools))
    rows_are_current = _in_effect(old) == _in_effect(new)
    if rows_are_current and plugin.is_file() and plugin.read_bytes() == PLUGIN.read_bytes():
        return f"DeepSeek Harness already uses searchweave, through {path}."
    save(plugin, read_file(PLUGIN))
    if not rows_are_current:
        if path.exists():
            back_up(path)
        save(path, new.text)
    is_fetch_off = own_tools and value_at(own_tools[-1], "fetch") == "false"
    tools = "web_search (your tool-web row keeps web_fetch off)" if is_fetch_off else "web_search and web_fetch"
    return f"Put searchweave behind DeepSeek Harness's {tools}, in {path}. Restart Harness to use it."


def uninstall() -> str:
    """Returns what to tell the user."""
    path, plugin = _home() / PATCH_FILE, _home() / PLUGIN.name
    old = _read(path)
    others = _without_ours(old)
    if others.rows == old.rows and not plugin.exists():
        return f"searchweave is not in {path}."
    done, backup = f"Removed searchweave from {path}, and its plugin {plugin}.", backup_beside(path)
    if own := _variables_in(old).keys() - set(LOCATION_VARIABLES):
        done += f" Its row also had {one_line(', '.join(sorted(own)))}, so the file as it was is in {back_up(path)}."
    if others.text == "[]\n" and not backup.exists():  # There was no such file before.
        delete(path)
    elif others.rows != old.rows:
        save(path, others.text)
        if backup.is_file() and backup.read_bytes() == path.read_bytes():
            delete(backup)
    delete(plugin)
    return done


def snippet(command: Sequence[str], env: Mapping[str, str]) -> str:
    """What `install` would add, for the user to do by hand."""
    steps = f"# First copy {_quoted(PLUGIN)} into {_quoted(_home())}. Then add these rows to {PATCH_FILE} there.\n"
    rows = _rows(command, {name: _quoted(value) for name, value in env.items()}, with_fetch=True)
    return steps + rows.removeprefix(_HEADING).rstrip()


def _home() -> Path:
    named = os.environ.get("DSH_HOME", "")
    return typed_path(named if named.strip() else "~/.dsh").absolute()


def _read(path: Path) -> YamlList:
    return YamlList(read_file(path).replace("\r\n", "\n"))


def _rows(command: Sequence[str], variables: Mapping[str, str], with_fetch: bool) -> str:
    """The values of `variables` are in YAML."""
    lines = [
        "- insert:",
        f"    - id: {NAME}",
        f"      name: {_quoted(_module_name(_home() / PLUGIN.name))}",
        "      config:",
        f"        command: {_quoted(command[0])}",
        f"        args: [{', '.join(map(_quoted, command[1:]))}]",
        "        env:" if variables else "        env: {}",
        *(f"          {name}: {value}" for name, value in variables.items()),
    ]
    return _HEADING + _PROVIDERS_ROW + _FETCH_ROW * with_fetch + "\n".join(lines) + "\n"


def _module_name(plugin: Path) -> str:
    """Node reads it as a URL, in which these characters and a drive letter would mean something else."""
    return plugin.as_uri() if re.search(r"[#?%\\]", str(plugin)) else str(plugin)


def _quoted(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)


def _without_ours(patch: YamlList) -> YamlList:
    """Our rows are known by what they say, since an editor may have dropped the comment above them."""
    ours: list[int] = []
    for number, row in enumerate(patch.rows):
        plugins = [_is_our_plugin(entry) for entry in _inserted(row)]
        if any(plugins) and not all(plugins):
            raise CannotEdit(f"the row that inserts {NAME} inserts other plugins too")
        providers = [value_at(row, "config", key) for key in ("searchProvider", "fetchProvider")]
        is_our_fetch_row = number - 1 in ours and [row] == YamlList(_FETCH_ROW).rows
        if any(plugins) or is_our_fetch_row or (row.get("id") == "web" and NAME in providers):
            ours.append(number)
    return YamlList(re.sub(f" *{re.escape(_HEADING)}", "", patch.without_rows(ours).text))


def _variables_in(patch: YamlList) -> dict[str, str]:
    """The variables in our plugin's row, as they are written there. The user may have changed some."""
    variables = {}
    for row, node in zip(patch.rows, patch.nodes, strict=True):
        if any(map(_is_our_plugin, _inserted(row))):
            env = _child(_child(_child(node, "insert").value[0], "config"), "env")
            for name, value in env.value if isinstance(env, yaml.MappingNode) else ():
                variables[name.value] = patch.text[value.start_mark.index : value.end_mark.index]
    return variables


def _in_effect(patch: YamlList) -> tuple[object, ...]:
    """What the rows come to, wherever ours stand among them."""
    configs = {str(row.get("id")): row["config"] for row in patch.rows if "config" in row}
    return configs, [entry for row in patch.rows for entry in _inserted(row) if _is_our_plugin(entry)]


def _inserted(row: dict[str, Any]) -> list[dict[str, Any]]:
    return [entry for entry in row.get("insert", ()) if isinstance(entry, dict)]


def _is_our_plugin(entry: dict[str, Any]) -> bool:
    return Path(str(entry.get("name"))).name == PLUGIN.name


def _child(node: Any, key: str) -> Any:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)
