"""A Jupyter notebook as Markdown: its cells and their text outputs."""

import json
import re
from typing import Any

from searchweave_direct.parsers import Document
from searchweave_direct.parsers.html.markdown import backticks
from searchweave_direct.parsers.html.page import fragment_to_markdown

_INLINE_DATA = re.compile(r"data:[\w/+.-]+;base64,[\w+/=]+")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def read_notebook(text: str, url: str) -> Document | None:
    """None if the text is some other JSON."""
    try:
        notebook = json.loads(text)
        metadata = notebook.get("metadata", {})
        language = metadata.get("language_info", {}).get("name") or metadata.get("kernelspec", {}).get("language", "")
        # Format 3 keeps its cells in worksheets.
        cells = [cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]]
        parts = [part for cell in cells for part in _cell(cell, re.sub(r"[^\w+#-]", "", language), url) if part]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    content = _INLINE_DATA.sub("data:", "\n\n".join(parts))
    heading = re.match(r"#+ (.+)", content)
    return Document(content, heading[1] if heading else "") if content else None


def _cell(cell: dict[str, Any], language: str, url: str) -> list[str]:
    source = "".join(cell.get("source") or cell.get("input") or "")
    if cell["cell_type"] == "markdown":
        return [source.strip()]
    if cell["cell_type"] == "heading":
        return [f"{'#' * min(cell.get('level', 1), 6)} {source}"]
    outputs = [shown for output in cell.get("outputs", []) if (shown := _output(output, url))]
    return [
        _fenced(source, language if cell["cell_type"] == "code" else ""),
        *(["Output:", *outputs] if outputs else []),
    ]


def _output(output: dict[str, Any], url: str) -> str:
    if "ename" in output:
        return _fenced("\n".join(output.get("traceback") or [f"{output['ename']}: {output.get('evalue', '')}"]))
    data = output.get("data", {})
    if rich := data.get("text/markdown") or data.get("text/latex"):
        return "".join(rich).strip()
    plain = "".join(output.get("text") or data.get("text/plain") or "")
    # The plain form of a rich object is often only its class, in angle brackets.
    if "text/html" in data and (not plain or plain.startswith("<")):
        return fragment_to_markdown("".join(data["text/html"]), url) or _fenced(plain)
    return _fenced(plain) or ("(an image)" if any(kind.startswith("image/") for kind in data) else "")


def _fenced(code: str, language: str = "") -> str:
    code = _TERMINAL_COLOUR.sub("", code).strip("\n")
    fence = backticks(code, least=3)
    return f"{fence}{language}\n{code}\n{fence}" if code.strip() else ""
