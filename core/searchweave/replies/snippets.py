"""A provider's excerpt as one line of prose."""

import re

from searchweave.replies.parts import SNIPPET_CHARS, label

# Markdown that means nothing on one line. Each pattern starts with a literal, which makes the scan far quicker.
_HEADING = re.compile(r"#(?:(?<![^\n]#)|(?<=[.…] #)|(?<= #)#)#{0,5} ")
_TABLE_RULE = re.compile(r"\|(?: ?:?-{2,}:? ?\|)+")
_LINK = re.compile(r'!?\[([^\[\]\n]*)\]\((?:https?:|/|#)[^()\s]*(?: "[^"]*")?\)')
_GAPS = re.compile(r"…(?: …)+")


def as_prose(excerpt: str, title: str) -> str:
    text = excerpt[: 10 * SNIPPET_CHARS].strip()
    if "#" in text or "|" in text:
        text = _TABLE_RULE.sub("", _HEADING.sub("", text)).lstrip()
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    if title and text.startswith(f"{title}\n"):  # It is already on the line above.
        text = text.removeprefix(title).lstrip(" \n.…") or text
    if "..." in text:
        text = _GAPS.sub("…", " ".join("…" if word in ("...", "[...]") else word for word in text.split()))
    return label(text, SNIPPET_CHARS)


def says_more(snippet: str, said: str) -> bool:
    """Whether any part of a snippet has not been said already."""
    said = said.lower()
    return any(part.strip() not in said for part in snippet.lower().split("…"))
