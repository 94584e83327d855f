"""The keys of a JSON or YAML text, and where each stands."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from heapq import nsmallest
from itertools import islice
from typing import Literal, NamedTuple

from searchweave.pages.markdown import start_of_line

Syntax = Literal["json", "yaml"]
Path = tuple[str, ...]

# Beyond these, the deepest keys are no places, though a pointer still opens them.
MOST_KEYS = 100_000
DEEPEST = 100
SAMPLE_CHARS, SAMPLE_KEYS = 2**15, 5

_JSON_START = re.compile(r'\s*(?:\[\s*){0,9}\{\s*"|\s*\[\s*["\[]')
_YAML_START = re.compile(r"""(?:[ \t]*+(?:#.*+|---|%YAML.*+)?\r?\n){0,200}+(?:- )?["']?[\w$.-]+["']?:\s""")
_JSON_PUNCTUATION = re.compile(r"[\s,:]*")


class _Event(NamedTuple):
    kind: Literal["mapping", "list", "scalar", "end"]
    offset: int
    value: str = ""


class Key(NamedTuple):
    offset: int
    path: Path


def syntax_of(text: str, suffix: str, is_plain: bool) -> Syntax | None:
    """Much prose begins as YAML does, so with no suffix to say so it must be plain text with nested keys."""
    sample = text[:SAMPLE_CHARS]
    if _JSON_START.match(sample) and any(_keys(sample, "json")) and not re.match(r"\s*\[.*\]\(", sample[:500]):
        return "json"
    if suffix in (".yaml", ".yml"):
        return "yaml" if any(_keys(sample, "yaml")) else None
    if is_plain and _YAML_START.match(sample) and suffix not in (".md", ".rst"):
        first = list(islice(_keys(sample, "yaml"), 200))
        return "yaml" if len(first) >= SAMPLE_KEYS and any(len(key.path) > 1 for key in first) else None
    return None


def upper_keys(text: str, syntax: Syntax) -> list[Key]:
    """In the text's order. A plain value in a list is left out, since its list names it well enough."""
    return sorted(nsmallest(MOST_KEYS, _keys(text, syntax), key=lambda key: len(key.path)), key=lambda key: key.offset)


def pointer(path: Path) -> str:
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)


def offset_of(wanted: str, text: str, syntax: Syntax) -> int | None:
    """Where a JSON pointer leads."""
    path = tuple(key.replace("~1", "/").replace("~0", "~") for key in wanted.split("/")[1:])
    found = (key.offset for key in _keys(text, syntax, with_plain_items=True) if key.path == path)
    return next(found, 0 if wanted == "/" else None)


def _keys(text: str, syntax: Syntax, with_plain_items: bool = False) -> Iterator[Key]:
    """Each key of a mapping and each item of a list, as far as the text is well formed."""
    path: list[str] = []  # The key or index that is being read in each open mapping or list.
    opened: list[str] = []
    seen: list[int] = []  # How many nodes each has had. In a mapping, every other one is a key.
    for kind, offset, value in _json_events(text) if syntax == "json" else _yaml_events(text):
        if kind == "end":
            del path[-1:], opened[-1:], seen[-1:]
            continue
        if opened:
            is_item = opened[-1] == "list"
            if is_item or seen[-1] % 2 == 0:
                path[-1] = str(seen[-1]) if is_item else value
                if not is_item or kind != "scalar" or with_plain_items:
                    yield Key(_with_indent(text, offset), tuple(path))
            seen[-1] += 1
        if kind != "scalar":
            if len(opened) == DEEPEST:
                return
            path.append("")
            opened.append(kind)
            seen.append(0)


def _with_indent(text: str, offset: int) -> int:
    """Without its indent, a key would seem to hold the keys beside it."""
    start = start_of_line(text, offset, within=4 * DEEPEST)
    return offset if start is None or text[start:offset].strip(" \t-") else start


def _json_events(text: str) -> Iterator[_Event]:
    decode, at = json.JSONDecoder(strict=False, parse_int=str, parse_float=str).raw_decode, 0
    with suppress(ValueError):
        while (gap := _JSON_PUNCTUATION.match(text, at)) and (start := gap.end()) < len(text):
            if (mark := text[start]) in "{[]}":
                at = start + 1
                yield _Event("mapping" if mark == "{" else "list" if mark == "[" else "end", start)
            else:
                value, at = decode(text, start)
                yield _Event("scalar", start, str(value))


def _yaml_events(text: str) -> Iterator[_Event]:
    import yaml

    with suppress(yaml.YAMLError):
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            offset = event.start_mark.index if event.start_mark else 0
            if isinstance(event, yaml.CollectionStartEvent):
                yield _Event("mapping" if isinstance(event, yaml.MappingStartEvent) else "list", offset)
            elif isinstance(event, yaml.CollectionEndEvent):
                yield _Event("end", offset)
            elif isinstance(event, yaml.NodeEvent):
                yield _Event("scalar", offset, getattr(event, "value", ""))
