"""What a worker process is given and gives back. The modules beside this one are imported only in that process."""

from collections.abc import Sequence
from typing import NamedTuple

MAX_BYTES = 20 * 2**20


class Download(NamedTuple):
    """A source file is given line for line, whatever it holds. `image_page` asks for a picture of that page."""

    url: str
    content_type: str
    body: bytes
    is_source: bool = False
    image_page: int | None = None


class Document(NamedTuple):
    """Mostly the fields of `FetchResponse`. `redirect` is a URL, and `alternate` that of the page's own Markdown.

    The fields from `full_text` to `left_out_chars` are those of `FullText`. `image_data` is in base64.
    """

    content: str = ""
    title: str = ""
    notes: Sequence[str] = ()
    anchors: dict[str, int] | None = None
    links: dict[str, str] | None = None
    headings: list[tuple[int, int, str]] | None = None
    needs_scripts: bool = False
    redirect: str = ""
    alternate: str = ""
    full_text: str = ""
    full_anchors: dict[str, int] | None = None
    outside: Sequence[tuple[int, int]] = ()
    left_out_chars: int = 0
    image_type: str = ""
    image_data: str = ""
    scanned_pages: Sequence[int] = ()


class UnreadableError(Exception):
    """Says why a document has no text to give."""


class NoTextError(UnreadableError):
    """The document is a scan or a picture, which can be shown but not read."""
