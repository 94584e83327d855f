"""Changing a file that its owner also edits, and leaving the rest of it as it was."""

import json
import os
import re
import tempfile
import tomllib
from collections.abc import Callable, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from searchweave.contract.errors import ConfigError

Table = MutableMapping[str, Any]
Edit = Callable[[Table], None]

PRIVATE = 0o600


class WouldLose(Exception):
    """A file cannot be rewritten without loss. The message says why, and quotes no value."""


def edited_toml(text: str, edit: Edit) -> str:
    try:
        wanted = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise WouldLose(f"it is not valid TOML: {error}") from None
    edit(wanted)
    if wanted == tomllib.loads(text):
        return text
    # tomlkit keeps comments, but can misplace what is added to dotted keys, so its work is checked.
    try:
        document = tomlkit.parse(text.replace("\r\n", "\n"))
        edit(document)
        if _filled(tomllib.loads(edited := document.as_string())) == _filled(wanted):
            return edited
    except (TOMLKitError, ValueError):
        pass
    raise WouldLose("its layout would not survive the change")


def edited_json(text: str, edit: Edit) -> str:
    document = json_object(text)
    edit(document)
    if document == json_object(text):
        return text
    indent = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return json.dumps(document, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"


def json_object(text: str) -> Table:
    def without_repeats(pairs: list[tuple[str, Any]]) -> Table:
        if len(members := dict(pairs)) < len(pairs):
            raise WouldLose("it gives one name twice in an object")
        return members

    try:
        document = json.loads(text if text.strip() else "{}", object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise WouldLose(f"line {error.lineno} has a comment, a trailing comma or a syntax error") from None
    if not isinstance(document, dict):
        raise WouldLose("it does not hold a JSON object")
    return document


def table_at(table: Table, *names: str) -> Table:
    """The table that these names lead to, which is made if it is missing."""
    for name in names:
        if table.get(name) is None:
            table[name] = {}
        table = table[name]
        if not isinstance(table, MutableMapping):
            raise WouldLose(f"its {name} is not a table of names and values")
    return table


def save(path: Path, text: str, mode: int | None = None) -> None:
    """In the file's own encoding and line ends and, unless `mode` is given, with its permissions."""
    try:
        old = path.read_bytes() if path.exists() else b""
        encoding = json.detect_encoding(old)
        if "\r\n" in old.decode(encoding):
            text = re.sub(r"\r?\n", "\r\n", text)
        mode = mode or (path.stat().st_mode if path.exists() else PRIVATE)
        # A lone surrogate can only have come from a JSON escape, and goes back as one.
        _replace(path.resolve(), text.encode(encoding, "backslashreplace"), mode)
    except OSError as error:
        raise ConfigError(f"{path} cannot be written: {error.strerror}") from None


def back_up(path: Path) -> Path:
    backup = path.with_name(f"{path.name}.searchweave.bak")
    try:
        _replace(backup, path.read_bytes(), PRIVATE)
    except OSError as error:
        raise ConfigError(f"{backup} cannot be written: {error.strerror}") from None
    return backup


def _replace(path: Path, data: bytes, mode: int) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _filled(table: dict[str, Any]) -> dict[str, Any]:
    """A table of dotted keys goes with its last key, which loses nothing."""
    return {name: value for name, value in table.items() if value != {}}
