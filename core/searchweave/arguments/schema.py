"""A model's fields as flat tool parameters, in the subset of JSON Schema that every model API accepts."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from searchweave.arguments.repair import repair

Schema = dict[str, Any]

_SCALARS = ("string", "integer", "number", "boolean")
_EXPECTED = {"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false"}


@dataclass(frozen=True)
class Parameter:
    """`path` leads to the field in its model. `separator` splits a list that was sent as text."""

    path: tuple[str, ...]
    schema: Schema
    separator: str = ","
    default: Any = None
    verbatim: bool = False

    @property
    def accepts(self) -> str:
        scalar = self.schema.get("items", self.schema)
        wanted = f"one of {', '.join(scalar['enum'])}" if "enum" in scalar else _EXPECTED[scalar["type"]]
        bounds = [f"{word} {scalar[key]}" for key, word in (("minimum", "from"), ("maximum", "up to")) if key in scalar]
        return " ".join([*(["a list, each item"] if "items" in self.schema else []), wanted, *bounds])

    def repair(self, value: Any) -> Any:
        return repair(value, self.schema, self.separator, self.verbatim)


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
        description = re.sub(
            r"(?<=[\w)'\"`])$", ".", field.get("description", "").strip()
        )  # More sentences may follow.
        if "enum" in field and "enum" not in safe:
            description += f" One of {', '.join(map(str, field['enum']))}."
        if field.get("default") and "default" not in description.lower():
            description += f" Default {json.dumps(field['default'], ensure_ascii=False).strip(chr(34))}."
        safe |= {"description": description.strip()} if description else {}
        yield Parameter((*path, name), safe, field.get("separator", ","), field.get("default"), "verbatim" in field)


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
