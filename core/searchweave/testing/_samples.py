"""An author's sample replies in JSON or XML, and spoilt copies of them."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from xml.dom import minidom
from xml.parsers.expat import ExpatError

import httpx


@dataclass(frozen=True)
class Rows:
    """A list in a reply, which may be its results. `rewrite` gives the reply's body with other items in the list."""

    items: list[Any]
    are_records: bool
    malformed: list[Any]
    rewrite: Callable[[list[Any]], bytes]


class Sample:
    """One reply. Its `format` is JSON, XML or None."""

    def __init__(self, reply: Any, status: int = 200) -> None:
        if not isinstance(reply, httpx.Response):
            reply = (
                httpx.Response(status, content=reply)
                if isinstance(reply, bytes)
                else httpx.Response(status, json=reply)
            )
        self._reply: httpx.Response = reply
        self._document: Any = None
        self.format = None
        with suppress(ValueError):
            self._document, self.format = json.loads(reply.content), "JSON"
        with suppress(ExpatError, ValueError):
            root = minidom.parseString(reply.content).documentElement
            if root and root.tagName.lower() != "html":  # An HTML parser is right to accept a broken page.
                self._document, self.format = root, "XML"

    def response(self, body: bytes | None = None) -> httpx.Response:
        """A new response, with this reply's body unless another is given."""
        headers = self._reply.headers.copy()
        for name in ("Content-Length", "Content-Encoding"):
            headers.pop(name, None)
        content = self._reply.content if body is None else body
        return httpx.Response(self._reply.status_code, headers=headers, content=content)

    def unparsable(self) -> httpx.Response:
        return self.response(b"<results><result>" if self.format == "XML" else b'{"results": [')

    def lists(self) -> Iterator[Rows]:
        """Each list that has items, the outer ones first. In XML, a list is the children that share a tag."""
        return _xml_lists(self._document) if self.format == "XML" else _json_lists(self._document, _json_bytes)


def _json_bytes(data: Any) -> bytes:
    return json.dumps(data).encode()


def _json_lists(data: Any, rewrite: Callable[[Any], bytes]) -> Iterator[Rows]:
    """`rewrite` gives the whole body with another value in place of `data`."""

    def with_child(key: Any, value: Any) -> bytes:
        copy = data.copy()
        copy[key] = value
        return rewrite(copy)

    if isinstance(data, list) and data:
        yield Rows(data, isinstance(data[0], dict), [None, {}], rewrite)
    if isinstance(data, list | dict):
        for key, child in enumerate(data) if isinstance(data, list) else data.items():
            yield from _json_lists(child, partial(with_child, key))


def _xml_lists(parent: Any) -> Iterator[Rows]:
    def with_children(tag: str, items: list[Any]) -> bytes:
        original = list(parent.childNodes)
        parent.childNodes[:] = [node for node in original if node.nodeName != tag] + items
        body: bytes = parent.ownerDocument.toxml("utf-8")
        parent.childNodes[:] = original
        return body

    children = _elements_in(parent)
    for tag in dict.fromkeys(child.tagName for child in children):
        items = [child for child in children if child.tagName == tag]
        empty = parent.ownerDocument.createElement(tag)
        yield Rows(items, bool(_elements_in(items[0])), [empty], partial(with_children, tag))
    for child in children:
        yield from _xml_lists(child)


def _elements_in(parent: Any) -> list[Any]:
    return [node for node in parent.childNodes if node.nodeType == node.ELEMENT_NODE]
