"""How well and how fast `direct` reads the tables and code of PDFs, beside pdfplumber and PDFium's plain text.

    uv run --with pdfplumber python -m benchmarks.pdfs --data DIR [--manual PDF HTML]... [--long PDF]

DIR holds pdfs-dev.jsonl.gz: files of the ICDAR 2013 table competition, with their labelled cells. A manual is given as
a PDF and as the same text in HTML, a file or a folder. `--long` is fetched through a client, to see that it comes
whole. Times are CPU time for parsing alone. Exits 1 if a target is missed.
"""

import argparse
import asyncio
import base64
import gzip
import io
import json
import math
import re
import statistics
import sys
import time
import unicodedata
from collections import Counter, defaultdict
from itertools import groupby, pairwise
from pathlib import Path
from unittest import mock

import lxml.html
import pypdfium2

from benchmarks.driver import SEARCHWEAVE, launched
from searchweave_direct.parsers.pdf import read_pdf
from standins import Reply, StandIn

LEAST = {"rows right, %": 90, "indentation kept, %": 95, "runs of four words kept, %": 97, "last page reached": 1}
MOST = {
    "rows wrong, %": 2,
    "rows worse, %": 1,
    "letters lost, %": 0.03,
    "letters added, %": 3,
    "text in tables, %": 1.5,
    "CPU, times plain reading": 4,
}

_PAGE = re.compile(r"^## Page (\d+)$", re.MULTILINE)
_DIVIDER = re.compile(r"\|( ?:?-+:? ?\|)+")


def by_direct(body):
    parts = _PAGE.split(read_pdf(body).content)
    return dict(zip(map(int, parts[1::2]), parts[2::2], strict=True))


def by_pdfium(body):
    with pypdfium2.PdfDocument(body) as pdf:
        return {number: page.get_textpage().get_text_range() for number, page in enumerate(pdf, 1)}


def by_pdfplumber(body):
    """The text outside the tables that it finds by default, and then those tables."""
    import pdfplumber

    pages = {}
    with pdfplumber.open(io.BytesIO(body)) as pdf:
        for page in pdf.pages:
            rest, tables = page, []
            for table in page.find_tables():
                rest = rest.outside_bbox(table.bbox, strict=False)
                rows = [" | ".join(" ".join((cell or "").split()) for cell in row) for row in table.extract()]
                tables.append("\n".join(f"| {row} |" for row in [rows[0], "---", *rows[1:]]))
            pages[page.page_number] = "\n\n".join([rest.extract_text(), *tables])
            page.close()
    return pages


def key(text):
    text = unicodedata.normalize("NFKC", re.sub(r"<br>|(\s?[.…]){3,}", "", text)).lower()
    return "".join(char for char in text if char.isalnum() or char in ".,%()<>+$")


def tables_and_lines(text):
    """The keys of each pipe table's cells, row by row, and the lines outside tables."""
    tables, others = [], []
    for is_piped, run in groupby(text.splitlines(), key=lambda line: line.startswith("|")):
        lines = list(run)
        if is_piped and len(lines) > 1 and _DIVIDER.fullmatch(lines[1]):
            tables.append([list(map(key, re.split(r"(?<!\\)\|", line)[1:-1])) for line in [lines[0], *lines[2:]]])
        else:
            others += lines
    return tables, others


def labelled_rows(table):
    """The column and key of each cell, for each row in which two or more cells start."""
    rows = defaultdict(list)
    for row, _, column, _, text in table["cells"]:
        if key(text):
            rows[row].append((column, key(text)))
    return [sorted(cells) for _, cells in sorted(rows.items()) if len(cells) > 1]


def columns_in(row, above, cells):
    """The columns in which these cells follow each other in a row, or None. A repeated cell may be skipped."""

    def match(at, wanted):
        if not wanted:
            return []
        for column in range(at, len(row)):
            if row[column] == wanted[0][1] and (rest := match(column + 1, wanted[1:])) is not None:
                return [column, *rest]
            is_repeat = row[column] in (row[column - 1], above[column] if column < len(above) else None)
            if row[column] and not is_repeat and len(wanted) < len(cells):
                break
        return None

    return match(0, cells)


def fates(labelled, text):
    """Each labelled row is right, plain, wrong or scattered."""
    tables, lines = tables_and_lines(text)
    rows = labelled_rows(labelled)
    found = [
        [
            (number, columns)
            for number, table in enumerate(tables)
            for above, row in pairwise([[], *table])
            if (columns := columns_in(row, above, cells))
        ]
        for cells in rows
    ]
    votes = defaultdict(Counter)
    for cells, places in zip(rows, found, strict=True):
        for number, columns in places:
            for (labelled_column, _), column in zip(cells, columns, strict=True):
                votes[number, labelled_column][column] += 1
    in_tables, lines = "\n".join("".join(row) for table in tables for row in table), list(map(key, lines))
    for cells, places in zip(rows, found, strict=True):
        keys = [cell for _, cell in cells]
        if any(columns == [votes[number, at].most_common(1)[0][0] for at, _ in cells] for number, columns in places):
            yield "right"
        elif any("".join(keys) in line for line in lines):
            yield "plain"
        elif max(keys, key=len) in in_tables and sum(cell in in_tables for cell in keys) > len(keys) / 2:
            yield "wrong"
        else:
            yield "scattered"


def letters(pages):
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKD", "".join(pages.values()))))


def table_figures(read, records):
    counts = Counter()
    for record in records:
        body = base64.b64decode(record["pdf"])
        plain, start = by_pdfium(body), time.process_time()
        pages = read(body)
        counts.update(seconds=time.process_time() - start, pages=len(plain), letters=letters(plain).total())
        counts.update(lost=(letters(plain) - letters(pages)).total(), added=(letters(pages) - letters(plain)).total())
        for table in record["tables"]:
            for ours, before in zip(
                *(fates(table, each.get(table["page"], "")) for each in (pages, plain)), strict=True
            ):
                counts.update([ours, "rows"], worse=before == "plain" and ours in ("wrong", "scattered"))
    return {
        **{f"rows {fate}, %": 100 * counts[fate] / counts["rows"] for fate in ("right", "plain", "wrong", "worse")},
        **{f"letters {fate}, %": 100 * counts[fate] / counts["letters"] for fate in ("lost", "added")},
        "CPU, ms a page": 1000 * counts["seconds"] / counts["pages"],
    }


def indent_steps(lines):
    """For each pair of neighbouring lines, whether the second is set further in (1), further out (-1) or neither."""
    steps = defaultdict(set)
    for pair in pairwise(line.expandtabs() for line in lines if line.strip()):
        above, below = (len(line) - len(line.lstrip()) for line in pair)
        steps[tuple(map(key, pair))].add((below > above) - (below < above))
    return steps


def word_runs(pages):
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", " ".join(pages.values())))
    return Counter(zip(words, words[1:], words[2:], words[3:], strict=False))


def manual_figures(read, pdf, html):
    """Indentation is compared where the HTML's changes between two lines that the reader also has as neighbours."""
    pages, plain = read(pdf.read_bytes()), by_pdfium(pdf.read_bytes())
    text = "\n".join(pages.values())
    ours = indent_steps(text.splitlines())
    kept = [
        steps <= ours[pair]
        for file in (sorted(html.glob("*.html")) if html.is_dir() else [html])
        for block in lxml.html.parse(file).iter("pre")
        for pair, steps in indent_steps(block.text_content().splitlines()).items()
        if steps != {0} and all(pair) and pair in ours
    ]
    in_tables = sum(len(cell) for table in tables_and_lines(text)[0] for row in table for cell in row)
    return {
        "indentation kept, %": 100 * statistics.fmean(kept or [0]),
        "text in tables, %": 100 * in_tables / len(key(text)),
        "runs of four words kept, %": 100 * (word_runs(plain) & word_runs(pages)).total() / word_runs(plain).total(),
    }


async def long_figures(pdf):
    """Fetches the last page through the real server, with its default limits."""
    last = max(number for number, text in by_pdfium(pdf.read_bytes()).items() if text.strip())
    with StandIn() as site:
        site.always = Reply(pdf.read_bytes(), headers={"Content-Type": "application/pdf"})
        async with launched(SEARCHWEAVE, {"SEARCHWEAVE_PRIVATE_HOSTS": "127.0.0.1"}) as client:
            answer = await client.call("fetch", url=f"{site.url}/manual.pdf#page={last}")
    hurried = re.search(r"from page ([\d,]+) on", answer.text)
    return {
        "pages": last,
        "last page reached": f"## Page {last}" in answer.text,
        "pages laid out": int(hurried[1].replace(",", "")) - 1 if hurried else last,
        "seconds": answer.seconds,
    }


def cpu_figures(bodies):
    """Plain reading is what `direct` falls back on when time runs short: text, links and outline, but no layout."""
    seconds = Counter()
    for body in bodies:
        for name, timeout_s in (("plain", -1), ("laid out", math.inf)):
            with mock.patch("searchweave_direct.parsers.pdf.document.READING_TIME_S", timeout_s):
                start = time.process_time()
                read_pdf(body)
                seconds[name] += time.process_time() - start
    return {"CPU, times plain reading": seconds["laid out"] / seconds["plain"]}


def report(title, figures):
    """Prints a column for each reader, and returns whether the first misses a target."""
    print(f"\n{title:30}{''.join(f'{reader:>12}' for reader in figures)}{'target':>9}")
    has_missed = False
    for name, value in next(iter(figures.values())).items():
        is_missed = not LEAST.get(name, value) <= value <= MOST.get(name, value)
        values = "".join(f"{each[name]:12.2f}" for each in figures.values())
        print(f"{name:30}{values}{(LEAST | MOST).get(name, ''):>9}{'  missed' * is_missed}")
        has_missed |= is_missed
    return has_missed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--manual", type=Path, nargs=2, action="append", default=[], metavar=("PDF", "HTML"))
    parser.add_argument("--long", type=Path, metavar="PDF")
    arguments = parser.parse_args()
    readers = {"direct": by_direct, "pdfplumber": by_pdfplumber, "PDFium": by_pdfium}
    with gzip.open(arguments.data / "pdfs-dev.jsonl.gz") as file:
        records = list(map(json.loads, file))
    missed = report(f"{len(records)} files", {name: table_figures(read, records) for name, read in readers.items()})
    missed |= report("", {"direct": cpu_figures(base64.b64decode(record["pdf"]) for record in records)})
    for pdf, html in arguments.manual:
        missed |= report(pdf.name, {name: manual_figures(read, pdf, html) for name, read in readers.items()})
    if pdf := arguments.long:
        missed |= report(pdf.name, {"direct": asyncio.run(long_figures(pdf)) | cpu_figures([pdf.read_bytes()])})
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
