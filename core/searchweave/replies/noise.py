"""Taking markup and navigation out of a provider's excerpt, and leaving code as it is."""

import re
from collections.abc import Callable
from html import unescape

_CODE = re.compile(r"(```.*?(?:```|$)|`[^`\n]+`)", re.DOTALL)
_GAPS = re.compile(r"(?:(?<!\S)(?:\.\.\.|\[\.\.\.\]|…)(?:\s+|$))+")
_TARGET = r'\((?:https?:|/|#)(?:[^()\s]|\([^()\s]*\))*+(?: "[^"]*")?\)'
_CITATION = r"\\?\[+(?:[1-9]\d{0,2}|note \d+|citation needed)\\?\]+"
# After a word, a lone number in brackets may be a value, as in "returns [1]".
_AFTER_PROSE = r'(?:(?<=[.,;”"])|(?<=[a-z] )(?!\[\d+\](?!\[)))'
_NEVER_CONTENT = (
    "Skip to content|Skip to main content|Jump to content|Jump to navigation|From Wikipedia, the free encyclopedia"
)
_MENU_ITEMS = (
    "Main menu|Menu|Navigation|Jump to search|Hide|Appearance|Personal tools|Tools|Actions|Read more|Read|Edit source"
    "|Edit links|Edit|View history|View source|Article|Talk|Contents|Search|Donate|Create account|My account|Log in"
    "|Login|Sign in|Sign up|Register|Subscribe|Home|Share|Print|Copy link|Facebook|Twitter|Linkedin|Email|Whatsapp"
    "|Advertisement|Learn more|About us|About|Contact us|Contact|Privacy policy|Close"
    "|首页|登录|注册|分享|编辑|搜索|导航|收藏"
)


def _capitalised(phrases: str) -> str:
    """A pattern for any of them, in any case but with a capital first. That literal makes the search quick."""
    return "(?:" + "|".join(f"{phrase[0]}(?i:{phrase[1:]})" for phrase in phrases.split("|")) + r")\b"


_MENU_ITEM = rf"{_capitalised(f'{_NEVER_CONTENT}|{_MENU_ITEMS}')}(?:[\s|·*>»-]|move to sidebar|hide)*"
_MENU = rf"{_MENU_ITEM}(?:{_MENU_ITEM}){{2,}}"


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
    ("Image ", r"Image \d++(?![.,]\d)(?::|(?= *[^a-z ])|$)", " "),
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
    # Three or more of a menu's usual items in a row, and the few that need no company.
    ("", _MENU, ""),
    ("", _capitalised(_NEVER_CONTENT), ""),
    ("Read more", r"(?m)(?<=[.…]) ?Read more$", ""),
]
_MARK = re.compile(r"[<&\[\]#*_|\t…]")
_SIGNS = ("...", "--", '")', "  ", "Image ", "Read more", "Skip to ", "Jump to ", "From Wiki")


def may_have_noise(text: str) -> bool:
    """A quick test, which plain prose fails."""
    return bool(_MARK.search(text) or any(map(text.__contains__, _SIGNS)) or re.search(_MENU, text))


def without_noise(excerpt: str) -> str:
    parts = _CODE.split(excerpt.replace("\r\n", "\n"))
    for index in range(0, len(parts), 2):
        for sign, pattern, replacement in _RULES:
            if sign in parts[index]:
                parts[index] = re.sub(pattern, replacement, parts[index])
    return _GAPS.sub("… ", "".join(parts)).strip().lstrip("…| \n")
