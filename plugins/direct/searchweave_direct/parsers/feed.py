"""An RSS or Atom feed as Markdown: a section for each entry, with its link and date."""

import re
from html import escape, unescape

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers import Document
from searchweave_direct.parsers.html.links import absolute
from searchweave_direct.parsers.html.markdown import to_markdown
from searchweave_direct.parsers.html.page import Page
from searchweave_direct.parsers.html.tree import HEADINGS, Element, parse, raw_text, text_of

_ATOM = "{http://www.w3.org/2005/Atom}"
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
    parts = [title and f"# {title}", _markdown(_field(channel, "description", "subtitle"), url)]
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
        _plain(_field(entry, "pubDate", "published", "date", "updated")),
        _plain(author if name is None else name),
        *(f"<{link.replace(' ', '%20')}>" for link in dict.fromkeys(links) if link.startswith(("http:", "https:"))),
    ]
    body = _field(entry, "encoded", "content", "description", "summary")
    body = entry.find("{*}group/{*}description") if body is None else body
    return [
        f"## {_plain(_field(entry, 'title')) or 'Untitled'}",
        " · ".join(filter(None, facts)),
        _markdown(body, base),
    ]


def _field(parent: Element, *names: str) -> Element:
    """The first of these children that has any text, or None."""
    found = (child for name in names for child in parent.iterchildren(f"{{*}}{name}"))
    return next((child for child in found if text_of(child)), None)


def _html(field: Element) -> str:
    if len(field):
        for part in field.iter(etree.Element):
            part.tag = etree.QName(part).localname
        field.tag = "div"
        return str(etree.tostring(field, method="html", encoding="unicode", with_tail=False))
    is_text = field.tag.startswith(_ATOM) and "html" not in field.get("type", "")
    return escape(raw_text(field)) if is_text else raw_text(field)


def _plain(field: Element) -> str:
    if field is None:
        return ""
    return text_of(parse(raw_text(field))) if field.get("type") == "html" else text_of(field)


def _markdown(field: Element, base: str) -> str:
    if field is None:
        return ""
    tree = Page(_html(field), base).tree
    # An entry's own headings go below its title.
    for heading in list(tree.iter(*HEADINGS)):
        heading.tag = f"h{min(int(heading.tag[1]) + 2, 6)}"
    return to_markdown(tree)[0]
