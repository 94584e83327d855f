"""Taking markup out of a provider's excerpt, and leaving code as it is."""

import re
from collections.abc import Callable
from html import unescape

_CODE = re.compile(r"(```.*?(?:```|$)|`[^`\n]+`)", re.DOTALL)
_GAPS = re.compile(r"(?:(?<!\S)(?:\.\.\.|\[\.\.\.\]|…)(?:\s+|$))+")
_TARGET = r'\((?:https?:|/|#)(?:[^()\s]|\([^()\s]*\))*+(?: "[^"]*")?\)'
_CITATION = r"\\?\[+(?:[1-9]\d{0,2}|note \d+|citation needed)\\?\]+"
# After a word, a lone number in brackets may be a value, as in "returns [1]".
_AFTER_PROSE = r'(?:(?<=[.,;”"])|(?<=[a-z] )(?!\[\d+\](?!\[)))'


def _link_title(found: re.Match[str]) -> str:
    """The end of a link whose start a provider took out, unless the bracket closes one in the text."""
    before = found.string[: found.start()]
    return found[0] if before.count("(") > before.count(")") else ""


# Each rule is a text that must be present, which is quick to check, then a pattern and what replaces it.
_RULES: list[tuple[str, str, str | Callable[[re.Match[str]], str]]] = [
    # HTML. Without an end tag, a tag is more likely the subject of the text.
    ("</t", r"(?:</?t[dh]\b[^<>]*>\s*)+", " | "),
    ("</", r"</?(?:a|b|i|u|em|strong|mark|span|font)(?:\s[^<>]*)?>", ""),
    ("</", r"</?(?:p|div|br|img|ul|ol|li|h[1-6]|table|thead|tbody|tr)(?:\s[^<>]*)?/?>", " "),
    ("<br", r"<br ?/?>", " "),
    ("&", r"&#?\w+;", lambda entity: unescape(entity[0])),
    # Images, links and footnotes.
    ("![", rf"!\[[^\[\]\n]*\]{_TARGET}", ""),
    ("](", rf"\[((?:[^\[\]\n]|\[[^\[\]\n]*\]){{0,200}}+)\]{_TARGET}|\]{_TARGET}", r"\1"),
    ('")', r' "[^"\n]{1,100}"\)', _link_title),
    ("[", rf"{_AFTER_PROSE}(?:{_CITATION})+| ?\[ ?edit(?: source)? ?\]", ""),
    # Headings and emphasis.
    ("#", r"(?m)(?:^|(?<=[.…\]] )|(?<=  ))#{1,6} |(?<= )#{2,6} ", ""),
    ("*", r"(?<![\w*])(\*{1,3})(?=[^\s*])([^*\n]{1,300}?)(?<=[^\s(,])\1(?![\w*])", r"\2"),
    ("_", r"(?<!\w)_(?=[A-Z])([^_\n]{1,100})_(?!\w)", r"\1"),
    # Tables keep a bar between cells, and get two between rows.
    ("--", r"(?m)^[ |:]*-{3,}[ |:-]*$|\|(?: ?:?-{2,}:? ?\|)+", ""),
    ("\t", r"(?<=\S) *\t+ *(?=\S)", " | "),
    ("|", r"(?m)^\|[ |]*$", ""),
    ("|\n", r"(?: *\|)+\n+ *\|", " ||"),
]
_MARK = re.compile(r"[<&\[\]#*_|\t…]")
_SIGNS = ("...", "--", '")', "  ")


def may_have_noise(text: str) -> bool:
    """A quick test, which plain prose fails."""
    return bool(_MARK.search(text) or any(map(text.__contains__, _SIGNS)))


def without_noise(excerpt: str) -> str:
    parts = _CODE.split(excerpt.replace("\r\n", "\n"))
    for index in range(0, len(parts), 2):
        for sign, pattern, replacement in _RULES:
            if sign in parts[index]:
                parts[index] = re.sub(pattern, replacement, parts[index])
    return _GAPS.sub("… ", "".join(parts)).strip().lstrip("…| \n")
