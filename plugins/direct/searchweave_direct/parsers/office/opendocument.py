"""Edits to OpenDocument texts, spreadsheets and presentations."""

import re

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers.html.tree import Element
from searchweave_direct.parsers.office import wording
from searchweave_direct.parsers.office.marks import LEVEL, LOWERED, RAISED, Marks, marks_for
from searchweave_direct.parsers.office.package import Package, Styles, attributes, comment, inherited, local_name

_MARGINS = [f"{{*}}{edge}{pages}" for edge in ("header", "footer") for pages in ("", "-left", "-first", "-decl")]
# Spaces, and fields whose stored text is only a placeholder.
_GAPS = ("s", "tab", "line-break", "page-number", "page-count", "sheet-name")


def edit(package: Package) -> None:
    common = package.parse("styles.xml") if "styles.xml" in package.parts else etree.Element("none")
    for content in package.editing("content.xml"):
        styles = _styles(common) | _styles(content)
        for element in list(content.iterfind("{*}body//*")):
            its = attributes(element)
            _edit_element(package, element, inherited(styles, its.get("style-name", "")) | its)
        for note in list(content.iter("{*}annotation")):
            package.set_aside(wording.COMMENTS, [comment(_text(note), note.findtext("{*}creator", ""))])
            # anydoc would run its author, date and text into the sentence.
            note.clear(keep_tail=True)
        for sheets in content.iter("{*}spreadsheet"):
            package.set_aside(wording.SHAPES, map(_text, sheets.iter("{*}text-box", "{*}custom-shape")))
        margins = [*common.iter(*_MARGINS), *content.iter(*_MARGINS)]
        package.set_aside(
            wording.MARGINS, (_text(each) for each in margins if attributes(each).get("display") != "false")
        )
    if b"opendocument.chart" in package.parts.get("META-INF/manifest.xml", b""):
        package.notes.add(wording.EMBEDDED)


def _styles(root: Element) -> Styles:
    return {
        its.get("name", ""): (
            its.get("parent-style-name", ""),
            {name: value for group in style for name, value in attributes(group).items()},
        )
        for style in root.iter("{*}style")
        if (its := attributes(style))
    }


def _edit_element(package: Package, element: Element, properties: dict[str, str]) -> None:
    kind = local_name(element)
    if properties.get("display") == "none" or properties.get("is-hidden") == "true":
        if _text(element).strip():
            package.notes.add(wording.HIDDEN_TEXT)
        element.clear(keep_tail=True)
    elif kind == "span" and (marks := _marks(properties.get("text-position", ""))) != LEVEL:
        element.text = marks[0] + (element.text or "")
        etree.SubElement(element, element.tag).text = marks[1]
    elif kind == "page" and properties.get("visibility") == "hidden":
        package.notes.add(wording.HIDDEN_SLIDES)
    elif properties.get("visibility") in ("collapse", "filter") or (kind, properties.get("display")) == (
        "table",
        "false",
    ):
        package.notes.add(wording.HIDDEN_CELLS)
    elif kind == "object-ole":
        package.notes.add(wording.EMBEDDED)


def _marks(position: str) -> Marks:
    """A position is a word or a percentage, and then a size."""
    if percentage := re.match(r"-?\d+", position):
        return marks_for(int(percentage[0]))
    return RAISED if position.startswith("super") else LOWERED if position.startswith("sub") else LEVEL


def _text(element: Element) -> str:
    return " ".join(map(_words, list(element.iter("{*}p", "{*}h")) or [element]))


def _words(element: Element) -> str:
    if local_name(element) in _GAPS:
        return " "
    return (element.text or "") + "".join(_words(child) + (child.tail or "") for child in element)
