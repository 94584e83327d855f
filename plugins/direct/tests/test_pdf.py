import pytest

from searchweave import ProviderError

FIRST_PAGE, SECOND_PAGE = "4 0 R", "6 0 R"


def pdf(*texts, catalog="", first_page="", others=()):
    """A page for each text, and other objects numbered from 100. The reader has to rebuild the cross-references."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(texts)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Count {len(texts)}/Kids[{kids}]/MediaBox[0 0 600 800]>>",
        "<</Title(Tide tables)>>",
    ]
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for index, text in enumerate(texts):
        lines = text.replace("\n", ") Tj T* (")
        stream = f"BT /F 12 Tf 14 TL 50 700 Td ({lines}) Tj ET"
        extras = "" if index else first_page
        objects.append(f"<</Type/Page/Parent 2 0 R/Resources{font}/Contents {len(objects) + 2} 0 R{extras}>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    numbered = [*enumerate(objects, 1), *enumerate(others, 100)]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in numbered)
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R/Info 3 0 R>>\n%%EOF".encode()


@pytest.mark.parametrize("content_type", ["application/pdf", "application/octet-stream", "text/html", None])
async def test_a_pdf_gives_its_text_by_page_whatever_its_label(read, content_type):
    page = await read(pdf("High water", "", "Low water"), content_type)
    assert page.content == "## Page 1\n\nHigh water\n\n## Page 3\n\nLow water"
    assert (page.title, page.notes) == ("Tide tables", ["no text on 1 of 3 pages (blank or scanned)"])


async def test_a_pdf_may_have_2000_pages_and_no_more(read):
    assert (await read(pdf(*["x"] * 2000))).content.endswith("## Page 2000\n\nx")
    with pytest.raises(ProviderError, match="it is a PDF of 2,001 pages, and the limit is 2,000"):
        await read(pdf(*["x"] * 2001))


async def test_a_scan_is_explained(read):
    with pytest.raises(ProviderError, match="a scan"):
        await read(pdf("", ""))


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
    text = "Order part AB-\n1234 for the n-\nbutane stove. Only n-butane is permit-\nted"
    text += " on a well-\nkept har-\nbour harbour."
    content = (await read(pdf(text))).content.replace("-\n", "-")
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
