"""Editing JSON that may have comments and trailing commas. Only the members that change are rewritten.

json5 parses the text, and says where each name and value ends.
"""

import copy
import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import json5

from searchweave.editing.files import CannotEdit, Edit, Table

_STRING, _COMMENT = r'"(?:\\.|[^"\\])*+"', r"//[^\r\n]*|/\*(?s:.*?)\*/"
_GAP = re.compile(rf"(?:\s|{_COMMENT})*+")
# JSON5 also has single quotes and bare names, which clients refuse.
_JSON_TOKENS = re.compile(rf"(?:{_STRING}|{_COMMENT}|[][{{}}:,\s]|-?\d[\d.eE+-]*|true|false|null)*+")


@dataclass(frozen=True)
class _Member:
    """One `"name": value` of an object, in pieces. `before` and `after` are white space and comments."""

    name: str
    before: str
    label: str
    value: str
    after: str = ""


def parse(text: str) -> Table:
    def without_repeats(pairs: Any) -> Table:
        if len(members := dict(pairs)) < len(pairs):
            raise CannotEdit("it gives one name twice in an object")
        return members

    if _past(_GAP, text, 0) == len(text):
        return {}
    try:
        document, error, end = json5.parse(text, object_pairs_hook=without_repeats)
    except RecursionError:
        raise CannotEdit("it is nested too deeply") from None
    if (valid := min(end, _past(_JSON_TOKENS, text, 0))) < len(text) or error:
        line = text.count("\n", 0, valid) + 1
        raise CannotEdit(f"line {line} is not valid JSON")
    if not isinstance(document, dict):
        raise CannotEdit("it does not hold a JSON object")
    return document


def edited(text: str, edit: Edit) -> str:
    old = parse(text)
    new = copy.deepcopy(old)
    edit(new)
    if new == old:
        return text
    text = text.replace("\r\n", "\n")
    if _past(_GAP, text, 0) == len(text):
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    indent = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    start = _past(_GAP, text, 0)
    result = text[:start] + _patched(text[start:], old, new, "", indent[0] if indent else "  ")
    with suppress(CannotEdit):
        if parse(result) == new:
            return result
    raise CannotEdit("its layout would not survive the change")


def _patched(text: str, old: Any, new: Any, margin: str, indent: str) -> str:
    """The text of the value `old`, changed to mean `new`. `margin` is the indentation of the line that it starts on."""
    if new == old:
        return text
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return _dumped(new, margin, indent) + _comments(text, f"\n{margin}", then=f"\n{margin}")
    members, has_trailing_comma, closing, rest = _split(text)
    inner = margin + indent
    kept, left_over = [], ""
    for member in members:
        before, left_over = _joined(left_over, member.before), ""
        if member.name in new:
            value = _patched(member.value, old[member.name], new[member.name], inner, indent)
            kept.append(replace(member, before=before, value=value))
        else:
            left_over = before.rstrip() + _comments(member.label + member.value + member.after, f"\n{inner}")
    closing = _joined(left_over, closing)
    for name in (name for name in new if name not in old):
        if members and "\n" not in text.removesuffix(rest):  # An object on one line stays on one line.
            kept.append(_Member(name, " ", f"{json.dumps(name)}: ", _dumped(new[name], "", None)))
        else:
            before = f"{closing.rstrip()}\n{inner}"
            kept.append(_Member(name, before, f"{json.dumps(name)}: ", _dumped(new[name], inner, indent)))
            closing = f"\n{margin}"
    body = ",".join(each.before + each.label + each.value + each.after for each in kept)
    body += ("," if kept and has_trailing_comma else "") + closing
    return f"{{{body if body.strip() else ''}}}{rest}"


def _split(text: str) -> tuple[list[_Member], bool, str, str]:
    """An object's members, whether a comma follows the last, the gap before its closing brace, and what follows it."""
    members, position, has_comma = [], 1, False
    while text[start := _past(_GAP, text, position)] != "}":
        name, _, name_end = json5.parse(text, start=start, consume_trailing=False)
        value_start = _past(_GAP, text, _past(_GAP, text, name_end) + len(":"))
        end = json5.parse(text, start=value_start, consume_trailing=False)[2]
        has_comma = text[comma := _past(_GAP, text, end)] == ","
        pieces = text[position:start], text[start:value_start], text[value_start:end]
        members.append(_Member(str(name), *pieces, text[end:comma] if has_comma else ""))
        position = comma + 1 if has_comma else end
    return members, has_comma, text[position:start], text[start + 1 :]


def _past(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _joined(comments: str, gap: str) -> str:
    """A line break keeps a // comment from swallowing what follows."""
    return f"{comments}\n{gap}" if comments and not gap.startswith("\n") else comments + gap


def _comments(text: str, line_start: str, then: str = "") -> str:
    """The comments in text that is being dropped, each on a line of its own."""
    comments = [line_start + comment for comment in re.findall(f"{_STRING}|({_COMMENT})", text) if comment]
    return "".join(comments) + then if comments else ""


def _dumped(value: Any, margin: str, indent: str | None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", f"\n{margin}")
