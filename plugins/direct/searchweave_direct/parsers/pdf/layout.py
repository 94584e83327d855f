"""The lines of a page as text, with its tables and code in their places."""

import re

from searchweave_direct.parsers.pdf.aligned import aligned_tables
from searchweave_direct.parsers.pdf.characters import HYPHEN
from searchweave_direct.parsers.pdf.code import fenced, find_code
from searchweave_direct.parsers.pdf.geometry import Box
from searchweave_direct.parsers.pdf.ruled import ruled_tables
from searchweave_direct.parsers.pdf.tables import Table
from searchweave_direct.parsers.pdf.words import Line, Word, text_of


def laid_out(lines: list[Line], level_rules: list[Box], upright_rules: list[Box]) -> tuple[str, list[Line]]:
    """The text, and those of its lines that are neither table nor code."""
    # Each block stands where its first word did.
    # A watermark lies across a table but is no part of it, so it is set aside first.
    blocks = {line[0].start: text_of(line) + "\n" for line in lines if line[0].is_slanted}
    lines = [line for line in lines if line[0].start not in blocks]

    def take(words: set[Word], text: str) -> None:
        nonlocal lines
        blocks[min(word.start for word in words)] = f"\n{text}\n\n"
        lines = [rest for line in lines if (rest := [word for word in line if word not in words])]

    def take_tables(tables: list[Table]) -> None:
        for table in tables:
            take(table.words, table.markdown())

    take_tables(list(ruled_tables(lines, level_rules, upright_rules)))
    take_tables(list(aligned_tables(lines, level_rules, upright_rules)))
    for code in list(find_code(lines)):
        take({word for line in code for word in line}, fenced(code))
    blocks |= {line[0].start: text_of(line) + "\n" for line in lines}
    text = "".join(blocks[start] for start in sorted(blocks))
    return re.sub(f"{HYPHEN}\n(?!\n)", HYPHEN, text).replace("\n\n\n", "\n\n").strip("\n"), lines
