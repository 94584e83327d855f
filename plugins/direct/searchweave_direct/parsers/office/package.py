"""The ZIP archive of a document while it is edited, and what the reader must be told about it."""

import io
import posixpath
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers import MAX_BYTES, UnreadableError
from searchweave_direct.parsers.html.tree import Element
from searchweave_direct.parsers.office.wording import DAMAGED

ENCRYPTED = "it is encrypted, and needs a password"

# Each style's parent and own properties, by its name.
Styles = dict[str, tuple[str, dict[str, str]]]

_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)


class Package:
    def __init__(self, body: bytes) -> None:
        try:
            archive = zipfile.ZipFile(io.BytesIO(body))
        except zipfile.BadZipFile:
            raise UnreadableError("it is a damaged archive or document") from None
        members = archive.infolist()
        if any(member.flag_bits & 1 for member in members):
            raise UnreadableError(ENCRYPTED)
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise UnreadableError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
        self.parts: dict[str, bytes] = {}
        self.notes: set[str] = set()
        self._asides: defaultdict[str, list[str]] = defaultdict(list)
        for member in members:
            try:
                self.parts[member.filename] = archive.read(member)
            except (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError):
                self.notes.add(DAMAGED)

    def parse(self, name: str) -> Element:
        """The root of a part. One that is missing or damaged is noted, and gives an empty element."""
        try:
            return etree.fromstring(self.parts[name], _PARSER)
        except (KeyError, etree.XMLSyntaxError):
            self.notes.add(DAMAGED)
            return etree.Element("unreadable")

    def editing(self, *names: str) -> Iterator[Element]:
        """Yield each part's root, and save it afterwards. A damaged part stays as it is, for anydoc to salvage."""
        for name in names:
            if len(root := self.parse(name)):
                yield root
                self.parts[name] = etree.tostring(root, encoding="utf-8")

    def set_aside(self, heading: str, lines: Iterable[str]) -> None:
        """Keep text that anydoc skips, for the appendix. A single character is only a page number."""
        self._asides[heading] += (" ".join(line.split()) for line in lines if len(line.strip()) > 1)

    def appendix(self) -> str:
        return "\n\n".join(
            f"## {heading}\n\n" + "\n".join(f"- {line}" for line in dict.fromkeys(lines))
            for heading, lines in sorted(self._asides.items())
            if lines
        )

    def pack(self) -> bytes:
        """Move the parts into a new archive, which leaves the memory to anydoc."""
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name in list(self.parts):
                archive.writestr(name, self.parts.pop(name))
        return packed.getvalue()


def resolve(folder: str, target: str) -> str:
    """The name of the part that a reference from this folder leads to."""
    return posixpath.normpath(posixpath.join(folder, unquote(target))).lstrip("/")


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attributes(element: Element) -> dict[str, str]:
    """By local name, since namespaces differ between the versions of a format. None has no attributes."""
    return {} if element is None else {name.rpartition("}")[2]: value for name, value in element.items()}


def inherited(styles: Styles, name: str) -> dict[str, str]:
    """The properties of a style over those of its ancestors."""
    properties: dict[str, str] = {}
    seen = set()
    while name in styles and name not in seen:
        seen.add(name)
        name, own = styles[name]
        properties = own | properties
    return properties


def comment(text: str, author: str = "", subject: str = "") -> str:
    """One line for a comment: who wrote it, on what, and what it says."""
    label = " ".join(filter(None, [author, subject and f"on {subject}"]))
    return f"{label}: {text}" if label else text
