"""What a worker process is given and gives back. The modules beside this one are imported only in that process."""

from collections.abc import Sequence
from typing import NamedTuple

MAX_BYTES = 20 * 2**20


class Download(NamedTuple):
    """A source file is given line for line, whatever it holds."""

    url: str
    content_type: str
    body: bytes
    is_source: bool = False


class Document(NamedTuple):
    """Mostly the fields of `FetchResponse`. `redirect` is a URL, and `alternate` that of the page's own Markdown."""

    content: str = ""
    title: str = ""
    notes: Sequence[str] = ()
    anchors: dict[str, int] | None = None
    links: dict[str, str] | None = None
    headings: list[tuple[int, int, str]] | None = None
    needs_scripts: bool = False
    redirect: str = ""
    alternate: str = ""


class UnreadableError(Exception):
    """Says why a document has no text to give."""
