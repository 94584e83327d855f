"""Changing a file that its owner also edits, and leaving the rest of it as it was."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from searchweave.contract.errors import ConfigError, ExpectedError

Table = MutableMapping[str, Any]
Edit = Callable[[Table], object]

PRIVATE = 0o600
LOCK_WAIT_S = 30


class CannotEdit(ExpectedError):
    """A file has to be left alone. The message follows "because", and quotes no value."""


def table_at(table: Table, *names: str) -> Table:
    """The table that these names lead to, which is made if it is missing."""
    for name in names:
        if table.get(name) is None:
            table[name] = {}
        table = table[name]
        if not isinstance(table, MutableMapping):
            raise CannotEdit(f"its {name} is not a table of names and values")
    return table


def value_at(table: Any, *names: str) -> Any:
    """The value that these names lead to, or None."""
    for name in names:
        table = table.get(name) if isinstance(table, Mapping) else None
    return table


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps our other processes from changing the file. A second file is the lock, since saving replaces this one."""
    from filelock import FileLock, Timeout

    target = path.resolve()
    with ExitStack() as held:
        try:
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            held.enter_context(FileLock(target.with_name(f".{target.name}.lock"), LOCK_WAIT_S))
        except Timeout:
            raise ConfigError(f"{path} is being changed by another command; try again") from None
        except OSError as error:
            raise ConfigError(f"{path} cannot be written: {error.strerror}") from None
        yield


def save(path: Path, text: str, mode: int | None = None) -> None:
    """Keeps the file's encoding and line ends and, unless `mode` is given, its permissions."""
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


def backup_beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.searchweave.bak")


def back_up(path: Path, backup: Path | None = None) -> Path:
    backup = backup or backup_beside(path)
    try:
        _replace(backup, path.read_bytes(), PRIVATE)
    except OSError as error:
        raise ConfigError(f"{backup} cannot be written: {error.strerror}") from None
    return backup


def delete(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise ConfigError(f"{path} cannot be deleted: {error.strerror}") from None


def _replace(path: Path, data: bytes, mode: int) -> None:
    """Writes the file in one step, so that a client never reads half of a file."""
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
