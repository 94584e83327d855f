"""An HTML page as Markdown: its content, and all that it shows."""

import re

from searchweave_direct.parsers import Document, UnreadableError
from searchweave_direct.parsers.html.assembly import assemble
from searchweave_direct.parsers.html.boxes import boxes_of
from searchweave_direct.parsers.html.code import plain_code
from searchweave_direct.parsers.html.content import choose, prune
from searchweave_direct.parsers.html.declared import declared_by
from searchweave_direct.parsers.html.elements import label_icon_cells, show
from searchweave_direct.parsers.html.formulas import may_hold_formulas, plain_formulas
from searchweave_direct.parsers.html.hidden import drop_unseen
from searchweave_direct.parsers.html.layout import Layout
from searchweave_direct.parsers.html.links import absolute, resolve_links
from searchweave_direct.parsers.html.markdown import to_markdown
from searchweave_direct.parsers.html.scorer import Scorer, fitted_scorer
from searchweave_direct.parsers.html.sections import align_sections
from searchweave_direct.parsers.html.shells import SHORT_BYTES, is_shell, scripts_of
from searchweave_direct.parsers.html.tables import plain_tables
from searchweave_direct.parsers.html.tree import CONTROL, Element, parse

_REFRESH = re.compile(r"""\s*\d[\d.]*\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)


class Page:
    """A parsed page, as a browser would show it, before its content is chosen."""

    def __init__(self, text: str, url: str) -> None:
        self.tree = tree = parse(text)
        assemble(tree)
        base = absolute(tree.xpath("string(//base/@href)"), url) or url
        self.refresh = _refresh(tree, base)
        self.alternate = _alternate(tree, base)
        self.scripts = scripts_of(tree, len(text))
        self.declared = declared_by(tree, url)
        if may_hold_formulas(text):
            plain_formulas(tree)
        self.links = resolve_links(tree, base, url)
        label_icon_cells(tree)
        drop_unseen(tree)
        plain_code(tree)
        show(tree)
        plain_tables(tree)
        align_sections(tree)
        self.layout = Layout(boxes_of(tree))


def read_html(text: str, url: str, scorer: Scorer | None = None) -> Document:
    page = Page(text, url)
    kept, left_out_chars = choose(page.layout, page.declared, scorer or fitted_scorer())
    chosen = set(kept)
    is_outside = {block.element: block not in chosen for block in page.layout.blocks}
    is_outside |= dict.fromkeys(page.tree.iter(CONTROL), True)
    date_line = f"Published {page.declared.published}" if page.declared.published and kept else ""
    content = full = to_markdown(page.tree, is_outside, date_line)
    if full.outside:
        prune(page.layout.boxes, kept)
        content = to_markdown(page.tree, first_line=date_line)
    leads_elsewhere = page.refresh and page.refresh.partition("#")[0] != url.partition("#")[0]
    if leads_elsewhere and sum(block.own_size for block in kept) < SHORT_BYTES:
        return Document(content.text, page.declared.title, redirect=page.refresh)
    needs_scripts = is_shell(page.scripts, kept, len(full.text))
    if not (full.text or needs_scripts or page.alternate):
        raise UnreadableError("it has no text")
    return Document(
        content.text,
        page.declared.title,
        anchors=content.anchors,
        links=page.links,
        needs_scripts=needs_scripts,
        alternate=page.alternate,
        full_text=full.text if full.outside else "",
        full_anchors=full.anchors if full.outside else None,
        outside=full.outside,
        left_out_chars=left_out_chars,
    )


def fragment_to_markdown(text: str, url: str) -> str:
    """All of a piece of HTML, such as a feed's entry."""
    return to_markdown(Page(text, url).tree).text


def _refresh(page: Element, base: str) -> str:
    for meta in page.xpath("//meta[@http-equiv][not(ancestor::noscript)]"):
        if meta.get("http-equiv").lower() == "refresh" and (target := _REFRESH.match(meta.get("content", ""))):
            return absolute(target[1], base)
    return ""


def _alternate(page: Element, base: str) -> str:
    """The page's own Markdown. `llms.txt` is linked in the same way, but describes the whole site."""
    for link in page.xpath("//link[@href][contains(@type, 'markdown')][not(@hreflang)]"):
        target = absolute(link.get("href"), base)
        if "alternate" in link.get("rel", "").lower().split() and not re.search(r"/llms[\w-]*\.txt", target):
            return target
    return ""
