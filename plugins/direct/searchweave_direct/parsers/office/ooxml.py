"""Edits to Word, Excel and PowerPoint files."""

import posixpath
import re
from collections import defaultdict
from itertools import islice, takewhile

from searchweave_direct.parsers.html.tree import Element
from searchweave_direct.parsers.office import wording
from searchweave_direct.parsers.office.marks import LEVEL, LOWERED, RAISED, Marks, marks_for
from searchweave_direct.parsers.office.package import (
    Package,
    Styles,
    attributes,
    comment,
    inherited,
    local_name,
    resolve,
)
from searchweave_direct.parsers.office.sheets import split_long_sheets

_TEXT_PARTS = ("slide", "worksheet", "sharedStrings", "footnotes", "endnotes", "chart", "diagramData")
_ON = ("1", "true", "on")
_ALIGNMENTS = {"superscript": RAISED, "subscript": LOWERED}
# The Symbol font draws these in the place of Latin letters and signs. Word also stores them from U+F000 on.
_SYMBOLS = {
    offset + start + index: symbol
    for start, symbols in {
        0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
        0xA1: "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
    }.items()
    for index, symbol in enumerate(symbols)
    for offset in (0, 0xF000)
}


def edit(package: Package) -> None:
    related = _related_parts(package)
    if related["worksheet"] and related["officeDocument"]:
        split_long_sheets(package, related["officeDocument"][0])
    styles = {
        attributes(style).get("styleId", ""): (_value(style, "basedOn"), _properties(style))
        for name in related["styles"]
        for style in package.parse(name).iterfind("{*}style")
    }
    commented: dict[str, str] = {}
    # Comments go last, since the document says what each is about.
    names = sorted((name for name in package.parts if name.endswith(".xml")), key=lambda name: "comments" in name)
    for root in package.editing(*names):
        for run in list(root.iter("{*}r")):
            _edit_run(package, run, styles)
        _reveal(package, root)
        commented |= _commented_text(root)
        _set_aside(package, root, commented)


def _related_parts(package: Package) -> defaultdict[str, list[str]]:
    """The names of the parts of each type. Notes any that should hold text and is missing."""
    related = defaultdict(list)
    for name in (name for name in package.parts if name.endswith(".rels")):
        for relation in package.parse(name):
            kind = posixpath.basename(relation.get("Type", ""))
            target = resolve(posixpath.dirname(posixpath.dirname(name)), relation.get("Target", ""))
            if target in package.parts:
                related[kind].append(target)
            elif kind in _TEXT_PARTS:
                package.notes.add(wording.DAMAGED)
    return related


def _value(parent: Element, path: str) -> str:
    return attributes(parent.find("{*}" + path)).get("val", "")


def _properties(owner: Element) -> dict[str, str]:
    """The text properties of a run or style. PowerPoint has them as attributes, Word and Excel as elements."""
    if (properties := owner.find("{*}rPr")) is None:
        return {}
    children = ((local_name(child), attributes(child)) for child in properties)
    return attributes(properties) | {name: its.get("val", its.get("ascii", "on")) for name, its in children}


def _edit_run(package: Package, run: Element, styles: Styles) -> None:
    properties = _properties(run)
    if styles:
        paragraph_style = _value(next(run.iterancestors("{*}p"), run), "pPr/{*}pStyle")
        properties = inherited(styles, paragraph_style) | inherited(styles, properties.get("rStyle", "")) | properties
    # anydoc skips these, which would turn "10-20" into "1020" and "5 μg" into "5 g".
    for child in list(run.iterchildren("{*}noBreakHyphen", "{*}sym", "{*}ruby")):
        child.text = _text_in_place_of(child)
        child.tag = run.tag.removesuffix("r") + "t"
        del child[:]
    start, end = _marks(properties)
    for text in (text for text in run.iterchildren("{*}t") if text.text):
        if properties.get("vanish") in _ON:
            package.notes.update([wording.HIDDEN_TEXT] if text.text.strip() else [])
            text.text = ""
        else:
            text.text = start + text.text.translate(_SYMBOLS if properties.get("rFonts") == "Symbol" else {}) + end


def _text_in_place_of(element: Element) -> str:
    if local_name(element) == "noBreakHyphen":
        return "-"
    if local_name(element) == "ruby":
        return f"{_text(element.find('{*}rubyBase'))}({_text(element.find('{*}rt'))})"
    symbol = attributes(element)
    return _SYMBOLS.get(int(symbol.get("char", "0"), 16), "\ufffd") if symbol.get("font") == "Symbol" else "\ufffd"


def _marks(properties: dict[str, str]) -> Marks:
    if marks := _ALIGNMENTS.get(properties.get("vertAlign", "")):
        return marks
    # PowerPoint's baseline is in thousandths of a per cent, and Word's position in half points. A nudge is only layout.
    for name, least in (("baseline", 10_000), ("position", 4)):
        if re.fullmatch(r"-?\d+", shift := properties.get(name, "")) and abs(int(shift)) >= least:
            return marks_for(int(shift))
    return LEVEL


def _reveal(package: Package, root: Element) -> None:
    """Show what is hidden in a workbook, and the formulas that were saved without their results."""
    kind = local_name(root)
    if kind == "sld" and root.get("show") in ("0", "false"):
        package.notes.add(wording.HIDDEN_SLIDES)
    if kind not in ("workbook", "worksheet"):
        return
    for element in root.iter("{*}sheet", "{*}row", "{*}col"):
        if element.attrib.pop("hidden", "") in _ON or element.attrib.pop("state", "visible") != "visible":
            package.notes.add(wording.HIDDEN_CELLS)
    for formula in list(root.iterfind("{*}sheetData/*/*/{*}f")):
        cell = formula.getparent()
        if formula.text and cell.get("t", "n") == "n" and not cell.findtext("{*}v"):
            cell[:] = [formula]
            cell.set("t", "str")
            formula.tag, formula.text = formula.tag.removesuffix("f") + "v", f"={formula.text}"


def _commented_text(root: Element) -> dict[str, str]:
    """The first words that each of Word's comments is about, by its id."""
    return {
        attributes(start).get("id", ""): f'"{words[:80]}"'
        for start in root.iter("{*}commentRangeStart")
        if (words := _text_of_range(start))
    }


def _text_of_range(start: Element) -> str:
    siblings = takewhile(lambda each: local_name(each) != "commentRangeEnd", islice(start.itersiblings(), 20))
    return "".join(map(_text, siblings)).strip()


def _set_aside(package: Package, root: Element, commented: dict[str, str]) -> None:
    """Keep the text that anydoc skips."""
    kind = local_name(root)
    if kind in ("hdr", "ftr"):
        watermarks = [shape.get("string", "") for shape in root.iter("{*}textpath")]
        package.set_aside(wording.MARGINS, [*watermarks, *map(_text, root.iter("{*}p"))])
    elif kind == "worksheet":
        # Excel writes fonts, alignment and fields as codes after an ampersand.
        codes = r'&(?:(&)|"[^"]*"|K\w\w[\w+-]\w{3}|\d+|\w)'
        margins = (
            re.sub(codes, lambda code: code[1] or " ", margin.text or "")
            for margin in root.iterfind("{*}headerFooter/*")
        )
        package.set_aside(wording.MARGINS, margins)
        if root.find("{*}hyperlinks") is not None:
            package.notes.add(wording.LINKS)
    elif kind in ("sld", "sldMaster"):
        # What is no placeholder on a master shows on every slide.
        for shape in root.iter("{*}sp"):
            placeholder = shape.find("*/*/{*}ph")
            if attributes(placeholder).get("type") == "ftr" if kind == "sld" else placeholder is None:
                package.set_aside(wording.MARGINS, [_text(shape)])
    elif kind == "wsDr":
        package.set_aside(wording.SHAPES, map(_text, root.iter("{*}txBody")))
    elif kind in ("comments", "cmLst"):
        for element in root.iter("{*}comment", "{*}cm"):
            its = attributes(element)
            subject = its.get("ref") or commented.get(its.get("id", ""), "")
            package.set_aside(wording.COMMENTS, [comment(_text(element), its.get("author", ""), subject)])
    embedded = ("{*}graphicFrame",) if kind == "wsDr" else ("{*}altChunk", "{*}OLEObject", "{*}oleObj", "{*}oleObject")
    if next(root.iter(*embedded), None) is not None:
        package.notes.add(wording.EMBEDDED)


def _text(element: Element) -> str:
    pieces = element.iter("{*}t", "{*}text", "{*}p", "{*}tab", "{*}br")
    return "".join(piece.text or " " for piece in pieces)
