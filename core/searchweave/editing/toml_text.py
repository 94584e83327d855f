"""Editing TOML and keeping its comments."""

import re
import tomllib
from collections import Counter
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from searchweave.editing.files import CannotEdit, Edit, Table

_UP_TO_COMMENT = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|[^#"'])*+(?=#)""")


def parse(text: str) -> Table:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise CannotEdit(f"it is not valid TOML: {error}") from None


def edited(text: str, edit: Edit) -> str:
    old, new = parse(text), parse(text)
    edit(new)
    if new == old:
        return text
    text = text.replace("\r\n", "\n")
    # Among dotted keys, tomlkit misplaces a table with a heading. So its work is checked, and then tried inline.
    for inline in (False, True):
        with suppress(TOMLKitError, ValueError):
            document = tomlkit.parse(text)
            _apply(document, old, new, inline=inline)
            result = _with_comments_restored(text, document.as_string())
            if _without_empty_tables(tomllib.loads(result)) == _without_empty_tables(new):
                return result
    raise CannotEdit("its layout would not survive the change")


def _apply(table: Table, old: Table, new: Table, *, inline: bool) -> None:
    for name in old.keys() - new.keys():
        del table[name]
    for name, value in new.items():
        if value == old.get(name):
            continue
        if isinstance(value, dict) and isinstance(old.get(name), dict):
            _apply(table[name], old[name], value, inline=inline)
        elif isinstance(value, dict) and inline:
            (inline_table := tomlkit.inline_table()).update(value)
            table[name] = inline_table
        else:
            table[name] = value


def _with_comments_restored(before: str, after: str) -> str:
    """tomlkit deletes a table with all the comments below it, even those that introduce the next table."""
    old, new = before.split("\n"), after.split("\n")
    lost = Counter(map(_comment, old)) - Counter(map(_comment, new))
    lines = []
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        for comment in map(_comment, [] if change == "equal" else old[old_start:old_end]):
            if comment and lost[comment]:
                lost[comment] -= 1
                lines.append(comment)
        lines += new[new_start:new_end]
    # The blank line above a deleted last table goes too.
    return "\n".join(lines).rstrip("\n") + ("\n\n" if before.endswith("\n\n") else "\n")


def _comment(line: str) -> str:
    code = _UP_TO_COMMENT.match(line)
    return line[code.end() :] if code else ""


def _without_empty_tables(table: Table) -> dict[str, Any]:
    """A table that has no heading of its own disappears with its last key, which loses nothing."""
    return {name: value for name, value in table.items() if value != {}}
