"""What a worker process is given and gives back. The modules beside this one are imported only in that process."""

from collections.abc import Sequence
from typing import NamedTuple


class Download(NamedTuple):
    url: str
    content_type: str
    body: bytes


class Document(NamedTuple):
    """A page's text, or the absolute URL that it redirects to."""

    content: str = ""
    title: str = ""
    notes: Sequence[str] = ()
    redirect: str = ""


class UnreadableError(Exception):
    """Says why a document has no text to give."""
