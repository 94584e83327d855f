"""Edits to RTF files."""

import re

from searchweave_direct.parsers.office.marks import LEVEL, LOWERED, RAISED
from searchweave_direct.parsers.office.wording import HIDDEN_TEXT, RTF_MARGINS

_TOKEN = re.compile(
    rb"(?P<text>(?:\\u-?\d+ ?|\\'\w\w|\\[\\{}~_]|[^\\{}\r\n])++)|\\(?P<word>[a-z]+(?:-?\d+)?) ?|\\.|.", re.DOTALL
)
_MARKS = {b"super": RAISED, b"sub": LOWERED, b"nosupersub": LEVEL, b"plain": LEVEL}
_IS_HIDDEN = {b"v": True, b"v1": True, b"v0": False, b"plain": False}
# Groups that hold no text for the reader, whatever their formatting.
_DATA = (b"stylesheet", b"fldinst", b"pict", b"bkmkstart", b"bkmkend", b"listtable", b"xe", b"tc")
_SKIPPED = re.compile(rb"\\(header[lrf]?|footer[lrf]?|annotation)(?![a-z])")


def edit(body: bytes) -> tuple[bytes, list[str]]:
    """The file with raised and lowered text marked and hidden text removed, and the notes on it."""
    notes = {RTF_MARGINS} if _SKIPPED.search(body) else set()
    edited = bytearray()
    marks, is_hidden, is_data = LEVEL, False, False
    outer = []
    for token in _TOKEN.finditer(body):
        piece, word = token[0], token["word"]
        if piece == b"{":
            outer.append((marks, is_hidden, is_data))
        elif piece == b"}" and outer:
            marks, is_hidden, is_data = outer.pop()
        elif word:
            marks, is_hidden, is_data = (
                _MARKS.get(word, marks),
                _IS_HIDDEN.get(word, is_hidden),
                is_data or word in _DATA,
            )
        elif token["text"] and not is_data:
            if is_hidden:
                piece = b""
                notes.add(HIDDEN_TEXT)
            elif marks != LEVEL:
                piece = rb"{\uc0\u%d }%b{\uc0\u%d }" % (ord(marks[0]), piece, ord(marks[1]))
        edited += piece
    return bytes(edited), sorted(notes)
