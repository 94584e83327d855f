"""A thread as one Markdown page, in which no post can pass for another or swallow those after it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from searchweave.contract.models import FetchResponse
from searchweave.contract.text import one_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

POST_LEVEL = 2


class Post(NamedTuple):
    """`text` is its author's Markdown. `anchor` is the fragment by which the site links to it."""

    heading: str
    text: str
    anchor: str = ""


async def join_posts(title: str, facts: str, posts: Iterable[Post], **fields: Any) -> FetchResponse:
    """The title, a line of facts, and each post under its heading. `fields` are further fields of the response.

    The anchors and headings are given outright, so none is taken from what an author wrote.
    """
    import asyncio

    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").disable("inline")
    title = one_line(title)
    parts, anchors, headings = [f"# {title}\n\n{one_line(facts, 5000)}"], {}, [(0, 1, title)]
    offset = 0
    for post in posts:
        offset += len(parts[-1]) + 2
        heading = one_line(post.heading)
        headings.append((offset, POST_LEVEL, heading))
        if post.anchor:
            anchors[post.anchor] = offset
        text = await asyncio.to_thread(_contained, post.text, parser)
        parts.append(f"{'#' * POST_LEVEL} {heading}\n\n{text}".rstrip("\n"))
    return FetchResponse(content="\n\n".join(parts), title=title, anchors=anchors, headings=headings, **fields)


def _contained(text: str, parser: MarkdownIt) -> str:
    """The text as it is, or else with its headings ranked below the post's own, or else quoted as code."""
    text = re.sub(r"\r\n?", "\n", text).strip("\n")
    if _stays_inside(text, parser):
        return text
    if _stays_inside(demoted := _demoted(text, parser), parser):
        return demoted
    fence = "`" * (max(map(len, re.findall("```+", text)), default=2) + 1)
    return f"{fence}markdown\n{text}\n{fence}"


def _demoted(text: str, parser: MarkdownIt) -> str:
    lines = text.split("\n")
    for token in parser.parse(text):
        if token.type == "heading_open" and token.map:
            last, marks = token.map[1] - 1, token.markup
            # An underline has only the two highest ranks, so it is escaped.
            lowered = "#" * min(len(marks) + POST_LEVEL, 6) if "#" in marks else f"\\{marks}"
            lines[last] = lines[last].replace(marks, lowered, 1)
    return "\n".join(lines)


def _stays_inside(text: str, parser: MarkdownIt) -> bool:
    """Whether the next post's heading is the first of its rank, both in CommonMark and in our own looser reading."""
    from searchweave.pages import markdown

    before = f"{text}\n\n"
    page = f"{before}{'#' * POST_LEVEL} Next"
    strict = [
        token.map[0]
        for token in parser.parse(page)
        if token.type == "heading_open" and token.map and int(token.tag[1]) <= POST_LEVEL
    ]
    loose = [
        block.start
        for block in markdown.blocks(page)
        if block.kind == "heading" and markdown.heading(page[block.start : block.end])[0] <= POST_LEVEL
    ]
    return strict == [before.count("\n")] and loose == [len(before)]
