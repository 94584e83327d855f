"""Edits to EPUB books. Chapters are edited as bytes, since many are not well-formed XML."""

import posixpath
import re

from searchweave_direct.parsers import UnreadableError
from searchweave_direct.parsers.office.marks import LOWERED, RAISED, Marks
from searchweave_direct.parsers.office.package import Package, attributes, resolve
from searchweave_direct.parsers.office.wording import DAMAGED

# Each shift's tag, and the styles that do the same: an alignment, or an offset of at least 0.2 em.
_SHIFTS = {
    RAISED: (b"sup", rb"vertical-align:\s*super|(?<![\w-])(top:\s*-|bottom:\s*)0?\.[2-9]\d*em"),
    LOWERED: (b"sub", rb"vertical-align:\s*sub|(?<![\w-])(top:\s*|bottom:\s*-)0?\.[2-9]\d*em"),
}


def edit(package: Package) -> None:
    chapters = _chapters(package)
    # Without its zero bytes, markup in UTF-16 reads as ASCII.
    markup = {name: package.parts.get(name, b"").replace(b"\0", b"") for name in chapters}
    readable = [name for name in chapters if re.search(rb"<(\w+:)?body\b", markup[name])]
    if unread := len(chapters) - len(readable):
        cause = "locked (DRM)" if "META-INF/encryption.xml" in package.parts else "damaged or missing"
        if not readable:
            raise UnreadableError(f"it is a book whose chapters are {cause}")
        package.notes.add(f"Chapters that are {cause} were left out: {unread} of the book's {len(chapters)}.")
    if not all(re.search(rb"</(\w+:)?body|<body[^<>]*/>", markup[name]) for name in readable):
        package.notes.add(DAMAGED)
    style_sheets = b"".join(content for name, content in package.parts.items() if name.endswith(".css"))
    for marks, (_, style) in _SHIFTS.items():
        classes = _classes(style_sheets, style)
        for name in readable:
            package.parts[name] = _marked(package.parts[name], marks, classes)


def _chapters(package: Package) -> list[str]:
    listing = attributes(package.parse("META-INF/container.xml").find(".//{*}rootfile")).get("full-path", "")
    book = package.parse(listing)
    # A page of a comic, or a cover, may be a bare picture.
    pictures = {item.get("id") for item in book.iter("{*}item") if item.get("media-type", "").startswith("image/")}
    files = {item.get("id"): item.get("href", "") for item in book.iter("{*}item")}
    order = (files.get(key, "") for entry in book.iter("{*}itemref") if (key := entry.get("idref")) not in pictures)
    return list(dict.fromkeys(resolve(posixpath.dirname(listing), file) for file in order))


def _classes(style_sheet: bytes, style: bytes) -> set[bytes]:
    """The classes whose rules match this pattern."""
    rules = (rule.rpartition(b"{") for rule in style_sheet.split(b"}"))
    selectors = b",".join(selector for selector, _, declarations in rules if re.search(style, declarations))
    return set(re.findall(rb"\.([\w-]+)\s*(?:,|$)", selectors))


def _marked(chapter: bytes, marks: Marks, classes: set[bytes]) -> bytes:
    tag, style = _SHIFTS[marks]
    start, end = (b"&#%d;" % ord(mark) for mark in marks)
    classes = classes | _classes(b"".join(re.findall(rb"<style[^<>]*>([^<]*)", chapter)), style)

    def mark_span(span: re.Match[bytes]) -> bytes:
        is_shifted = re.search(style, span[1]) or classes.intersection(re.findall(rb"[\w-]+", span[1]))
        return b"<span%b>%b%b%b" % (span[1], start, span[2], end) if is_shifted else span[0]

    chapter = re.sub(rb"<span(\s[^<>]*)(?<!/)>([^<]+)", mark_span, chapter)
    chapter = re.sub(rb"<%b\b[^<>]*(?<!/)>" % tag, lambda opening: opening[0] + start, chapter)
    return chapter.replace(b"</%b>" % tag, end + b"</%b>" % tag)
