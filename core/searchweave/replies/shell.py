"""Our hints as a person in a shell would type them."""

import re

_SPELLINGS = {
    r'fetch\(cursor="([\w-]+)"\)': r"searchweave fetch --cursor \1",
    r'(?<![^\s(])(provider|view)="([\w-]+)"': r"--\1 \2",
    r"(?<![^\s(])(fresh|read|site)=true\b": r"--\1",
}


def as_flags(line: str) -> str:
    """For a line of our own only. A page's text is never changed."""
    for argument, flag in _SPELLINGS.items():
        line = re.sub(argument, flag, line)
    return line
