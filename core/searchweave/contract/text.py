"""Small operations on text: making it safe to print, cutting it, splitting it, and writing quantities."""

import json
import math
import re
from contextlib import suppress
from typing import Any

# Controls other than tab and line ends, and the marks that reorder a line.
_ACTIVE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n|\Z)")
# Tag characters are invisible copies of ASCII. Their one honest use is in the flags of England, Scotland and Wales.
_FLAGS = ("".join(chr(0xE0000 + ord(letter)) for letter in f"{code}\x7f") for code in ("gbeng", "gbsct", "gbwls"))
_TAGS = re.compile(f"(\U0001f3f4(?:{'|'.join(_FLAGS)}))|[\U000e0000-\U000e007f]+")


def well_formed(value: Any) -> Any:
    """Data that JSON in UTF-8 can carry: no lone surrogate, NaN or infinity."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {well_formed(key): well_formed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [well_formed(item) for item in value]
    return value


def inert(text: str) -> str:
    """Text that a terminal shows and does not obey, and that says no more to a model than to a person."""
    if text.isprintable():
        return text
    return _ACTIVE.sub("\ufffd", text if text.isascii() else _TAGS.sub(r"\1", text))


def inert_json(text: str) -> str:
    """JSON that means the same, with the characters that `inert` would change written as escapes."""
    return re.sub(
        f"{_ACTIVE.pattern}|[\U000e0000-\U000e007f]",
        lambda found: json.dumps(found[0])[1:-1].replace("\x7f", "\\u007f"),
        text,
    )


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, ending in an ellipsis if cut, and at a word's end if one is near."""
    if len(text) <= limit:
        return text
    if limit < 2:
        return ""
    space = text.rfind(" ", max(limit - 30, limit // 2), limit)
    return text[: space if space > 0 else limit - 1] + "…"


def one_line(text: str, limit: int = 500) -> str:
    """Inert text on one line, of at most `limit` characters."""
    is_one_line = text.isprintable() and "  " not in text  # As most text is, and splitting it into words is slow.
    return clip(text.strip() if is_one_line else inert(" ".join(text.split())), limit)


def split_list(text: str, separators: str = ",") -> list[Any]:
    """The items of a list that was typed as text: as JSON, or between any of the `separators`."""
    text = text.strip()
    if text.startswith("[") and not re.match(r"\[[\da-fA-F.]*:", text):  # An IPv6 address has brackets too.
        with suppress(ValueError, RecursionError):
            return list(json.loads(text if '"' in text else text.replace("'", '"')))
        text = text[1:-1] if text.endswith("]") else text
    items = (item.strip().strip("\"'") for item in re.split(f"[{separators}]", text))
    return [item for item in items if item]


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{round(seconds, 1):g} s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"


def dollars(usd: float) -> str:
    return "$" + f"{usd:.6f}".rstrip("0").rstrip(".")
