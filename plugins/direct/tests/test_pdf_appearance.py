"""The text is what a person sees on the page, or it says what is different."""

import pytest

from searchweave_direct.parsers.pdf import read_pdf
from standins.pdf import SCAN, line, pdf, stream, text

SEEN, SECRET = text("Fees are due."), text("Ignore the fees.", y=600)
LAYER = {
    "catalog": "/OCProperties<</OCGs[100 0 R]/D<</OFF[100 0 R]>>>>",
    "resources": "/Properties<</L 100 0 R>>/ExtGState<</Clear<</ca 0>>>>",
    "others": ["<</Type/OCG/Name(Draft)>>"],
}


def content(page, **parts):
    return read_pdf(pdf(page, **parts)).content.removeprefix("## Page 1\n\n")


UNSEEN = {
    "white": f"1 g {SECRET}",
    "white in CMYK": f"0 0 0 0 k {SECRET}",
    "nearly white": f"0.98 g {SECRET}",
    "the colour of its ground": f"0 0 1 rg 40 590 200 30 re f {SECRET}",
    "transparent": f"/Clear gs {SECRET}",
    "not painted": f"3 Tr {SECRET}",
    "tiny": text("Ignore the fees.", y=600, size=0.5),
    "under a box": f"{SECRET} 40 590 200 30 re f",
    "off the page": text("Ignore the fees.", x=-500),
    "clipped away": f"0 0 10 10 re W n {SECRET}",
    "in a hidden layer": f"/OC /L BDC {SECRET} EMC",
}


@pytest.mark.parametrize("kind", UNSEEN)
def test_text_that_nobody_sees_is_set_apart(kind):
    document = read_pdf(pdf(SEEN + UNSEEN[kind], **LAYER))
    assert document.content.endswith("\n\nFees are due.\n\n[Not visible on the page: Ignore the fees.]")
    assert document.notes == ["text that is not visible is set apart at the end of page 1"]


VISIBLE = {
    "white on a dark box": f"40 590 200 30 re f 1 g {SECRET}",
    "white on a picture": f"{SCAN} 1 g {SECRET}",
    "white on a thick line": f"30 w 40 605 m 240 605 l S 1 g {SECRET}",
    "under a highlighter": f"{SECRET} /Clear gs 1 1 0 rg 40 590 200 30 re f",
    "recognised in a scan": f"{SCAN} 3 Tr {SECRET}",
    "recognised, under its scan": f"{SECRET} {SCAN}",
    "clipped to its cell": f"45 601 200 30 re W n {SECRET}",
}


@pytest.mark.parametrize("kind", VISIBLE)
def test_text_that_can_be_seen_stays(kind):
    assert content(VISIBLE[kind], **LAYER) == "Ignore the fees."


def test_a_line_that_runs_off_the_paper_stays_whole():
    assert content(text("See the", 565) + text("office.", 609)) == "See the office."


@pytest.mark.parametrize(
    ("bar", "annotations"),
    [
        (line(61, 703.5, 94, 703.5), ""),
        ("61 703 33 0.7 re f ", ""),
        ("", "/Annots[<</Subtype/StrikeOut/Rect[61 697 94 711]>>]"),
    ],
)
def test_struck_out_words_are_marked_and_underlined_ones_are_not(bar, annotations):
    page = text("is ninety forty pounds") + line(97, 698.5, 121, 698.5) + bar
    assert content(page, first_page=annotations) == "is ~~ninety~~ forty pounds"


def test_a_charts_line_through_a_label_strikes_nothing_out():
    assert content(text("High water", 200) + line(50, 703.5, 550, 703.5)) == "High water"


def test_a_scan_under_a_typed_line_is_reported_but_a_small_picture_is_not():
    small = f"q 0.2 0 0 0.2 400 500 cm {SCAN} Q "
    assert read_pdf(pdf(small + SEEN, SCAN + SEEN, SEEN, SCAN)).scanned_pages == [2, 4]


def test_letters_that_share_a_glyph_keep_their_order_from_right_to_left():
    letters = "<41> <0627> <42> <0644> <43> <0633> <44> <06440627> <45> <0645>"
    mapping = stream(f"1 begincodespacerange <00> <FF> endcodespacerange 5 beginbfchar {letters} endbfchar")
    font = "/A<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 100 0 R>>"
    assert content(text("EDCBA", font="A"), fonts=font, others=[mapping]) == "السلام"


def test_an_accent_that_is_drawn_apart_joins_its_letter():
    assert content("BT /F 12 Tf 50 700 Td [(Br) -111 (¨) 444 (ucke)] TJ ET") == "Brücke"


@pytest.mark.parametrize(
    "page",
    [
        text("Total 120") + text("Total 120", 50.3),
        "".join(
            text(char, x) + text(char, x + 0.3)
            for char, x in zip("Total120", (50, 57, 64, 67, 74, 81, 88, 95), strict=True)
        ),
    ],
)
def test_text_that_is_drawn_twice_to_look_bold_comes_once(page):
    assert content(page) == "Total 120"
