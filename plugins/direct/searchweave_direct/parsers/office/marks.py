"""Marks around raised and lowered text. They are Unicode noncharacters, which anydoc passes on without escaping."""

import re

RAISED = ("\ufdd0", "\ufdd1")
LOWERED = ("\ufdd2", "\ufdd3")
LEVEL = ("", "")
Marks = tuple[str, str]


def marks_to_markdown(text: str) -> str:
    """Write `x^2^` and `H~2~O`, as for HTML."""
    for (start, end), sign in ((RAISED, "^"), (LOWERED, "~")):
        if start in text or end in text:
            # Editors split a run of text anywhere, and often raise the space beside it too.
            text = re.sub(f"{start}( *){end}", r"\1", text.replace(end + start, ""))
            # Text can be raised twice over, by its tag and by its style.
            text = text.replace(start * 2, start).replace(end * 2, end)
            text = text.replace(f"{start} ", f" {start}").replace(f" {end}", f"{end} ")
            text = text.replace(start, sign).replace(end, sign)
    return text


def marks_for(height: float) -> Marks:
    return RAISED if height > 0 else LOWERED if height < 0 else LEVEL
