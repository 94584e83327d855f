"""Formulas as TeX between dollar signs: the author's own where the page has it, else rebuilt from what is drawn."""

import re
import unicodedata
from urllib.parse import unquote, unquote_plus

from lxml import etree  # type: ignore[import-untyped]

from searchweave_direct.parsers.html.tree import Element, parse, remove, replace, text_of

_SOURCES = ("data-math", "data-latex", "data-tex", "data-formula", "alttext")
_SIGNS = ("<math", "<MATH", "math/", "mjx-", "katex", "mwe-math", "data-mml", *_SOURCES)
# Each MathML element's children, in order, go into its pattern.
_PATTERNS = {
    "mfrac": r"\frac{0}{1}",
    "mroot": r"\sqrt[{raw[1]}]{0}",
    "msub": "{base}_{1}",
    "msup": "{base}^{1}",
    "msubsup": "{base}_{1}^{2}",
    "munder": r"\underset{1}{0}",
    "mover": r"\overset{1}{0}",
    "munderover": "{base}_{1}^{2}",
}
_SEPARATORS = {"mtable": r" \\ ", "mtr": " & ", "mlabeledtr": " & "}
_KATEX_STACKS = {"mfrac", "msupsub", "sqrt", "op-limits", "mtable", "accent", "katex-accent"}
_UNSEEN = ("annotation", "annotation-xml", "mphantom", "mjx-assistive-mml")
_GLYPH = re.compile(r"\bmjx-c([0-9A-F]{2,5})\b")
# A service that draws TeX takes it as one named parameter, or as the whole query.
_NAMED_TEX = re.compile(r"[?&](?:(?:la)?tex|math|formula|cht=tx&(?:[^&]*&)*?chl)=([^&]+)")
_TEX_SERVICE = re.compile(r"(latex|\btex\b|m(ath|ime)tex)[^?]*(?<!\.png|\.jpg)\?")
_TEX_COMMAND = re.compile(r"\\[a-zA-Z]{2}")
_PARAMETERS = re.compile(r"[\w-]+(=[\w.%-]*)?(&|$)")
_DRAWING_OPTION = re.compile(r"\\(dpi\{\d+\}|bg[_{]\w+\}?|inline\b)|&space;")
MAX_DEPTH = 100


def may_hold_formulas(markup: str) -> bool:
    """Much quicker than searching the tree."""
    return any(sign in markup for sign in _SIGNS)


def plain_formulas(page: Element) -> None:
    done: set[Element] = set()
    for formula in list(filter(_is_formula, page.iter())):
        if formula in done:
            continue
        done.update(formula.iter())
        if formula.tag == "script":
            _remove_drawings(formula)
        if tex := " ".join(_tex(formula).split()).strip("$"):
            tex = tex.replace("\ue020", r"\not ")  # KaTeX's private character for a stroke through a sign.
            replace(formula, f"${tex}$")


def tex_of_picture(image: Element) -> str:
    """The formula that a picture's address asks for, if any."""
    address = image.get("src", "")[:2000]
    if "?" not in address:
        return ""
    named, whole = _NAMED_TEX.search(address), unquote(address.partition("?")[2])
    if named:
        tex = unquote_plus(named[1])
    elif _TEX_COMMAND.search(whole) or (_TEX_SERVICE.search(address) and not _PARAMETERS.match(whole)):
        tex = whole
    else:
        return ""
    return " ".join(_DRAWING_OPTION.sub(" ", tex).split()).strip("$") if tex.isprintable() else ""


def _is_formula(element: Element) -> bool:
    if element.tag == "script":
        return bool(element.get("type", "").startswith("math/"))
    if element.tag == "svg":
        return element.find(".//*[@data-mml-node]") is not None
    if element.tag in ("td", "th"):
        return False  # A spreadsheet's export keeps a cell's formula in an attribute, and shows its value.
    classes = element.get("class", "")
    is_wrapper = classes == "katex" or classes.startswith("mwe-math-element")
    return is_wrapper or element.tag in ("math", "mjx-container") or any(map(element.get, _SOURCES))


def _remove_drawings(script: Element) -> None:
    """MathJax 2 puts a preview and the drawn formula just before its source."""
    for before in script.itersiblings(preceding=True):
        if not before.get("class", "").startswith(("MathJax", "mjx-chtml", "MJXc")) or (before.tail or "").strip():
            break
        remove(before)


def _tex(formula: Element) -> str:
    if formula.tag == "script":
        source = re.sub(r"%?\s*<!\[CDATA\[|%?\s*\]\]>", "", formula.text or "")
        return _drawn(parse(source)) if "mml" in formula.get("type") else source
    math = next(formula.iter("math"), formula)
    stated = [each.get(name) for each in (formula, math) for name in _SOURCES]
    # On a larger box, such an attribute is a switch and not a formula.
    if formula.find(".//p") is not None:
        return ""
    annotation = math.xpath("string(.//annotation[contains(@encoding, 'tex') or contains(@encoding, 'TeX')])")
    tex = next((each for each in [*stated, annotation] if each and each not in ("true", "false")), None)
    return str(tex or _drawn(math) or formula.xpath("string(.//@aria-label | .//img/@alt)"))


def _drawn(node: Element, depth: int = 0) -> str:
    """Reads MathML, and the drawings of MathJax and KaTeX."""
    if node.tag is etree.Comment:
        return ""
    kind = node.get("data-mml-node") or node.tag.removeprefix("mjx-")
    classes = node.get("class", "")
    if node.tag in _UNSEEN or depth > MAX_DEPTH:
        return "" if node.tag in _UNSEEN else text_of(node)
    if glyph := _GLYPH.search(f"{classes} mjx-c{node.get('data-c', '')}"):
        character = chr(int(glyph[1], 16))
        return unicodedata.normalize("NFKC", character) if character.isprintable() else ""
    if _KATEX_STACKS.intersection(classes.split()):
        return _katex(node, classes, depth)
    parts = [_drawn(child, depth + 1) for child in _operands(node, kind)]
    if kind in _PATTERNS and len(parts) >= 2 + kind.endswith(("subsup", "underover")):
        if kind == "mfrac" and node.get("linethickness", "").startswith("0"):
            return rf"{{{parts[0]} \atop {parts[1]}}}"
        base = parts[0] if len(parts[0]) == 1 or parts[0].isalnum() else f"{{{parts[0]}}}"
        return _PATTERNS[kind].format(*(f"{{{part}}}" for part in parts), raw=parts, base=base)
    if kind == "msqrt":
        return rf"\sqrt{{{''.join(parts).strip('√')}}}"
    if kind == "mfenced":
        return str(node.get("open", "(") + node.get("separators", ",")[:1].join(parts) + node.get("close", ")"))
    if kind == "mmultiscripts":
        return _multiscripts(node, parts)
    joined = (node.text or "").strip("\u200b\u2061\u2062\n") + _SEPARATORS.get(kind, "").join(parts)
    return (
        rf"\begin{{matrix}}{joined}\end{{matrix}}"
        if kind == "mtable"
        else joined
        if kind == "mtext"
        else joined.strip()
    )


def _operands(node: Element, kind: str) -> list[Element]:
    """A node's children in MathML's order, which MathJax changes to suit its drawing."""
    if node.tag.startswith("mjx-") and (kind in _PATTERNS or kind == "mtable"):
        paths = {
            "mfrac": ("*/mjx-num", "*/*/*/*/mjx-den"),
            "mroot": ("*/mjx-box", "mjx-root"),
            "msubsup": ("*[1]", "mjx-script/*[last()]", "mjx-script/*[1]"),
            "munder": ("*/mjx-base", "*/mjx-under"),
            "mover": ("mjx-base", "mjx-over"),
            "munderover": ("*/*/*/mjx-base", "*/*/*/mjx-under", "mjx-over"),
            "mtable": ("*/*/mjx-mtr",),
        }
        if found := [each for path in paths.get(kind, ()) for each in node.xpath(path)]:
            return found
    children = [child for child in node if child.tag not in ("rect", "line", "defs")]
    if node.tag == "g" and kind == "msubsup":
        return children[:1] + children[:0:-1]
    return children


def _multiscripts(node: Element, parts: list[str]) -> str:
    split = next((index for index, child in enumerate(node) if child.tag == "mprescripts"), len(parts))

    def scripts(pairs: list[str]) -> str:
        return "".join(f"{'_^'[index % 2]}{{{part}}}" for index, part in enumerate(pairs) if part)

    before = scripts(parts[split + 1 :])
    return (before and "{}") + before + "".join(parts[:1]) + scripts(parts[1:split])


def _katex(node: Element, classes: str, depth: int) -> str:
    """KaTeX stacks the parts of a construction in a list, from the bottom up except in a matrix."""
    stacks = node.xpath("*[contains(@class, 'vlist-t')] | *[contains(@class, 'col-align')]/*")
    columns = [[_drawn(part, depth + 1) for part in stack.xpath("*[1]/*[1]/*")] for stack in stacks]
    if "mtable" in classes:
        rows = r" \\ ".join(" & ".join(row) for row in zip(*columns, strict=False))
        return rf"\begin{{matrix}}{rows}\end{{matrix}}"
    parts = [part for column in columns for part in column if part]
    if not parts:
        return text_of(node)
    if "sqrt" in classes:
        index = "".join(_drawn(root, depth + 1) for root in node.xpath("*[contains(@class, 'root')]"))
        return rf"\sqrt{index and f'[{index}]'}{{{parts[0]}}}"
    if "mfrac" in classes:
        return rf"\frac{{{parts[-1]}}}{{{parts[0]}}}"
    if "accent" in classes:
        return rf"\overset{{{''.join(parts[1:]) or '→'}}}{{{parts[0]}}}"
    goes_below = "vlist-t2" in stacks[0].get("class")
    base = parts.pop(min(int(goes_below), len(parts) - 1)) if "op-limits" in classes else ""
    signs = "_^" if goes_below else "^"
    return base + "".join(f"{sign}{{{part}}}" for sign, part in zip(signs, parts, strict=False))
