"""Choosing the content: what surrounds it may go, and what is inside it stays."""

import pytest

from searchweave_direct.parsers.html.page import read_html
from searchweave_direct.parsers.html.scorer import Scorer

URL = "https://h.example/2020/dredging"
ARTICLE = "<meta property=og:type content=article><title>Dredging</title>"
NEWS = ARTICLE + '<script type="application/ld+json">{"@type": "NewsArticle"}</script>'
PROSE = {
    "en": "In year {} the keeper wrote each reading in a ledger, and the ledger went to the county office.",
    "zh": "第{}年，看守人把每一次读数都记在账簿里，然后把账簿送到县里的办公室。",
    "ja": "{}年目、管理人はすべての測定値を台帳に記し、その台帳を郡の役所へ送った。",
}
TEASERS = "".join(f"<li><a href=/s{number}>Another story about the coast, number {number}</a>" for number in range(9))


def paragraphs(count, language="en"):
    return "".join(f"<p>{PROSE[language].format(number)}</p>" for number in range(count))


def post(inside="", after="", count=8, language="en", head=ARTICLE):
    body = f"<h1>Dredging</h1><div class=c1>{paragraphs(count, language)}{inside}</div>{after}"
    return read_html(f"<html><head>{head}</head><body>{body}<div class=more><ul>{TEASERS}</ul></div>", URL)


@pytest.mark.parametrize("language", PROSE)
@pytest.mark.parametrize("count", [8, 60])
@pytest.mark.parametrize(
    ("inside", "markdown"),
    [
        ("<h2>Cost</h2><p>Twice.</p><h2>Plans</h2><p>More.</p>", "## Cost\n\nTwice.\n\n## Plans\n\nMore."),
        (
            "<p>Get it:</p><ul><li><a href=/py>Python</a><li><a href=/go>Go</a></ul><p>Go on.</p>",
            "Get it:\n\n- [Python](https://h.example/py)\n- [Go](https://h.example/go)\n\nGo on.",
        ),
        ("<p><time>May</time></p><details><summary>Why</summary>Silt.</details>", "May\n\nWhy\n\nSilt."),
        ("<aside class=warning>Keep off.</aside>", "Keep off."),
        ("<div class=wide><table><tr><td>1<td>2</table></div><p>End.</p>", "| 1 | 2 |\n| --- | --- |\n\nEnd."),
    ],
)
def test_a_post_keeps_all_that_is_inside_it_and_loses_its_teasers(inside, markdown, count, language):
    content = post(inside, count=count, language=language).content
    assert content == "\n\n".join(["# Dredging", *map(PROSE[language].format, range(count)), markdown])


@pytest.mark.parametrize("count", [3, 30])
def test_a_post_keeps_its_second_part_and_its_replies(count):
    replies = "".join(
        f"<div class=comment><p>Reply {number}: the same happened to our harbour.</div>" for number in range(9)
    )
    after = f"<div class=ad></div><div class=c1><p>The rest.</p></div><div class=comments>{replies}</div>"
    page = post(after=after, count=count)
    assert "The rest." in page.content and page.content.count("Reply") == 9 and not page.left_out_chars


def test_the_comments_under_a_news_story_are_left_out_and_counted():
    page = post(
        after=f"<div id=comments>{'<p>I never thought that the ledger would be found.</p>' * 20}</div>",
        count=50,
        head=NEWS,
    )
    assert "never thought" not in page.content and page.full_text.count("never thought") == 20
    assert page.left_out_chars == 20 * len("I never thought that the ledger would be found.")


async def test_the_whole_page_is_kept_in_order_and_says_what_the_content_lacks(read, site):
    menu, footer = "<nav><ul><li><a href=/>Home</a></ul></nav>", "<footer id=phone><b>555 0142</b></footer>"
    page = await read(f"{menu}<main><h1 id=top>Mill</h1>{paragraphs(50)}</main>{footer}")
    outside = [f"- [Home]({site.url}/)", "**555 0142**"]
    assert page.full.text == f"\n\n{page.content}\n\n".join(outside)
    assert [page.full.text[start:end] for start, end in page.full.outside] == outside
    assert (page.anchors, page.full.left_out_chars) == ({"top": 0}, 0)
    assert page.full.text[page.full.anchors["phone"] :] == "555 0142**"


@pytest.mark.parametrize(
    ("declaration", "opening"),
    [
        ('<script type=application/ld+json>{"datePublished": "2019-03-04T23:30Z"}</script>', "Published 2019-03-04"),
        ("<meta property=article:published_time content=2019-03-04>", "Published 2019-03-04"),
        ("<meta name=pubdate content='Mon, 4 March 2019 10:00'>", "Published 4 March 2019"),
        ("<meta name=date content=1970-01-01><meta name=modified_time content=2020-01-01>", "# Dredging"),
    ],
)
def test_a_story_opens_with_the_day_that_it_declares(declaration, opening):
    page = post(head=ARTICLE + declaration)
    assert page.content.partition("\n")[0] == page.full_text.partition("\n")[0] == opening


async def test_a_page_that_is_all_content_is_given_once(read):
    assert (await read(paragraphs(3))).full is None


def test_a_manual_keeps_each_signature_with_its_description():
    entries = "".join(
        f"<dl><dt id=f{number}><a href=/src>f{number}</a>()<dd><p>See above.</dl>" for number in range(300)
    )
    page = read_html(f"<main><section><h1>API</h1>{paragraphs(3)}{entries}</section></main>", URL)
    assert len(page.anchors) == page.content.count("See above.") == 300


def in_main(markup, head=""):
    return read_html(f"<head><title>Harbour</title>{head}</head><body><main>{markup}</main>", URL)


@pytest.mark.parametrize("head", ["", ARTICLE, NEWS])
@pytest.mark.parametrize(
    ("around", "words"),
    [
        (
            "<article><header><h1>Channel to close</h1><p>The ferry will run from the north pier for six weeks.</p>"
            "<p>By Ann Rowe, <time>4 March 2019</time></p></header><section>@</section></article>",
            ["Channel to close", "north pier", "4 March 2019"],
        ),
        (
            "<div><h1>Grant</h1><dl><dt>Closes<dd>30 June</dl></div><div><article>@</article></div>",
            ["Grant", "30 June"],
        ),
        ("<div><h1>Grant</h1><ul><li>Loan<li>30 June</ul></div><div><article>@</article></div>", ["Loan", "30 June"]),
        (
            "<div><h1>Grant</h1><table><tr><td>Closes<td>30 June</table></div><article>@</article>",
            ["| Closes | 30 June"],
        ),
        ("<article>@<figure><img src=a><figcaption>The old lock</figcaption></figure>@</article>", ["The old lock"]),
        ("<article>@</article><div class=correction>We said May. It is June.</div>", ["It is June."]),
        ("<article>@<p>In 1911<sup><a href=#n>1</a></sup></article><aside id=n hidden>Or so.</aside>", ["Or so."]),
    ],
    ids=["summary", "terms", "list", "table", "caption", "correction", "footnote"],
)
@pytest.mark.parametrize("count", [8, 40])
def test_what_an_author_put_around_the_text_is_content(head, around, words, count):
    content = in_main(around.replace("@", paragraphs(count)), head).content
    assert [each for each in words if each not in content] == []


REPLIES = {
    "tom": "The lock is shut until May, so go round by the outer channel.",
    "eva": "That is wrong: I went through it yesterday, and the keeper was there.",
    "kit": "Weekends only.",
}


@pytest.mark.parametrize("head", ["", ARTICLE])
@pytest.mark.parametrize("count", [3, 40, 80])
@pytest.mark.parametrize(
    "template",
    [
        "<div class=comment><div class=header><a href=/{0}>{0}</a> 4 May</div><div class=body>{1}</div></div>",
        "<article class=message><div class=message-user><a href=/{0}>{0}</a></div><div class=message-main>"
        "<header><time>4 May</time></header><div class=message-body>{1}</div></div></article>",
        "<div class=c1><div><div><a href=/{0}>{0}</a></div><div class=c2>{1}</div></div></div>",
    ],
    ids=["comments", "messages", "nameless"],
)
def test_each_post_of_a_thread_follows_its_speaker(head, count, template):
    posts = {"ann": paragraphs(count)} | {name: f"<p>{text}</p>" for name, text in REPLIES.items()}
    content = in_main("<h1>The lock</h1>" + "".join(template.format(*each) for each in posts.items()), head).content
    places = [content.find(text) for name, reply in REPLIES.items() for text in (f"[{name}]", reply)]
    assert 0 < content.find("[ann]") < places[0] and places == sorted(places)


def test_a_heading_stays_above_code_whose_box_has_a_button():
    entry = "<h5><a href=#e>Examples</a></h5><div class=wrap><pre>mill.clear()</pre><a href=/run>Run</a></div>"
    assert in_main(f"<div>{paragraphs(30)}</div><div>{entry * 20}</div>").content.count("Examples") == 20


def test_a_summary_of_members_keeps_their_names():
    row = "<div class=name><code><a href=#f>findFirst</a>()</code></div><div class=last><div>{}</div></div>"
    rows = "".join(row.format(PROSE["en"].format(number)) for number in range(5))
    assert in_main(f"<div>{paragraphs(60)}</div><div class=summary>{rows}</div>").content.count("findFirst") == 5


def test_a_button_that_is_left_open_does_not_take_the_page():
    assert in_main(f"<button>Menu<div>{paragraphs(8)}</div>").content.count("keeper") == 8


def test_a_manual_keeps_all_of_every_entry():
    entries = "".join(
        f"<li><section id=grind{number}><h3>grind{number}</h3><div class=block>{PROSE['en'].format(number)}</div>"
        "<dl class=notes><dt>Throws:<dd><a href=/jam>JamException</a></dl></section>"
        for number in range(40)
    )
    members = "<tr><td>void<td><a href=#grind1>cross</a> ()" * 30
    content = in_main(
        f"<h1>Mill</h1><div class=block>{paragraphs(30)}</div>"
        f"<table><tr><td colspan=2><h2>Members</h2>{members}</table><ul>{entries}</ul>"
    ).content
    assert [content.count(each) for each in ("\n### grind", "JamException", "void cross ()")] == [40, 40, 30]


@pytest.mark.parametrize(("row", "score"), [((1, 0), 0.0474), ((2, 5), 0.5), ((2, 6), 0.7311), ((4, 6), 0.9933)])
def test_the_scorer_adds_one_leaf_of_each_tree(row, score):
    trees = [[0, 1, -2.0, [1, 5, 1.0, 2.0]], [0, 3, -1.0, 3.0]]
    assert Scorer({"lexicon": {}, "features": ["a", "b"], "trees": trees}).score(row) == pytest.approx(score, abs=1e-4)


APP = "<script src=/static/app.js></script>"
TRACKER = "<script async src=https://www.googletagmanager.com/gtag/js></script><script>gtag('js')</script>"


@pytest.mark.parametrize(
    ("markup", "content"),
    [
        (f"<div id=root></div><noscript>You need to enable JavaScript.</noscript>{APP}", ""),
        (f"<div>...</div>{APP}", "..."),
        ("<h1>Parcels</h1><div id=root></div><script src=/parcel-tracking/main.js></script>", "# Parcels"),
        (
            "<body><iframe src=//c.example/w></iframe><script>navigator.sendBeacon('/')</script>",
            "[Embedded page](http://c.example/w)",
        ),
        (f"<div class=spinner>Loading the tables…</div>{APP}", "Loading the tables…"),
        (
            f"<h1>Harbour</h1><p>All the tides in one place.</p><div id=app></div>{APP}",
            "# Harbour\n\nAll the tides in one place.",
        ),
        (f"<nav><a href=/>Home</a></nav><h1>Harbour</h1>{APP}", "# Harbour"),
        (f"<p>{{{{ tide.time }}}}</p>{APP}", "{{ tide.time }}"),
    ],
)
async def test_a_shell_keeps_its_text_and_asks_for_scripts(read, markup, content):
    page = await read(markup)
    assert (page.content, page.obstacle) == (content, "needs_scripts")


@pytest.mark.parametrize("scripts", ["", TRACKER, APP, TRACKER + APP])
@pytest.mark.parametrize(
    "markup",
    [
        "<h1>Tides</h1><p>High water is at noon.</p>",
        "正午满潮。",
        "<h1>Loading a ship</h1><p>Start aft.",
        f"<ul>{TEASERS}</ul>",
    ],
)
async def test_a_short_real_page_is_no_shell(read, markup, scripts):
    assert (await read(f"<html>{markup}<div id=modal></div>{scripts}")).obstacle is None


async def test_heavy_markup_marks_a_shell_unless_it_is_a_long_menu(read):
    page = f"<main><h1>Appendix</h1><p>These sections hold reference material.</p></main>{APP * 3}"
    menu = "".join(f"<li class=chapter-item><a href=/ch{number}.html>Chapter {number}</a>" for number in range(300))
    assert (await read(f"<nav><ol>{menu}</ol></nav>{page}")).obstacle is None
    assert (await read(f"<style>{'.a{color:red}' * 1500}</style>{page}")).obstacle == "needs_scripts"
