"""The two changes that the core makes to a response: masking its provider's key, and removing invisible text."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from searchweave.calls.call import Response
from searchweave.config.redaction import MASK, spellings
from searchweave.contract.models import FetchResponse
from searchweave.contract.text import well_formed

# Tag characters, variation selectors and zero-width marks. A run of them can spell out text that no person sees.
_INVISIBLE = "[\u180e\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]"
# The honest uses: one alone, a few joiners as in Persian, the middle of an emoji, and the tags of three British flags.
_FLAG_TAGS = ("".join(chr(0xE0000 + ord(letter)) for letter in f"gb{land}\x7f") for land in ("eng", "sct", "wls"))
_HONEST = re.compile("|".join(["[^\U000e0000-\U000e007f]", "\ufe0f?[\u200c-\u200f]{1,3}", *_FLAG_TAGS]))
# A regular expression holds the interpreter's lock, so a long text is searched in steps.
_STEP_CHARS = 2**18
_ASCII = bytes(range(128))


def cleaned(response: Response, keys: Sequence[str]) -> tuple[Response, str]:
    """The response as it may be shown and kept, and its JSON. `keys` are those that its provider was sent."""
    try:
        as_json = response.model_dump_json(warnings="error")
    except ValueError:  # Most likely half of a surrogate pair, from a text that was cut in UTF-16.
        response = response.model_validate(well_formed(response.model_dump(warnings=False)))
        as_json = response.model_dump_json()
    echoed: list[str] = [each for each in spellings(filter(_looks_secret, keys)) if each in as_json]
    has_hidden_text = not as_json.isascii() and _has_hidden_text(as_json)
    if not (echoed or has_hidden_text):
        return response, as_json
    pattern = re.compile("|".join([*map(re.escape, echoed), f"(?P<invisible>{_INVISIBLE}+)"]))
    fields = response.model_dump()
    if isinstance(response, FetchResponse):
        _move_offsets(fields, response.content, pattern)
        if response.full:
            _move_offsets(fields["full"], response.full.text, pattern)
        if has_hidden_text:
            fields["notes"].append("runs of invisible characters were removed from the text")
    response = response.model_validate(_rewritten(fields, pattern))
    return response, response.model_dump_json()


def _looks_secret(key: str) -> bool:
    """A gateway's dummy key, such as `anything`, is no secret, and masking it would rewrite pages."""
    return len(key) >= (16 if key.isalpha() else 8)


def _has_hidden_text(text: str) -> bool:
    runs = re.compile(f"{_INVISIBLE}{_INVISIBLE}*")  # With a plain set first, the search is several times quicker.
    if len(text) < _STEP_CHARS and not runs.search(text.encode().translate(None, _ASCII).decode()):
        return False  # Most answers have only a few characters outside ASCII, and this looks at no others.
    steps = (runs.findall(text, start, start + _STEP_CHARS + 8) for start in range(0, len(text), _STEP_CHARS))
    return any(not _HONEST.fullmatch(run) for found in steps for run in set(found))


def _replacement(found: re.Match[str]) -> str:
    if not found["invisible"]:
        return MASK
    return found[0] if _HONEST.fullmatch(found[0]) else ""


def _rewritten(value: Any, pattern: re.Pattern[str]) -> Any:
    if isinstance(value, dict):
        return {_rewritten(key, pattern): _rewritten(item, pattern) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rewritten(item, pattern) for item in value]
    return pattern.sub(_replacement, value) if isinstance(value, str) else value


def _move_offsets(structure: dict[str, Any], text: str, pattern: re.Pattern[str]) -> None:
    """Point each offset into `text` at the same place in the rewritten text."""
    changes = list(pattern.finditer(text))
    ends = [found.end() for found in changes]
    shifts = [0, *accumulate(len(_replacement(found)) - len(found[0]) for found in changes)]

    def moved(offset: int) -> int:
        return offset + shifts[bisect_right(ends, offset)]

    if structure["anchors"]:
        structure["anchors"] = {name: moved(offset) for name, offset in structure["anchors"].items()}
    if structure["headings"]:
        structure["headings"] = [(moved(offset), *rest) for offset, *rest in structure["headings"]]
    if structure.get("outside"):
        structure["outside"] = [(moved(start), moved(end)) for start, end in structure["outside"]]
