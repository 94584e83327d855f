"""Office files, books, notebooks and feeds."""

import base64
import io
import json
import sys
import zipfile

import pytest

from searchweave import ProviderError
from searchweave_direct.parsers import Download, UnreadableError, formats
from searchweave_direct.parsers.office import sheets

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


def converted(file):
    body = archive(file) if isinstance(file, dict) else file.encode()
    return formats.read(Download("https://h.example/file", "", body))


def word(root, content):
    namespace = f"{OFFICE}/wordprocessingml/2006/main"
    return f'<{root} xmlns="{namespace}" xmlns:w="{namespace}">{content}</{root}>'


def run(text, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def docx(paragraph, **parts):
    styles = """<style w:styleId="Up"><rPr><vertAlign w:val="superscript"/></rPr></style>
        <style w:styleId="Power"><basedOn w:val="Up"/></style><style w:styleId="Aside"><rPr><vanish/></rPr></style>"""
    return DOCX | {
        "word/document.xml": word("document", f"<body><p>{paragraph}</p></body>"),
        "word/_rels/document.xml.rels": relation("styles", "styles.xml"),
        "word/styles.xml": word("styles", styles),
        **{f"word/{root}.xml": word(root, content) for root, content in parts.items()},
    }


def xlsx(rows, before="", after=""):
    content = f"{before}<sheetData>{rows}</sheetData>{after}"
    return XLSX | {"xl/sheet.xml": f'<worksheet xmlns="{OFFICE}/spreadsheetml/2006/main">{content}</worksheet>'}


def changed(members, name, old, new):
    assert old in members[name]
    return members | {name: members[name].replace(old, new)}


def odt(paragraph, master_page=""):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "style", "text")
    )
    styles = "".join(
        f'<style:style style:name="{name}" style:family="text"><style:text-properties {rule}/></style:style>'
        for name, rule in {
            "up": 'style:text-position="super 58%"',
            "down": 'style:text-position="-33% 58%"',
            "hidden": 'text:display="none"',
        }.items()
    )
    return {
        "mimetype": "application/vnd.oasis.opendocument.text",
        "content.xml": f"""<office:document-content {names} xmlns:dc="http://purl.org/dc/elements/1.1/"><office:body>
            <office:text><text:p>{paragraph}</text:p></office:text></office:body></office:document-content>""",
        "styles.xml": f"""<office:document-styles {names}><office:styles>{styles}</office:styles>
            <style:master-page>{master_page}</style:master-page></office:document-styles>""",
    }


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def epub(paragraph):
    return EPUB | {
        "c.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml"><body><p>{paragraph}</p></body></html>',
        "book.css": "span.up { vertical-align: super } .down { position: relative; top: 0.3em }",
    }


UP, DOWN = '<vertAlign w:val="superscript"/>', '<vertAlign w:val="subscript"/>'
RUNS = run("10") + run("-", UP) + run("6 ", UP) + run("H") + run("2", DOWN) + run("O")
SHIFTED = {
    "Word": docx(RUNS),
    "Word styles": docx(run("10") + run("-6", '<rStyle w:val="Power"/>') + run(" H") + run("2", DOWN) + run("O")),
    "Excel": xlsx(f'<row><c t="inlineStr"><is>{RUNS.replace("w:", "")}</is></c></row>'),
    "PowerPoint": changed(
        PPTX,
        "ppt/slide.xml",
        "<t>Fees</t>",
        '<t>10</t></r><r><rPr baseline="30000"/><t>-6</t></r><r><t> H</t></r><r><rPr baseline="-25000"/><t>2</t></r>'
        '<r><rPr baseline="0"/><t>O</t>',
    ),
    "OpenDocument": odt(f"10{span('up', '-6')} H{span('down', '2')}O"),
    "EPUB": epub("10<sup>-6</sup>&nbsp;H<sub>2</sub>O<sup/>"),
    "EPUB styles": epub('10<span class="up">-6</span> H<span class="a down">2</span>O'),
    "RTF": r"{\rtf1 10{\super -6} H\sub 2\nosupersub O}",
}


@pytest.mark.parametrize("kind", SHIFTED)
def test_raised_and_lowered_text_is_marked(kind):
    document = converted(SHIFTED[kind])
    assert "10^-6^ H~2~O" in document.content and not document.notes


def test_words_special_characters_are_kept():
    paragraph = '<r><t>10</t><noBreakHyphen/><t>20 </t><sym w:font="Symbol" w:char="F06D"/><t>g </t></r>'
    assert converted(docx(paragraph + run("³", '<rFonts w:ascii="Symbol"/>'))).content == "10-20 μg ≥"


@pytest.mark.parametrize(
    "file",
    [
        docx(run("Pay") + run(" 99", "<vanish/>") + run(" 49", '<vanish w:val="0"/>')),
        docx('<pPr><pStyle w:val="Aside"/></pPr>' + run("99") + "</p><p>" + run("Pay 49")),
        odt(f"Pay{span('hidden', ' 99')} 49"),
        r"{\rtf1 Pay{\v  99} 49}",
    ],
)
def test_hidden_text_is_left_out_with_a_note(file):
    document = converted(file)
    assert (document.content, document.notes) == ("Pay 49", ["Text that this file marks as hidden was left out."])


@pytest.mark.parametrize(
    "file",
    [
        changed(XLSX, "xl/sheet.xml", "<row>", '<row hidden="1">'),
        changed(XLSX, "xl/sheet.xml", "<sheetData>", '<cols><col min="2" max="2" hidden="true"/></cols><sheetData>'),
        changed(XLSX, "xl/workbook.xml", "sheetId", 'state="veryHidden" sheetId'),
        changed(PPTX, "ppt/slide.xml", "<p:sld ", '<p:sld show="0" '),
    ],
)
def test_hidden_cells_and_slides_are_given_with_a_note(file):
    document = converted(file)
    assert document.content.endswith(TABLE) and document.notes[0].startswith("This includes")


def test_a_formula_without_a_result_is_given_as_written():
    assert "| 2 | =A1+1 |" in converted(xlsx("<row><c><f>1+1</f><v>2</v></c><c><f>A1+1</f><v/></c></row>")).content


@pytest.mark.parametrize(
    ("file", "comment"),
    [
        (
            docx(
                f'<commentRangeStart w:id="1"/>{run("Pay")}<commentRangeEnd w:id="1"/>{run(" 49")}',
                hdr=f"<p>{run('DR')}{run('AFT')}</p>",
                ftr=f"<p>{run('1')}</p>",
                comments=f'<comment w:id="1" w:author="Ann"><p>{run("Why?")}</p></comment>',
            ),
            'Ann on "Pay": Why?',
        ),
        (
            odt(
                "Pay<office:annotation><dc:creator>Ann</dc:creator><text:p>Why?</text:p></office:annotation> 49",
                "<style:header><text:p>DRAFT</text:p></style:header>",
            ),
            "Ann: Why?",
        ),
        (
            xlsx(
                '<row><c t="str"><v>Pay 49</v></c></row>',
                after='<headerFooter><oddHeader>&amp;C&amp;"Arial"&amp;12DRAFT&amp;R&amp;P</oddHeader></headerFooter>',
            )
            | {"xl/comments1.xml": '<comments><comment ref="A1"><text><t>Why?</t></text></comment></comments>'},
            "on A1: Why?",
        ),
    ],
)
def test_comments_and_page_headers_follow_the_text(file, comment):
    text, _, appendix = converted(file).content.partition("\n\n## ")
    assert "Pay 49" in text and appendix == f"Comments\n\n- {comment}\n\n## Headers and footers\n\n- DRAFT"


def book_with(chapter, **parts):
    book = changed(EPUB, "book.opf", "</spine>", '<itemref idref="d"/></spine>')
    book = changed(book, "book.opf", "</manifest>", '<item id="d" href="chapter%202.xhtml"/></manifest>')
    return book | {"chapter 2.xhtml": chapter} | {f"META-INF/{name}.xml": part for name, part in parts.items()}


@pytest.mark.parametrize(
    ("file", "note"),
    [
        (book_with(bytes(range(256)), encryption="<encryption/>"), "locked (DRM) were left out: 1 of the book's 2"),
        (book_with(""), "damaged or missing were left out: 1 of the book's 2"),
        (book_with("<html><body><p>It stops he"), "may be incomplete"),
        (changed(DOCX, "word/document.xml", "</body></document>", ""), "may be incomplete"),
        (DOCX | {"word/_rels/document.xml.rels": relation("footnotes", "footnotes.xml")}, "may be incomplete"),
        (changed(DOCX, "word/document.xml", "</body>", "<altChunk/></body>"), "embedded"),
        (r"{\rtf1{\header DRAFT}Fees}", "headers"),
    ],
)
def test_a_part_that_is_skipped_or_cut_is_noted(file, note):
    document = converted(file)
    assert "Fees" in document.content and note in document.notes[0]


def test_a_long_sheet_that_is_read_in_batches_is_one_table():
    # Column A is empty in all rows but the first, so most batches would begin a column later.
    numbers = range(2, 3 * sheets.BATCH_BYTES // 1000)
    cells = "".join(f'<row r="{n}"><c r="B{n}"><v>{n}</v></c>{" " * 1000}</row>' for n in numbers)
    header = '<row><c t="str"><v>Port</v></c><c t="str"><v>Fee</v></c></row>'
    lines = converted(xlsx(header + cells)).content.splitlines()
    assert lines == ["## Fees", "", "| Port | Fee |", "| --- | --- |", *(f"|  | {n} |" for n in numbers)]


async def test_a_sheet_of_30_000_rows_fits_in_a_workers_memory(read):
    cells = "".join(f'<c r="{column}{{0}}" s="0" t="n"><v>{{0}}</v></c>' for column in "ABCDEFGHIJ")
    page = await read(archive(xlsx("".join(f"<row>{cells.format(n)}</row>" for n in range(1, 30_001)))))
    assert page.content.endswith("| 30000 " * 10 + "|") and len(page.content.splitlines()) == 30_004


def encrypted(body):
    flags = body.index(b"PK\x01\x02") + 8
    return body[:flags] + b"\x01" + body[flags + 1 :]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda: archive(DOCX | {"word/media/a": bytes(21 * 2**20)}), "unpacks to more than the limit of 20 MiB"),
        (lambda: encrypted(archive(DOCX)), "needs a password"),
        (lambda: archive(DOCX)[:200], "damaged"),
        (lambda: archive(EPUB | {"c.xhtml": bytes(range(256)), "META-INF/encryption.xml": "<a/>"}), "locked"),
    ],
)
async def test_a_document_that_cannot_be_opened_is_explained(read, spoil, reason):
    with pytest.raises(ProviderError, match=reason):
        await read(spoil())


def test_a_platform_without_the_converter_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "anydoc", None)
    with pytest.raises(UnreadableError, match="Windows for ARM"):
        converted(DOCX)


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


def notebook_of(*cells):
    return converted(json.dumps({"cells": cells, "nbformat": 4})).content


def test_a_notebooks_code_is_exact():
    code = 'icon = "data:image/png;base64,iVBORw0KGgo="'
    cells = {"cell_type": "code", "source": code}, {"cell_type": "markdown", "source": f"`{code}`"}
    assert notebook_of(*cells) == f"```\n{code}\n```\n\n`{code}`"


def test_a_progress_bar_gives_only_its_last_state():
    steps = ["start\r\n", *(f"\r{done}%" for done in range(101)), "\r\nend\n"]
    outputs = [{"output_type": "stream", "name": "stderr", "text": [step]} for step in steps]
    assert notebook_of({"cell_type": "code", "outputs": outputs}) == "Output:\n\n```\nstart\n100%\nend\n```"


def rss(item):
    return f"""<rss xmlns:media="http://search.yahoo.com/mrss/" xmlns:dcterms="http://purl.org/dc/terms/"
        xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"><channel><item>{item}</item></channel></rss>"""


@pytest.mark.parametrize(
    "feed",
    [
        rss("""<media:title>A gate</media:title><itunes:title>Lock</itunes:title><title>Lock closed</title>
            <media:content><media:credit>Photograph: Agency</media:credit></media:content>
            <pubDate>2019-03-04</pubDate><description>It opens in May.</description>"""),
        rss("""<media:title>Lock closed</media:title><pubDate>2019-03-04</pubDate>
            <media:content><media:credit>Agency</media:credit></media:content>
            <itunes:summary>It opens in May.</itunes:summary>"""),
        rss("""<title>Lock closed</title><dcterms:issued>2019-03-04</dcterms:issued>
            <body xmlns="http://www.w3.org/1999/xhtml"><p>It opens in May.</p></body>"""),
        f"""<feed xmlns="http://purl.org/atom/ns#"><entry><title>Lock closed</title><issued>2019-03-04</issued>
            <content type="text/html" mode="base64">{base64.b64encode(b"<p>It opens in May.").decode()}</content>
            </entry></feed>""",
    ],
)
def test_an_entry_gives_its_own_fields(feed):
    assert converted(feed).content == "## Lock closed\n\n2019-03-04\n\nIt opens in May."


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
