"""From the sloppy values that models and people send to the ones that they meant."""

import ast
import json
import math
import re
from contextlib import suppress
from typing import Any

from searchweave.contract.text import split_list

# What a model sends for an argument that it does not want to set.
_FILLER = ("", "null", "NULL", "Null", "None", "undefined")
_WITH_SCHEME = re.compile(r"""(?i)["'<]?https?://""")
_BARE_HOST = re.compile(
    r"""(?i)["'<]?([\w-]{1,63}\.){1,9}(?!(html?|php|aspx?|pdf|docx?|js)\b)[a-z]{2,}(:\d+)?([/"'>]|$)"""
)


def repair(value: Any, schema: dict[str, Any], separator: str = ",", verbatim: bool = False) -> Any:
    """None stands for filler. What cannot be repaired is left for the model to refuse.

    In `verbatim` text, such as a query, "null" is a word like any other.
    """
    if "items" not in schema:
        return _scalar(value, schema, verbatim)
    if isinstance(value, str):
        value = _lines(value) if verbatim else split_list(value, separator)
    listed = value if isinstance(value, list) else [value] if value or not verbatim else []
    items = (_scalar(item, schema["items"], verbatim) for item in listed)
    return [item for item in items if item is not None] or None


def split_urls(text: str) -> list[str]:
    """A comma or a space may be part of a URL, so it separates only where another URL plainly begins."""
    first, *rest = re.split(r"([\s,]+)", re.sub(r"""(?s)^\[\s*(["'].*)\]$""", r"\1", text).strip())
    urls = [[first]] if first else []
    for gap, piece in zip(rest[::2], rest[1::2], strict=True):
        is_listed = not urls or "\n" in gap or ", " in gap or not _WITH_SCHEME.match(urls[-1][0])
        if not urls or _WITH_SCHEME.match(piece) or (is_listed and _BARE_HOST.match(piece)):
            urls.append([piece])
        elif piece:
            urls[-1] += gap, piece
    return ["".join(parts) for parts in urls]


def unpack_queries(query: Any) -> Any:
    """Clients that hold to the schema's type send a list of queries as JSON text."""
    with suppress(ValueError, RecursionError):
        if isinstance(query, str) and re.match(r'\s*\[\s*"', query):
            listed = json.loads(query)
            return listed if all(isinstance(item, str) for item in listed) else query
    return query


def _lines(text: str) -> list[Any]:
    """A list of queries, in which commas, quotes and brackets mean something."""
    for parse in (json.loads, ast.literal_eval) if text.lstrip().startswith("[") else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return list(parse(text.strip()[:20_000]))
    return [] if text.strip() in _FILLER else text.splitlines()


def _scalar(value: Any, schema: dict[str, Any], verbatim: bool) -> Any:
    kind = schema["type"]
    if isinstance(value, list | dict) and not value:
        return None
    if isinstance(value, list) and all(isinstance(item, str) for item in value) and kind == "string":
        value = ", ".join(value)
    if verbatim and type(value) in (str, int):
        return str(value).strip() or None
    if isinstance(value, str):
        value = value.strip()
        if choice := next((name for name in schema.get("enum", []) if _loosely(name) == _loosely(value)), None):
            return choice
        if value in _FILLER:
            return None
        if kind in ("integer", "number"):
            with suppress(ValueError):
                value = float(value) if re.search(r"[.eE]", value) else int(value)
    if not isinstance(value, int | float) or kind == "boolean":
        return value
    if kind == "string":
        return str(value) if value else None
    if isinstance(value, float) and math.isfinite(value) and kind == "integer":
        value = math.ceil(value)
    return None if not value and (value is False or schema.get("minimum", 0) > 0) else value


def _loosely(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).casefold()
