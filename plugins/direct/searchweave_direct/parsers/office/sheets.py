"""Long worksheets. anydoc needs over a kilobyte for each cell of a sheet, so it is given one as several sheets."""

import copy
import posixpath
import re

from searchweave_direct.parsers.office.package import Package, attributes, resolve

BATCH_BYTES = 2**20
# A noncharacter that names each continuing sheet, and fills the row that ends each batch.
_SEAM = "\ufdd4"
_NAMESPACE = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_SHEET = re.compile(rb"(.*?<(?:\w+:)?sheetData>)(.*)(</(?:\w+:)?sheetData>.*)", re.DOTALL)
_BATCH = re.compile(rb".{%d}.*?</(?:\w+:)?row>|.+" % BATCH_BYTES, re.DOTALL)
_MERGE = re.compile(rb"<(?:\w+:)?mergeCell [^<>]*/>")


def split_long_sheets(package: Package, workbook_name: str) -> None:
    folder, file = posixpath.split(workbook_name)
    for workbook in package.editing(workbook_name):
        for relations in package.editing(posixpath.join(folder, "_rels", f"{file}.rels")):
            by_id = {relation.get("Id"): relation for relation in relations}
            for sheet in list(workbook.iter("{*}sheet")):
                if (relation := by_id.get(attributes(sheet).get("id"))) is None:
                    continue
                name = resolve(folder, relation.get("Target", ""))
                first, *others = _batches(package.parts.get(name, b""))
                package.parts[name] = first
                for number, batch in reversed(list(enumerate(others))):
                    key = f"{relation.get('Id')}-{number}"
                    package.parts[f"{name}-{number}.xml"] = batch
                    relations.append(copy.copy(relation))
                    relations[-1].attrib.update({"Id": key, "Target": f"/{name}-{number}.xml"})
                    sheet.addnext(continuation := copy.copy(sheet))
                    continuation.attrib.update({each: key for each in sheet.attrib if each.endswith("}id")})
                    continuation.set("name", _SEAM)


def _batches(sheet: bytes) -> list[bytes]:
    if len(sheet) <= 2 * BATCH_BYTES or not (found := _SHEET.match(sheet)):
        return [sheet]
    # A merged range would add empty rows to each batch that it reaches.
    head, rows, tail = found[1], found[2], _MERGE.sub(b"", found[3])
    return [head + batch + _closing_row(batch) + tail for batch in _BATCH.findall(rows)] or [sheet]


def _closing_row(batch: bytes) -> bytes:
    """anydoc drops empty columns on the left. A last row with a cell in column A keeps all batches in line."""
    numbers = re.findall(rb'\sr="[A-Z]*(\d+)"', batch[batch.rfind(b"row>", 0, batch.rfind(b"row>")) :])
    place = b' r="%d"' % (int(numbers[-1]) + 1) if numbers else b""
    return b'<row xmlns="%b"%b><c t="str"><v>&#%d;</v></c></row>' % (_NAMESPACE, place, ord(_SEAM))


def join_batches(markdown: str) -> str:
    """Make one table again of each sheet that was split."""
    if _SEAM not in markdown:
        return markdown
    # Each batch has a header, which is either empty or its first row.
    markdown = re.sub(rf"\n\n## {_SEAM}\n(?:\n[| ]+|(\n.*))\n\| ---.*", r"\1", markdown)
    return re.sub(rf"\n\| {_SEAM}.*", "", markdown)
