"""The characters of a page, as PDFium orders and places them."""

from __future__ import annotations

import ctypes
import math
import re
import statistics
import struct

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from searchweave_direct.parsers.pdf.geometry import Box

# PDFium's stand-in for a hyphen at the end of a line, and for the line break after it.
HYPHEN = "\ufffe"
_SAMPLE_SIZE = 15
_FOUR_FLOATS = struct.Struct("4f")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


class Characters:
    """`text` has one character for each of PDFium's. `spelling` has what to write for each, and may be edited.

    Boxes are turned so that most of the text runs from left to right.
    """

    def __init__(self, page: pdfium.PdfPage) -> None:
        self.text_page = page.get_textpage()
        self._handle = self.text_page.raw
        self._rectangle = pdfium.raw.FS_RECTF()
        self._pointer = ctypes.byref(self._rectangle)
        # It is called twice for each word, and without ctypes' check of its arguments it takes half as long.
        checked = pdfium.raw.FPDFText_GetLooseCharBox
        self._loose_box = type(checked)(ctypes.cast(checked, ctypes.c_void_p).value)
        self.text: str = self.text_page.get_text_range()
        count = self.text_page.count_chars()
        if len(self.text) != count:
            # The text leaves out control characters, and joins the halves of a surrogate pair.
            self.text = "".join(map(self._character, range(count)))
        # A control character stands for a glyph that its font does not name.
        self.text = _CONTROL.sub("\ufffd", self.text)
        self.spelling = list(self.text)
        sample = [index for index in range(0, count, count // _SAMPLE_SIZE + 1) if not self.text[index].isspace()]
        angles = [pdfium.raw.FPDFText_GetCharAngle(self._handle, index) for index in sample]
        self.quarter_turns = statistics.mode([round(angle / (math.pi / 2)) % 4 for angle in angles] or [0])
        unmapped = sum(pdfium.raw.FPDFText_HasUnicodeMapError(self._handle, index) == 1 for index in sample)
        self.are_guessed = unmapped > len(sample) / 2

    def box(self, index: int) -> Box:
        """As wide as the character's advance, and as high as its font."""
        return Box(*self.edges(index))

    def edges(self, index: int) -> tuple[float, float, float, float]:
        """The sides of `box`, for the inner loop."""
        self._loose_box(self._handle, index, self._pointer)
        left, top, right, bottom = _FOUR_FLOATS.unpack(self._rectangle)
        if not self.quarter_turns:
            return left, -top, right, -bottom
        box = Box(left, -top, right, -bottom).turned(self.quarter_turns)
        return box.left, box.top, box.right, box.bottom

    def origin(self, index: int) -> tuple[float, float]:
        """Where the character starts on its baseline."""
        x, y = ctypes.c_double(), ctypes.c_double()
        pdfium.raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        point = Box(x.value, -y.value, x.value, -y.value).turned(self.quarter_turns)
        return point.left, point.top

    def is_slanted(self, index: int) -> bool:
        return 10 < math.degrees(pdfium.raw.FPDFText_GetCharAngle(self._handle, index)) % 90 < 80

    def font_size(self, index: int) -> float:
        matrix = pdfium.raw.FS_MATRIX()
        pdfium.raw.FPDFText_GetMatrix(self._handle, index, matrix)
        return abs(float(pdfium.raw.FPDFText_GetFontSize(self._handle, index))) * math.hypot(matrix.c, matrix.d)

    def _character(self, index: int) -> str:
        code = pdfium.raw.FPDFText_GetUnicode(self._handle, index)
        if code == 2 and pdfium.raw.FPDFText_IsHyphen(self._handle, index):
            return HYPHEN
        return chr(code) if code <= 0x10FFFF else "\ufffd"
