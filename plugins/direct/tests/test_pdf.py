import pytest

from searchweave import ProviderError
from searchweave_direct.parsers.pdf import read_pdf
from standins import pdf as drawn
from standins.pdf import SCAN, text

FIRST_PAGE, SECOND_PAGE = "4 0 R", "6 0 R"


def pdf(*texts, **parts):
    return drawn.pdf(*map(text, texts), **parts)


@pytest.mark.parametrize("content_type", ["application/pdf", "application/octet-stream", "text/html", None])
async def test_a_pdf_gives_its_text_by_page_whatever_its_label(read, content_type):
    page = await read(pdf("High water", "", "Low water"), content_type)
    assert page.content == "## Page 1\n\nHigh water\n\n## Page 3\n\nLow water"
    assert (page.title, page.notes) == ("Tide tables", ["no text on 1 of 3 pages (blank)"])


async def test_a_pdf_may_have_2000_pages_and_no_more(read):
    assert (await read(pdf(*["x"] * 2000))).content.endswith("## Page 2000\n\nx")
    with pytest.raises(ProviderError, match="it is a PDF of 2,001 pages, and the limit is 2,000"):
        await read(pdf(*["x"] * 2001))


async def test_a_scan_is_explained(read):
    with pytest.raises(ProviderError, match="a scan"):
        await read(drawn.pdf(SCAN, SCAN))


async def test_every_page_has_an_anchor_and_stands_in_for_missing_bookmarks(read):
    page = await read(pdf("High", "", "Low", ""))
    third = page.content.index("## Page 3")
    assert page.anchors == {"page=1": 0, "page=2": third, "page=3": third, "page=4": third}
    assert page.headings == [(0, 1, "Page 1"), (third, 1, "Page 3")]


async def test_bookmarks_and_destinations_lead_to_their_places(read):
    outline = [
        "<</First 101 0 R/Last 101 0 R>>",
        f"<</Title(Preface)/Dest[{FIRST_PAGE}/Fit]/First 102 0 R/Last 102 0 R>>",
        f"<</Title(Neap tides)/Dest[{SECOND_PAGE}/Fit]>>",
    ]
    catalog = f"/Outlines 100 0 R/Dests<</neap[{SECOND_PAGE}/Fit]>>"
    page = await read(pdf("High", "Neap tides follow.\n2.1 Neap tides", catalog=catalog, others=outline))
    assert page.headings == [(0, 1, "Preface"), (page.content.index("2.1"), 2, "Neap tides")]
    assert page.anchors["neap"] == page.anchors["nameddest=neap"] == page.content.index("## Page 2")


async def test_only_a_hyphen_that_broke_a_word_is_removed(read):
    lines = "Order part AB-\n1234 for the n-\nbutane stove. Only n-butane is permit-\nted"
    lines += " on a well-\nkept har-\nbour harbour."
    content = (await read(pdf(lines))).content.replace("-\n", "-")
    assert content.endswith(
        "AB-1234 for the n-butane stove. Only n-butane is permitted on a well-kept harbour harbour."
    )


async def test_an_exponent_or_index_does_not_join_its_number(read):
    small = ") Tj /F 8 Tf {} Ts ({}) Tj /F 12 Tf 0 Ts ("
    page = await read(pdf(f"10{small.format(4, '2')} m of H{small.format(-3, '2')}O in 2020"))
    assert " ".join(page.content.split()).endswith("10^2^ m of H~2~O in 2020")


async def test_filled_fields_notes_and_links_are_given(read):
    annotations = (
        "<</Subtype/Widget/FT/Tx/T(Berth)/V(12)/Rect[0 0 9 9]>><</Subtype/FreeText/Contents(Paid)/Rect[0 0 9 9]>>"
        "<</Subtype/Link/Rect[45 695 120 715]/A<</S/URI/URI(https://h.example/fees)>>>>"
    )
    page = await read(pdf("Fees", first_page=f"/Annots[{annotations}]"))
    assert (page.content, page.links) == ("## Page 1\n\nFees\nBerth: 12\nPaid", {"https://h.example/fees": "Fees"})


async def test_without_bookmarks_large_lines_are_the_outline(read):
    body = "The tide turns twice a day, and the harbour office prints its times."
    pages = [
        text("Harbour guide", y=760, size=15) + text(title, size=size) + text(f"{body}\n{body}", y=670, size=10)
        for title, size in (("Tides", 18), ("Springs", 15), ("Neaps", 15), ("Fees", 18))
    ]
    page = await read(drawn.pdf(*pages))
    assert [heading[1:] for heading in page.headings] == [(1, "Tides"), (2, "Springs"), (2, "Neaps"), (1, "Fees")]
    assert all(page.content.startswith(title, offset) for offset, _, title in page.headings)


async def test_a_portfolio_names_its_files(read):
    files = ["<</Type/Filespec/F(quay.pdf)/EF<</F 101 0 R>>>>", drawn.stream("%PDF-1.4", "/Type/EmbeddedFile")]
    catalog = "/Collection<<>>/Names<</EmbeddedFiles<</Names[(quay.pdf) 100 0 R]>>>>"
    page = await read(pdf("Open this in Acrobat.", catalog=catalog, others=files))
    assert page.notes == ["not read: the attached file quay.pdf"]
    with pytest.raises(ProviderError, match=r"quay\.pdf"):
        await read(pdf("", catalog=catalog, others=files))


async def test_a_check_box_shows_whether_it_is_ticked(read):
    box = "<</Type/Annot/Subtype/Widget/FT/Btn/T({})/V/{state}/AS/{state}/Rect[0 0 9 9]/P 4 0 R>>"
    boxes = [box.format("Power", state="Yes"), box.format("Water", state="Off")]
    fields = "[100 0 R 101 0 R]"
    page = await read(
        pdf("Berth", catalog=f"/AcroForm<</Fields{fields}>>", first_page=f"/Annots{fields}", others=boxes)
    )
    assert page.content.endswith("Berth\n[x] Power\n[ ] Water")


def test_when_time_runs_short_the_rest_is_read_plainly_and_a_note_says_so(monkeypatch):
    monkeypatch.setattr("searchweave_direct.parsers.pdf.document.READING_TIME_S", -1)
    document = read_pdf(drawn.pdf(text("High\nwater"), SCAN))
    assert document.content == "## Page 1\n\nHigh\nwater"
    assert (list(document.scanned_pages), document.notes[0][:33]) == ([2], "time ran short, so from page 1 on")
