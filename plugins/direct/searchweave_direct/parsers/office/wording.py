"""The notes on a document, and the headings of its appendix."""

DAMAGED = "Part of this file is damaged or missing, so the text may be incomplete."
EMBEDDED = "Charts or files that are embedded in this one were not read."
HIDDEN_TEXT = "Text that this file marks as hidden was left out."
HIDDEN_CELLS = "This includes rows, columns or sheets that the file hides or filters out."
HIDDEN_SLIDES = "This includes slides that are hidden in the show."
LINKS = "The addresses behind linked cells were left out."
RTF_MARGINS = "Page headers, footers and comments were left out."
BINARY_FORMAT = (
    "In this binary format, raised and lowered text reads as plain (10^6 as 106), and hidden text is not marked. "
    "Headers, comments and hidden rows or sheets are left out."
)

MARGINS = "Headers and footers"
COMMENTS = "Comments"
SHAPES = "Text boxes"
