"""A Jupyter notebook as Markdown: its cells and their text outputs."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from searchweave_direct.parsers import Document
from searchweave_direct.parsers.html.markdown import backticks
from searchweave_direct.parsers.html.page import fragment_to_markdown

_CODE_OR_INLINE_DATA = re.compile(r"(?s)((`++).*?\2)|data:[\w/+.-]+;base64,[\w+/=]+")
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|\x08")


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
    content = "\n\n".join(parts)
    heading = re.match(r"#+ (.+)", content)
    return Document(content, heading[1] if heading else "") if content else None


def _cell(cell: dict[str, Any], language: str, url: str) -> list[str]:
    source = "".join(cell.get("source") or cell.get("input") or "")
    if cell["cell_type"] == "markdown":
        return [_without_pictures(source)]
    if cell["cell_type"] == "heading":
        return [f"{'#' * min(cell.get('level', 1), 6)} {source}"]
    outputs = [shown for output in _joined_streams(cell.get("outputs", [])) if (shown := _output(output, url))]
    return [
        _fenced(source, language if cell["cell_type"] == "code" else ""),
        *(["Output:", *outputs] if outputs else []),
    ]


def _joined_streams(outputs: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Each flush of a stream may be saved as an output of its own, such as each step of a progress bar."""
    for stream, group in groupby(outputs, key=lambda output: output.get("name") or output.get("stream")):
        if stream:
            yield {"text": "".join("".join(output["text"]) for output in group)}
        else:
            yield from group


def _output(output: dict[str, Any], url: str) -> str:
    if "ename" in output:
        lines = output.get("traceback") or [f"{output['ename']}: {output.get('evalue', '')}"]
        return _fenced(_as_displayed("\n".join(lines)))
    data = output.get("data", {})
    if rich := data.get("text/markdown") or data.get("text/latex"):
        return _without_pictures("".join(rich))
    plain = _as_displayed("".join(output.get("text") or data.get("text/plain") or ""))
    # The plain form of a rich object is often only its class, in angle brackets.
    if "text/html" in data and (not plain or plain.startswith("<")):
        return fragment_to_markdown("".join(data["text/html"]), url) or _fenced(plain)
    return _fenced(plain) or ("(an image)" if any(kind.startswith("image/") for kind in data) else "")


def _without_pictures(markdown: str) -> str:
    return _CODE_OR_INLINE_DATA.sub(lambda found: found[1] or "data:", markdown).strip()


def _as_displayed(output: str) -> str:
    """A progress bar redraws its line after a carriage return, so only the last drawing shows."""
    lines = _TERMINAL_CODE.sub("", output).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def _fenced(code: str, language: str = "") -> str:
    code = code.strip("\n")
    fence = backticks(code, least=3)
    return f"{fence}{language}\n{code}\n{fence}" if code.strip() else ""
