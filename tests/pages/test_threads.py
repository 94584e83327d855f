"""A post's text stays inside its post."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from searchweave import Post, join_posts

LINES = [
    *("", "words", "# Title", "## Second {#two}", "### Third", "> ## Second", "- ## Second", "a\r## Second"),
    *("===", "---", "```", "````", "~~~", "```py", "  ```", "    ```", "- ```", "> ```"),
    *("<!--", "-->", "<pre>", "<details>", '<a id="two"></a>'),
]


async def thread(text):
    return await join_posts("Tides", "Open", [Post("First", text, "one"), Post("Second", "The end.", "two")])


@given(st.lists(st.sampled_from(LINES), max_size=10))
def test_no_post_forges_a_heading_or_an_anchor_or_swallows_the_next(lines):
    page = asyncio.run(thread("\n".join(lines)))
    tokens = MarkdownIt().parse(page.content)
    titles = [tokens[n + 1].content for n, each in enumerate(tokens) if each.tag in ("h1", "h2") and each.nesting == 1]
    assert titles == [title for _, _, title in page.headings] == ["Tides", "First", "Second"]
    assert page.content[page.anchors["two"] :] == "## Second\n\nThe end."
    assert page.content.count("words") == lines.count("words")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("# Steps\r\n\r\n```sh\r\n# a comment\r\n```", "### Steps\n\n```sh\n# a comment\n```"),
        ("    # indented code\n\n### Steps", "    # indented code\n\n### Steps"),
        ("Second\n---", "Second\n\\---"),
        ("Try:\n```py\n# never closed", "````markdown\nTry:\n```py\n# never closed\n````"),
    ],
)
async def test_headings_are_lowered_and_code_is_left_alone(text, shown):
    assert f"## First\n\n{shown}\n\n## Second" in (await thread(text)).content


async def test_a_title_a_fact_and_a_heading_stay_on_their_lines():
    page = await join_posts("a\n## b", "Labels: c\n```", [Post("d\n## e", "")], notes=["a note"])
    assert (page.content, page.notes) == ("# a ## b\n\nLabels: c ```\n\n## d ## e", ["a note"])
