"""The anchors and links of a page."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchweave_direct.parsers.html.page import read_html

URL = "https://h.example/docs/page"


@pytest.mark.parametrize(
    ("markup", "opening"),
    [
        ("<h2 id=x>Title</h2>", "## Title"),
        ("<h2>Title<a id=x href=#x>#</a></h2>", "## Title"),
        ("<section id=x><span></span><h2>Title</h2></section>", "## Title"),
        ("<a name=x></a><h2>Title</h2>", "## Title"),
        ("<dl><dt><em>class</em> <code id=x>Tide</code><dd>Rises.</dl>", "class `Tide`"),
        ("<p>A <b id=x>bold</b> word", "bold** word"),
        ("<p>A <code>long <a name=x>name</a></code>", "name`"),
        ("<p>A <img id=x alt=chart>", "chart"),
        ("<ul><li>a<li id=x>b</ul>", "b"),
        ("<ul><li><pre>a\n<span id=x>b</span></pre></ul>", "b\n  ```"),
        ("<pre id=x>a</pre>", "a\n```"),
        ("<table><tr><td>a<td>b<tr><td>c<td id=x>d</table>", "d |"),
        ("<table><tr><td>a<td>b<tr id=x><td>c<td>d</table>", "c | d |"),
        ("<table id=x><tr><td>a<td>b</table>", "a | b |"),
        ("<section id=x><span class=since>3.1</span><h4>fn turn</h4></section>", "#### fn turn\n\n3.1"),
        ("<ul><li><section id=x><h3>grind</h3><p>Grinds.</section></ul>", "### grind\n\nGrinds."),
        ("<ol start=4><li id=x><h3>Sift</h3><p>Twice.</ol>", "### 4. Sift\n\nTwice."),
        ("<div id=x class=tip><h3>Tip</h3><p>Dress the stones often.</div><p>Go on.", "Tip**\n\nDress"),
        ("<div id=x class=note><h3>Note</h3><p>Dress the stones often.</div>", "Note**\n\nDress"),
        ("<p id=x>first<p id=x>second", "first"),
    ],
)
def test_an_anchor_is_the_offset_of_its_text(shown, markup, opening):
    page = shown(f"<p>潮 🌊 tides</p>{markup}")
    assert page.content[page.anchors["x"] :].startswith(opening)


TAGS = ["p", "div", "ul", "li", "b", "code", "pre", "h2", "dt", "blockquote", "table", "tr", "td", "sup", "a"]
MARKUP = st.recursive(
    st.sampled_from(["W", " W ", "1. W", "`W`", "\n", "<br>"]),
    lambda inner: st.builds(
        lambda tag, parts: f"<{tag} @>{''.join(parts)}</{tag}>", st.sampled_from(TAGS), st.lists(inner, max_size=4)
    ),
    max_leaves=15,
)


@given(MARKUP)
def test_no_word_is_lost_and_anchors_change_nothing(markup):
    numbers = iter(range(999))
    marked = read_html("<p>Start</p>" + re.sub("@", lambda _: f"id=a{next(numbers)}", markup), URL)
    assert marked.content == read_html("<p>Start</p>" + markup.replace("@", ""), URL).content
    assert marked.content.count("W") == markup.count("W")
    assert list(marked.anchors.values()) == sorted(marked.anchors.values())


async def test_links_come_from_the_whole_page_and_anchors_from_its_content(read, site):
    page = await read("""<nav id=menu><a href=two>Currents</a><a href=/><img alt=Home></a><a href=two>Next</a></nav>
        <p id=text>High water is at noon, say <a href=//o.example/t#a>the tables</a>, <a href=#text>here</a> and
        <a href=mailto:a@h.example>there</a>.""")
    assert page.links == {
        f"{site.url}/docs/two": "Currents (Next)",
        f"{site.url}/": "Home",
        "http://o.example/t#a": "the tables",
    }
    assert (page.anchors, page.headings, page.url) == ({"text": 0}, None, f"{site.url}/docs/page")


def test_a_route_is_another_page_wherever_the_reader_stands():
    page = read_html("<a href=#/fees>Fees</a> <a href=#top>Top</a>", f"{URL}#/tides")
    assert page.links == {f"{URL}#/fees": "Fees"}


async def test_a_large_answer_arrives_whole(read):
    page = await read("".join(f"<p id=p{number}>潮 {'tide ' * 5}{number}" for number in range(11_000)))
    assert len(page.anchors) == 11_000
    assert page.content[page.anchors["p10999"] :] == f"潮 {'tide ' * 5}10999"
