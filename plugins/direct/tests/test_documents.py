"""Office files, books, notebooks and feeds."""

import io
import json
import sys
import zipfile

import pytest

from searchweave import ProviderError
from searchweave_direct.parsers import Download, UnreadableError, formats

OFFICE = "http://schemas.openxmlformats.org"
RELATION = f"{OFFICE}/officeDocument/2006/relationships"
TABLE = "| Port | Fee |\n| --- | --- |\n| Dover | 25 |"
ROWS = [("Port", "Fee"), ("Dover", "25")]


def archive(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as files:
        for name, content in members.items():
            files.writestr(name, content)
    return packed.getvalue()


def relation(kind, target):
    link = f'<Relationship Id="r" Type="{RELATION}/{kind}" Target="{target}"/>'
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{link}</Relationships>'


def rows(row, cell):
    return "".join(row.format("".join(map(cell.format, cells))) for cells in ROWS)


DOCX = {
    "_rels/.rels": relation("officeDocument", "word/document.xml"),
    "word/document.xml": f"""<document xmlns="{OFFICE}/wordprocessingml/2006/main"
        xmlns:w="{OFFICE}/wordprocessingml/2006/main"><body>
        <p><pPr><outlineLvl w:val="0"/></pPr><r><t>Fees</t></r></p>
        <tbl>{rows("<tr>{}</tr>", "<tc><p><r><t>{}</t></r></p></tc>")}</tbl></body></document>""",
}
XLSX = {
    "_rels/.rels": relation("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": relation("worksheet", "sheet.xml"),
    "xl/workbook.xml": f"""<workbook xmlns="{OFFICE}/spreadsheetml/2006/main" xmlns:r="{RELATION}">
        <sheets><sheet name="Fees" sheetId="1" r:id="r"/></sheets></workbook>""",
    "xl/sheet.xml": f"""<worksheet xmlns="{OFFICE}/spreadsheetml/2006/main">
        <sheetData>{rows("<row>{}</row>", '<c t="inlineStr"><is><t>{}</t></is></c>')}</sheetData></worksheet>""",
}
PPTX = {
    "_rels/.rels": relation("officeDocument", "ppt/presentation.xml"),
    "ppt/_rels/presentation.xml.rels": relation("slide", "slide.xml"),
    "ppt/presentation.xml": f"""<presentation xmlns="{OFFICE}/presentationml/2006/main" xmlns:r="{RELATION}">
        <sldIdLst><sldId id="256" r:id="r"/></sldIdLst></presentation>""",
    "ppt/slide.xml": f"""<p:sld xmlns:p="{OFFICE}/presentationml/2006/main" xmlns="{OFFICE}/drawingml/2006/main">
        <p:cSld><p:spTree><p:sp><p:nvSpPr><p:nvPr><p:ph type="title"/></p:nvPr></p:nvSpPr>
        <p:txBody><p><r><t>Fees</t></r></p></p:txBody></p:sp>
        <p:graphicFrame><graphic><graphicData><tbl><tblPr firstRow="1"/>
        {rows("<tr>{}</tr>", "<tc><txBody><p><r><t>{}</t></r></p></txBody></tc>")}
        </tbl></graphicData></graphic></p:graphicFrame></p:spTree></p:cSld></p:sld>""",
}
EPUB = {
    "mimetype": "application/epub+zip",
    "META-INF/container.xml": """<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">
        <rootfiles><rootfile full-path="book.opf"/></rootfiles></container>""",
    "book.opf": """<package xmlns="http://www.idpf.org/2007/opf"><spine><itemref idref="c"/></spine>
        <manifest><item id="c" href="c.xhtml" media-type="application/xhtml+xml"/></manifest></package>""",
    "c.xhtml": f"""<html xmlns="http://www.w3.org/1999/xhtml"><body><h1>Fees</h1>
        <table>{rows("<tr>{}</tr>", "<td>{}</td>")}</table></body></html>""",
}


@pytest.mark.parametrize("content_type", ["application/octet-stream", "text/html"])
@pytest.mark.parametrize(("members", "heading"), [(DOCX, "# Fees"), (XLSX, ""), (PPTX, "## Fees"), (EPUB, "# Fees")])
async def test_a_document_gives_its_headings_and_tables_whatever_its_label(read, members, heading, content_type):
    content = (await read(archive(members), content_type)).content
    assert content.startswith(heading) and content.endswith(TABLE)


def encrypted(body):
    flags = body.index(b"PK\x01\x02") + 8
    return body[:flags] + b"\x01" + body[flags + 1 :]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda: archive(DOCX | {"word/media/a": bytes(21 * 2**20)}), "unpacks to more than the limit of 20 MiB"),
        (lambda: encrypted(archive(DOCX)), "needs a password"),
        (lambda: archive(DOCX)[:200], "damaged"),
    ],
)
async def test_a_document_that_cannot_be_opened_is_explained(read, spoil, reason):
    with pytest.raises(ProviderError, match=reason):
        await read(spoil())


def test_a_platform_without_the_converter_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "anydoc", None)
    with pytest.raises(UnreadableError, match="Windows for ARM"):
        formats.read(Download("https://h.example/fees.docx", "", archive(DOCX)))


async def test_a_notebook_gives_its_cells_and_text_outputs(read):
    outputs = [
        {"output_type": "stream", "text": ["high\n", "low\n"]},
        {"data": {"image/png": "iVBORw0KGgo="}},
        {"data": {"text/html": "<b>Noon</b>", "text/plain": "<HTML object>"}},
        {"ename": "KeyError", "traceback": ["\x1b[31mKeyError\x1b[0m: 1"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Tides\n", "![plot](data:image/png;base64,iVBORw0KGgo=)"]},
        {"cell_type": "code", "source": "tide()", "outputs": outputs},
    ]
    notebook = {"cells": cells, "metadata": {"language_info": {"name": "python"}}, "nbformat": 4}
    assert (await read(json.dumps(notebook), "text/plain")).content.split("\n\n") == [
        *("# Tides\n![plot](data:)", "```python\ntide()\n```", "Output:", "```\nhigh\nlow\n```"),
        *("(an image)", "**Noon**", "```\nKeyError: 1\n```"),
    ]


FEEDS = [
    """<?xml version="1.0" encoding="iso-8859-1"?><rss><channel><title>Harbour</title>
    <item><title>Ebb &amp;&nbsp;flow</title>
    <link>https://h.example/1?a=1&b=2</link><pubDate>2020-01-02</pubDate>
    <description><![CDATA[<h1>Marée</h1><p>1 &lt; 2]]></description></item></channel></rss>""",
    """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://h.example/"><title>Harbour</title><entry>
    <title type="html">Ebb &amp;amp; flow</title><link rel="edit" href="e"/><link href="1?a=1&amp;b=2"/>
    <updated>2020-01-02</updated><content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><h1>Marée</h1>
    <p>1 &lt; 2</p></div></content></entry></feed>""",
]


@pytest.mark.parametrize("content_type", ["application/xml", "text/html"])
@pytest.mark.parametrize("feed", FEEDS)
async def test_a_feed_gives_its_entries_with_links_and_dates(read, feed, content_type):
    page = await read(feed.encode("latin-1" if "8859" in feed else "utf-8"), content_type)
    entry = ["## Ebb & flow", "2020-01-02 · <https://h.example/1?a=1&b=2>", "### Marée", "1 < 2"]
    assert (page.title, page.content.split("\n\n")) == ("Harbour", ["# Harbour", *entry])
