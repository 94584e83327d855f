"""An RSS or Atom feed as Markdown: a section for each entry, with its link and date."""

import re
from base64 import b64decode
from contextlib import suppress
from html import escape, unescape

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers import Document
from searchweave_direct.parsers.html.links import absolute
from searchweave_direct.parsers.html.markdown import to_markdown
from searchweave_direct.parsers.html.page import Page
from searchweave_direct.parsers.html.tree import HEADINGS, Element, parse, raw_text, text_of

_ATOM = ("{http://www.w3.org/2005/Atom}", "{http://purl.org/atom/ns#}")
_MEDIA = "{http://search.yahoo.com/mrss"
# These modules give an entry's own fields. Other extensions reuse the names for other things.
_CORE_MODULES = ("{http://purl.org/dc/", "{http://purl.org/rss/1.0/modules/content", "{http://www.w3.org/1999/xhtml")
_ENTITY = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?:#?\w+;)?", re.DOTALL)


def read_feed(text: str, url: str) -> Document | None:
    """None if the text is some other XML, or too broken to read without loss."""
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, remove_comments=True, huge_tree=True)
    try:
        root = etree.fromstring(_with_xml_entities(text).strip().encode(), parser, base_url=url)
    except etree.XMLSyntaxError:
        return None
    channel = next(root.iter("{*}channel", "{*}feed"), None)
    if channel is None:
        return None
    title = _plain(_field(channel, "title"))
    parts = [title and f"# {title}", _markdown(_field(channel, "description", "subtitle", "tagline"), url)]
    for entry in root.iter("{*}item", "{*}entry"):
        parts += _entry(entry, entry.base or url)
    return Document("\n\n".join(filter(None, parts)), title)


def _with_xml_entities(text: str) -> str:
    """Feeds often hold HTML's entities, or a bare ampersand, which XML forbids outside CDATA."""
    return _ENTITY.sub(lambda found: found[1] or escape(unescape(found[0])), text)


def _entry(entry: Element, base: str) -> list[str]:
    links = [
        absolute(link.get("href") or link.get("url") or text_of(link), base)
        for link in sorted(
            entry.iterchildren("{*}link", "{*}enclosure"), key=lambda link: link.get("rel", "alternate") != "alternate"
        )
        if link.get("rel", "alternate") in ("alternate", "enclosure")
    ] or [_plain(_field(entry, "guid", "id"))]
    author = _field(entry, "creator", "author")
    name = None if author is None else _field(author, "name")
    facts = [
        _plain(_field(entry, "pubDate", "published", "issued", "date", "created", "updated", "modified")),
        _plain(author if name is None else name),
        *(f"<{link.replace(' ', '%20')}>" for link in dict.fromkeys(links) if link.startswith(("http:", "https:"))),
    ]
    body = _field(entry, "encoded", "body", "content", "description", "summary")
    body = entry.find("{*}group/{*}description") if body is None else body
    return [
        f"## {_plain(_field(entry, 'title')) or 'Untitled'}",
        " · ".join(filter(None, facts)),
        _markdown(body, base),
    ]


def _field(parent: Element, *names: str) -> Element:
    """The first of these children that has any text, or None. An extension's field is the last resort."""
    found = [child for name in names for child in parent.iterchildren(f"{{*}}{name}") if text_of(child)]
    # A <media:content> is an attachment, and its text the credit.
    found = [child for child in found if not (child.tag.startswith(_MEDIA) and child.tag.endswith("}content"))]
    return min(found, key=lambda child: _is_extension(child, parent), default=None)


def _is_extension(field: Element, parent: Element) -> bool:
    is_native = etree.QName(field).namespace == etree.QName(parent).namespace
    return not (is_native or field.tag.startswith(_CORE_MODULES))


def _text(field: Element) -> str:
    """Atom 0.3 may give a field in base64."""
    if field.get("mode") == "base64":
        with suppress(ValueError):
            return b64decode(raw_text(field)).decode()
    return raw_text(field)


def _html(field: Element) -> str:
    if len(field):
        for part in field.iter(etree.Element):
            part.tag = etree.QName(part).localname
        field.tag = "div"
        return str(etree.tostring(field, method="html", encoding="unicode", with_tail=False))
    is_text = field.tag.startswith(_ATOM) and "html" not in field.get("type", "")
    return escape(_text(field)) if is_text else _text(field)


def _plain(field: Element) -> str:
    if field is None:
        return ""
    is_escaped_html = field.get("type") in ("html", "text/html") and not len(field)
    return text_of(parse(_text(field))) if is_escaped_html else " ".join(_text(field).split())


def _markdown(field: Element, base: str) -> str:
    if field is None:
        return ""
    tree = Page(_html(field), base).tree
    # An entry's own headings go below its title.
    for heading in list(tree.iter(*HEADINGS)):
        heading.tag = f"h{min(int(heading.tag[1]) + 2, 6)}"
    return to_markdown(tree)[0]
