"""Moving content to where a browser shows it: streamed parts, shadow trees and inline frames."""

import re

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers.html.tree import Element, parse, remove

# React's calls that fill a placeholder with a segment.
_COMPLETION = re.compile(r"""\$R(?:C|R|S)\(\s*["']([^"']+)["']\s*,\s*["']([^"']+)["']""")
_PLACEHOLDER = re.compile(r"(.*)[BP](:[\da-f]+)")


def assemble(page: Element) -> None:
    _place_streamed_parts(page)
    etree.strip_tags(page, etree.Comment)
    for template in reversed(page.xpath("//template[@shadowrootmode or @shadowroot]")):
        _attach_shadow(template)
    for frame in page.xpath("//iframe[@srcdoc]"):
        document = parse(frame.get("srcdoc"))
        etree.strip_tags(document, etree.Comment)
        remove(frame)
        frame.append(document)
    etree.strip_elements(page, "template", with_tail=False)


def _place_streamed_parts(page: Element) -> None:
    """React sends a slow part at the end of the page, hidden, with a script that swaps it for its placeholder."""
    placeholders = [each for each in page.xpath("//template[@id]") if _PLACEHOLDER.fullmatch(each.get("id"))]
    if not placeholders:
        return
    segments = {each.get("id"): each for each in page.xpath("//*[contains(@id, 'S:')]")}
    calls = [pair for script in page.xpath("//script/text()") for pair in _COMPLETION.findall(script)]
    partners = dict(calls) | {second: first for first, second in calls}
    for placeholder in placeholders:
        name = placeholder.get("id")
        segment = segments.pop(partners.get(name) or _PLACEHOLDER.sub(r"\1S\2", name), None)
        if segment is None or segment in placeholder.iterancestors():
            continue
        _drop_fallback(placeholder)
        remove(placeholder)
        _move_content(segment, placeholder)


def _drop_fallback(placeholder: Element) -> None:
    """What is shown meanwhile lies between the comments `$?` and `/$`, and such pairs nest."""
    opening = placeholder.getprevious()
    if opening is None or opening.tag is not etree.Comment or opening.text != "$?":
        return
    depth, fallback = 0, list[Element]()
    for sibling in placeholder.itersiblings():
        if sibling.tag is etree.Comment and "$" in sibling.text:
            depth += -1 if sibling.text == "/$" else 1
        if depth < 0:
            placeholder.tail = None
            for each in fallback:
                placeholder.getparent().remove(each)
            return
        fallback.append(sibling)


def _attach_shadow(template: Element) -> None:
    """The host shows its shadow tree, with its own children in the slots."""
    host = template.getparent()
    slots = {slot.get("name", ""): slot for slot in reversed(list(template.iter("slot")))}
    assigned: dict[str, list[Element]] = {}

    def assign_text(text: str | None) -> None:
        if text and (text.strip() or "" in assigned):
            assigned.setdefault("", []).append(host.makeelement("span"))
            assigned[""][-1].text = text

    assign_text(host.text)
    for child in host:
        if child is not template:
            assigned.setdefault(child.get("slot", ""), []).append(child)
        assign_text(child.tail)
        child.tail = None
    host.text = None
    template.tag = "span"
    for name, children in assigned.items():
        # A browser hides what no slot takes, but a script may add the slot.
        slot = slots[name] if name in slots else etree.SubElement(template, "slot")
        remove(slot)
        slot.extend(children)


def _move_content(source: Element, target: Element) -> None:
    target.text, source.text = source.text, None
    target.extend(list(source))
