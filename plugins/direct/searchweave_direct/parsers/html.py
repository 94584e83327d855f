"""An HTML page as the Markdown of its main content."""

import re
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from lxml import etree, html  # type: ignore[import-untyped]

from searchweave_direct.parsers import Document, UnreadableError
from searchweave_direct.parsers.blocks import Element, flatten_layout_tables, plain_code, replace, text_of
from searchweave_direct.parsers.content import link_share, main_content

_OPTIONS = ConversionOptions(
    extract_metadata=False,
    compact_tables=True,
    hidden_content="reachable",
    sup_symbol="^",
    bullets="-",
    preprocessing=PreprocessingOptions(enabled=False),
)
# A browser reads on after these end tags, and libxml2 does not.
_END_TAGS = re.compile(r"</(body|html)\s*>", re.IGNORECASE)
# lxml reads these characters, written out or as references, but refuses to have them set.
_CONTROL = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#0*([1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d);?"
    r"|&#[xX]0*(?i:([1-8bcef]|1[\da-f]|fff[ef])(?![\da-f]));?"
)
_REFRESH = re.compile(r"""\s*\d[\d.]*\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)
_LINK_SCHEMES = ("http:", "https:", "ftp:", "mailto:")
_PERMALINK_MARKS = ("#", "¶", "§", "🔗", "\uf0c1", "\u200b")
_LINK_TARGET = re.compile(r"\]\([^)\s]*\)")
_SPACE = re.compile(r"[ \t\r\n]+")
_SHORT_CHARS = 300


def read_html(text: str, url: str) -> Document:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    page = etree.fromstring(_CONTROL.sub("", _END_TAGS.sub("", text)).encode(), parser)
    if parser.error_log.filter_from_fatals():
        raise UnreadableError("its HTML is nested too deeply to read")
    if page is None:
        raise UnreadableError("it is empty")
    title = _title(page)
    base = _absolute(page.xpath("string(//base/@href)"), url) or url
    refresh = _refresh(page, base)
    is_article = _calls_itself_an_article(page)
    is_scripted = page.xpath("count(//script) >= 8")

    plain_code(page)
    _resolve_links(page, base, url)
    main = main_content(page)
    flatten_layout_tables(main)
    _simplify(main)
    # An older news site marks nothing, but it is full of scripts and links, as a manual seldom is.
    is_news = is_article or (is_scripted and main is page and link_share(main) > 0.25)
    is_front_page = urlsplit(url).path in ("", "/")
    content = (is_news and not is_front_page and _story(main)) or _markdown(main)

    if refresh and refresh.partition("#")[0] != url.partition("#")[0] and len(text_of(main)) < _SHORT_CHARS:
        return Document(content, title, redirect=refresh)
    if not content:
        raise UnreadableError("it has no text; it may need JavaScript")
    return Document(content, title)


def _title(page: Element) -> str:
    paths = ("//title[not(ancestor::svg)]", "//meta[@property='og:title']/@content", "//h1")
    return next(filter(None, (" ".join(page.xpath(f"string({path})").split()) for path in paths)), "")


def _refresh(page: Element, base: str) -> str:
    for meta in page.xpath("//meta[@http-equiv][not(ancestor::noscript)]"):
        if meta.get("http-equiv").lower() == "refresh" and (target := _REFRESH.match(meta.get("content", ""))):
            return _absolute(target[1], base)
    return ""


def _calls_itself_an_article(page: Element) -> bool:
    types = page.xpath(
        "//meta[@property='og:type']/@content | //@itemtype | //script[@type='application/ld+json']/text()"
    )
    return any(re.search(r'(^article|Article|BlogPosting)("|$)', kind) for kind in types)


def _absolute(link: str, base: str) -> str:
    with suppress(ValueError):
        return urljoin(base, link.strip())
    return ""


def _resolve_links(page: Element, base: str, url: str) -> None:
    """Make each link absolute, or a bare `#` if it stays within the page."""
    here = url.partition("#")[0]
    for link in page.xpath("//a[@href]"):
        target = _absolute(link.get("href"), base)
        link.set("href", target if target.startswith(_LINK_SCHEMES) and target.partition("#")[0] != here else "#")


def _simplify(main: Element) -> None:
    """Leave out what would cost a reader words and tell it nothing."""
    for formula in list(main.iter("math")):
        if tex := formula.get("alttext") or formula.xpath("string(.//annotation[@encoding='application/x-tex'])"):
            replace(formula, f"${tex.strip()}$")
    for image in list(main.iter("img")):
        is_icon = image.xpath("ancestor::a and not(ancestor::td)")
        replace(image, "" if is_icon else image.get("alt", ""))
    for link in list(main.iter("a")):
        href, label = link.get("href", "#"), text_of(link)
        link.attrib.pop("title", None)
        if "href" in link.attrib and href == "#" and label in _PERMALINK_MARKS:
            replace(link, "")
        elif href == "#" or not label:
            link.tag = "span"
    for item in main.xpath(".//li[not(normalize-space())]"):
        replace(item, "")
    for summary in main.iter("summary"):
        summary.tag = "div"
    for tab in main.iter("label", "button"):
        tab.tail = " " + (tab.tail or "")


def _story(main: Element) -> str:
    """The story alone, if teasers surround it. trafilatura is good at finding it, but damages code and tables."""
    if main.xpath(".//pre | .//table"):
        return ""
    import trafilatura

    page = html.tostring(main, encoding="unicode", with_tail=False)
    story = trafilatura.extract(
        f"<html><body>{page}</body></html>",
        output_format="markdown",
        include_comments=False,
        include_links=True,
        fast=True,
    )
    length = len(_LINK_TARGET.sub("", story or ""))
    return story if story and _SHORT_CHARS < length < 0.95 * len(text_of(main)) else ""


def _markdown(main: Element) -> str:
    # The converter would keep the source's line breaks, and in a list it does not always indent what follows one.
    for text in main.xpath(".//text()[contains(., '\n')][not(parent::code/parent::pre)]"):
        setattr(text.getparent(), "tail" if text.is_tail else "text", _SPACE.sub(" ", text))
    result = convert(html.tostring(main, encoding="unicode", with_tail=False), _OPTIONS)
    if any("depth" in str(warning.kind).lower() for warning in result.warnings):
        raise UnreadableError("its HTML is nested too deeply to read")
    return (result.content or "").strip()
