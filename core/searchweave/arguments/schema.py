"""A model's fields as flat tool parameters, in the subset of JSON Schema that every model API accepts."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

Schema = dict[str, Any]

_FILLER = ("", "null", "NULL", "Null", "None", "undefined")
_SCALARS = ("string", "integer", "number", "boolean")
_EXPECTED = {"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false"}


@dataclass(frozen=True)
class Parameter:
    """`path` leads to the field in its model. `separator` splits a list that was sent as text."""

    path: tuple[str, ...]
    schema: Schema
    separator: str = ","
    default: Any = None

    @property
    def accepts(self) -> str:
        scalar = self.schema.get("items", self.schema)
        wanted = f"one of {', '.join(scalar['enum'])}" if "enum" in scalar else _EXPECTED[scalar["type"]]
        bounds = [f"{word} {scalar[key]}" for key, word in (("minimum", "from"), ("maximum", "up to")) if key in scalar]
        return " ".join([*(["a list, each item"] if "items" in self.schema else []), wanted, *bounds])

    def repair(self, value: Any) -> Any:
        """The value that the caller meant, or None for filler. What cannot be repaired is left to the model."""
        if "items" not in self.schema:
            return _scalar(value, self.schema)
        if isinstance(value, str) and value.lstrip().startswith("["):
            with suppress(ValueError, RecursionError):
                value = json.loads(value if '"' in value else value.replace("'", '"'))
        if isinstance(value, str):
            listed = re.sub(r"^\[(.*)\]$", r"\1", value.strip(), flags=re.DOTALL)
            value = [item.strip().strip("\"'") for item in listed.split(self.separator)]
        items = (_scalar(item, self.schema["items"]) for item in (value if isinstance(value, list) else [value]))
        return [item for item in items if item is not None] or None


def parameters_of(schema: Schema) -> Iterator[Parameter]:
    return _flatten(_resolved(schema, schema.get("$defs", {})), schema.get("$defs", {}), ())


def _flatten(schema: Schema, definitions: Mapping[str, Schema], path: tuple[str, ...]) -> Iterator[Parameter]:
    for name, declared in schema.get("properties", {}).items():
        field = _resolved(declared, definitions)
        if "properties" in field:
            if len(path) < 2:  # A model may contain itself.
                yield from _flatten(field, definitions, (*path, name))
            continue
        if field.get("type") == "array":
            safe = {"type": "array", "items": _safe(_resolved(field.get("items", {}), definitions))}
        else:
            safe = _safe(field)
        description = field.get("description", "")
        if "enum" in field and "enum" not in safe:
            description += f" One of {', '.join(map(str, field['enum']))}."
        if field.get("default") and "default" not in description.lower():
            description += f" Default {json.dumps(field['default'], ensure_ascii=False).strip(chr(34))}."
        safe |= {"description": description.strip()} if description else {}
        yield Parameter((*path, name), safe, field.get("separator", ","), field.get("default"))


def _resolved(schema: Schema, definitions: Mapping[str, Schema]) -> Schema:
    """Without references, and with a union narrowed to its first member."""
    own = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf", "oneOf")}
    if "$ref" in schema:
        return definitions[schema["$ref"].rpartition("/")[2]] | own
    members = [member for member in schema.get("anyOf") or schema.get("oneOf") or [] if member.get("type") != "null"]
    return _resolved(members[0], definitions) | own if members else own


def _safe(field: Schema) -> Schema:
    kind = field["type"] if field.get("type") in _SCALARS else "string"
    safe = {"type": kind} | {key: field[key] for key in ("minimum", "maximum") if key in field}
    step = int(kind == "integer")
    if "exclusiveMinimum" in field:
        safe["minimum"] = field["exclusiveMinimum"] + step
    if "exclusiveMaximum" in field:
        safe["maximum"] = field["exclusiveMaximum"] - step
    choices = [field["const"]] if "const" in field else field.get("enum", [])
    if kind == "string" and (names := [choice for choice in choices if isinstance(choice, str)]):
        safe["enum"] = names
    return safe


def _scalar(value: Any, schema: Schema) -> Any:
    kind = schema["type"]
    if isinstance(value, list | dict) and not value:
        return None
    if isinstance(value, list) and all(isinstance(item, str) for item in value) and kind == "string":
        value = ", ".join(value)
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
