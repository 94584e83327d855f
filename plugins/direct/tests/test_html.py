import html

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from searchweave import ProviderError
from standins import Reply

PROSE = "Heights are given above chart datum, and times are local to the harbour that the table is for."
CODE = "def tide():\n    return 1"


def fences(markdown):
    return [token.content.removesuffix("\n") for token in MarkdownIt().parse(markdown) if token.type == "fence"]


async def test_a_page_becomes_markdown_with_headings_tables_code_and_absolute_links(read, site):
    page = await read(f"""<title>Tides &amp;
        times</title><nav><a href=/>Home</a></nav><main>
        <h1>Tides<a class=anchor href=#tides>¶</a></h1>
        <p>See <a href=../ports title=Ports>ports</a>, <a href=#use>below</a> and <a href="javascript:go()">this</a>.
        <table><tr><th>Port<th>Height<tr><td>A|B<td>10<sup>2</sup>
        <tr><td><a href=c>C</a><td><img alt=none src=x></table>
        <div class=highlight-python><div><pre>{CODE}</pre></div></div></main><footer>© Harbour</footer>""")
    assert page.title == "Tides & times"
    assert page.content.split("\n\n") == [
        "# Tides",
        f"See [ports]({site.url}/ports), below and this.",
        f"| Port | Height |\n| --- | --- |\n| A\\|B | 10^2^ |\n| [C]({site.url}/docs/c) | none |",
        f"```python\n{CODE}\n```",
    ]


@pytest.mark.parametrize(
    "markup",
    [
        f"<ol><li>Step<ul><li><pre>{CODE}</pre></ul></ol>",
        f"<blockquote><dl><dd><pre>{CODE}</pre></dl></blockquote>",
        f"<b><pre>{CODE}</pre></b>",
        f"<table><tr><td>Example<td><pre>{CODE}</pre></table>",
        f"<div class=sidebar hidden><pre>{CODE}</pre></div>",
        f"<main><p>{PROSE}</p></main><pre>{CODE}</pre>",
        f"<table><tr><td class=linenos><pre>7\n8</pre><td><pre>{CODE}</pre></table>",
        f"<pre><code><table><tr><td class='gutter gl'><pre>1\n2\n</pre><td><pre>{CODE}\n</pre></table></code></pre>",
        f"<pre class=line-numbers>1\n2</pre><pre class=line-numbers>{CODE}</pre>",
        "<pre><span class=linenos> 9</span>def tide():\n<span class=linenos>10</span>    return 1</pre>",
        "<pre><span style='user-select:none'>1</span>def tide():\n<span class=ln>2</span>    return 1</pre>",
        "<pre>def <a href=/tide>tide</a>():<br>&nbsp;&nbsp;&nbsp;&nbsp;return 1<button>Copy</button></pre>",
        "<pre><div><div>def tide():</div></div><div><div>    return 1</div></div></pre>",
        "<pre><span class=line>def tide():</span><span class=line>    return 1</span></pre>",
        "<div class=fragment><div class=line>def tide():</div>\n<div class=line>    return 1</div></div>",
        f"<pre>\f&#27;{CODE}&#x0C;\0</pre>",
        f"<xmp>{CODE}</xmp>",
        f"<code style='white-space: pre'>{CODE}</code>",
        "<pre>\r\ndef tide():\r\n    return 1\r\n</pre>",
    ],
)
async def test_code_survives_its_surroundings_and_its_highlighter(read, markup):
    assert fences((await read(f"<p>{PROSE}</p>{markup}")).content) == [CODE]


async def test_output_that_is_only_numbers_is_not_taken_for_line_numbers(read):
    assert fences((await read("<pre>1\n2</pre><pre>3</pre>")).content) == ["1\n2", "3"]


@given(st.lists(st.text("ab `*_<>&#\\|~-é", min_size=1).map(lambda line: line + ";"), min_size=1, max_size=5))
async def test_any_code_comes_back_unchanged(read, lines):
    code = "\n".join(lines)
    assert fences((await read(f"<ul><li>Run:<pre>{html.escape(code)}</pre></ul>")).content) == [code]


@pytest.mark.parametrize(
    "furniture",
    [
        "<header><h1><a href=/>Site</a></h1></header>",
        "<div role=navigation>Go to</div>",
        "<div class=navheader><table><tr><td>Chapter 1<td><a href=next>Next</a></table></div>",
        "<div id=leftSidebar><a href=a>Archive</a></div>",
        "<aside><a href=a>Popular</a></aside>",
        "<div class=toc><a href=#a>First</a><a href=page#b>Second</a></div>",
        "<a class=skip-link href=#main>Skip</a>",
        "<div class=cookie-banner>We use cookies. <button>Accept</button></div>",
        "<div id=footer>© Harbour</div>",
        "<p style='display: none'>Unseen</p>",
        "<svg><title>Icon</title></svg>",
    ],
)
async def test_navigation_is_left_out(read, furniture):
    assert (await read(f"{furniture}<p>{PROSE}</p>")).content == PROSE


@pytest.mark.parametrize(
    "markup",
    [
        "<section id=footer><h2>Kept</h2></section>",
        "<div id=navigation><p>Kept, for it is about menus.</p></div>",
        "<aside class=note>Kept</aside>",
        "<div class=toc><a href=chapter-2>Kept</a></div>",
        "<article><header><a href=post>Kept</a></header></article>",
        "<details><summary>More</summary>Kept</details>",
        "<div role=tabpanel hidden>Kept</div>",
        "</body></html><p>Kept</p>",
    ],
)
async def test_content_that_resembles_navigation_is_kept(read, markup):
    assert "Kept" in (await read(f"<html><body><p>{PROSE}</p>{markup}")).content


@pytest.mark.parametrize(
    "wrapper",
    ["<form>", "<div hidden>", "<noscript>", "<nav>", "<div class=has-footer>", "<main></main>", "<font>" * 300],
)
async def test_no_wrapper_hides_a_whole_page(read, wrapper):
    assert (await read(f"<body>{wrapper}<p>{PROSE * 4}</p>")).content == PROSE * 4


async def test_line_breaks_in_the_source_do_not_reach_the_text(read):
    page = await read("<ol><li><p>Run <b>this</b> on\n      each <i>old</i>\n  server:</p></ol>")
    assert page.content == "1. Run **this** on each *old* server:"


async def test_a_headline_just_before_the_content_is_kept(read):
    page = await read(f"<div><h1>Tides</h1><p>A guide</p></div><div id=content>{PROSE}</div><p>Back</p>")
    assert page.content == f"# Tides\n\nA guide\n\n{PROSE}"


async def test_every_article_of_a_thread_is_kept(read):
    page = await read(f"<main><article><p>{PROSE}</p></article><article><p>Thanks.</p></article></main>")
    assert page.content == f"{PROSE}\n\nThanks."


async def test_a_news_story_is_told_from_the_teasers_around_it(read, site):
    story = "".join(f"<p>Day {day}. {PROSE} <a href=day{day}>More</a> follows.</p>" for day in range(6))
    teasers = "".join(f"<li><a href=/{number}>Ten things about boats, part {number}</a>" for number in range(20))
    page = await read(f"<meta property=og:type content=article><div><ul>{teasers}</ul></div><div>{story}</div>")
    assert page.content.count(PROSE) == 6 and f"[More]({site.url}/docs/day5)" in page.content
    assert "boats" not in page.content


async def test_a_blog_post_keeps_its_code(read):
    post = f"<p>{PROSE * 5}</p><ul><li>Run<pre>{CODE}</pre></ul>"
    assert fences((await read(f"<meta property=og:type content=article><article>{post}</article>")).content) == [CODE]


async def test_a_table_that_holds_code_still_names_its_columns(read):
    page = await read("<table><tr><th>Name<th>Use<tr><td>tide<td><pre>tide()</pre></table>")
    assert page.content.endswith("Name: tide\n\nUse:\n\n```\ntide()\n```")


async def test_a_formula_is_given_once_as_tex(read):
    math = "<math><mi>x</mi><annotation encoding=application/x-tex>x^2</annotation></math>"
    assert (await read(f"<p>Let {math}<span aria-hidden=true>x2</span> be.</p>")).content == "Let $x^2$ be."


async def test_xhtml_is_read_with_its_base(read):
    page = await read(
        """<?xml version="1.0" encoding="UTF-8"?><html xmlns="http://www.w3.org/1999/xhtml">
        <head><base href="https://mirror.example/v2/"/><script src="a.js"/></head>
        <body><h1><a id="top"/>Marée</h1><p><a href="ports">Ports</a></p></body></html>""",
        "application/xhtml+xml",
    )
    assert (page.title, page.content) == ("Marée", "# Marée\n\n[Ports](https://mirror.example/v2/ports)")


async def test_a_page_that_only_refreshes_is_a_redirect(site, visit):
    site.script += [
        Reply("<html><meta http-equiv=Refresh content='0; URL=../new/'>Moved"),
        Reply("<html><a href=a>A</a>"),
    ]
    assert (await visit()).content == f"[A]({site.url}/new/a)"


async def test_a_refresh_is_checked_like_any_redirect(read, site):
    with pytest.raises(ProviderError, match="its redirect was refused: localhost"):
        await read(f"<meta http-equiv=refresh content='0;url=http://localhost:{site.port}/'>")
    assert len(site.requests) == 1
