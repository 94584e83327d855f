"""What a browser shows is what the Markdown says."""

import pytest

from searchweave_direct.parsers.html.page import read_html


def katex_stack(*parts, below=False):
    rows = "".join(f"<span><span class=pstrut></span><span class=mord>{part}</span></span>" for part in parts)
    return (
        f"<span class='vlist-t{' vlist-t2' * below}'><span class=vlist-r><span class=vlist>{rows}</span></span></span>"
    )


def katex(kind, inner):
    return (
        f"<span class=katex><span class=katex-html aria-hidden=true><span class='{kind}'>{inner}</span></span></span>"
    )


def glyph(code):
    return f"<g data-mml-node=mn><use data-c={code}></use></g>"


INLINE = [
    ("Five is 101<sub>2</sub>, and log<sub>2</sub>8 is 3.", "Five is 101~2~, and log~2~8 is 3."),
    ("A <button type=button class=term>neap tide</button> comes.", "A neap tide comes."),
    ("Run <code>ls</code> <button>Copy</button>", "Run `ls`"),
    ("<del>5</del> <ins>4</ins> <q>now</q> <ruby>潮<rp>(<rt>しお<rp>)</ruby>", '~~5~~ 4 "now" 潮(しお)'),
    ("<b> bold </b>and <i>a</i><i>b</i><b></b>", "**bold** and *ab*"),
    ("<code>a`b</code> <code><a href=/x>x</a></code>", "`` a`b `` [`x`](https://h.example/x)"),
    (
        "<a href='/a b'>x</a> <a href='#/route'>y</a>",
        "[x](https://h.example/a%20b) [y](https://h.example/docs/page#/route)",
    ),
    ("<a href='/a)(b'>x</a> <a href='/(c)'>y</a>", "[x](https://h.example/a%29%28b) [y](https://h.example/(c))"),
    ("On <time datetime=2020-01-02></time>, <meter value=3 max=5></meter>", "On 2020-01-02, 3 of 5"),
    ("Size <select><option>S<option selected>M</select> <input value=2>", "Size M 2"),
    ("See <iframe title=Map src=/map></iframe>", "See [Map](https://h.example/map)"),
    ("<svg><text>High</text><text>Low</text></svg>", "High Low"),
    ("1. one<br># two<br>```", "1\\. one\n\\# two\n\\```"),
    ("<span style='white-space: pre-wrap'>a\nb</span>", "a\nb"),
    ("<ul><li>A <span><button>kedge</button></span> is a light anchor.</ul>", "- A kedge is a light anchor."),
    ("<p><b>Use</b> <button>Save</button> <b>often</b>", "**Use** Save **often**"),
    ("<dl><dt>pour(<em>bin</em>, <em>*sacks</em>, <em>**flags</em>)</dl>", "pour(bin, *sacks, **flags)"),
    ("Call f(<i>*sacks</i>, **<i>flags</i>)", "Call f(*sacks, **flags)"),
    ("<span class=name>amount</span><span class=type>integer</span>", "amount integer"),
    ("<a href=#ann>Ann Rowe</a><time>May 7</time>", "Ann Rowe May 7"),
    ("<span>Ann Ro</span><span>we</span><span>May 7</span>", "Ann Rowe May 7"),
    ("<p>On <time><span>June 19, 2024</span><span>1 yr</span></time>", "On June 19, 2024 1 yr"),
    ("<span>4 May 2024</span><span>12</span>", "4 May 2024 12"),
    ("<span>20</span><span>24</span>", "2024"),
    ("<p><span>Built in 19</span><span>11 of stone</span>", "Built in 1911 of stone"),
    ("<p><span class=initial>Th</span><span class=rest>ames</span>", "Thames"),
    ("In 1911<a href=#n1>1</a>, see <a href=#s2>2</a>.", "In 1911^1^, see 2."),
    (
        "In 1911<span class=inline-footnote>1<span class=footnote-text style='display:none'>Or so.</span></span> too.",
        "In 1911^1^ [Note: Or so.] too.",
    ),
    ("The speed is <img src=/f1.png> here.<img src=/pixel.gif>", "The speed is [image] here."),
]
FORMULAS = [
    ("<img src='https://tex.example.org/svg.image?%5Csqrt%7Bgh%7D'>", r"\sqrt{gh}"),
    ("<img src='https://w.example/latex.php?latex=a+%2B+b&bg=fff'>", "a + b"),
    ("<math><mroot><mn>8</mn><mn>3</mn></mroot></math>", r"\sqrt[3]{8}"),
    (
        "<math><mfrac><mn>1</mn><mn>2</mn></mfrac><mo>+</mo><msup><mi>x</mi><mn>2</mn></msup></math>",
        r"\frac{1}{2}+x^{2}",
    ),
    ("<math><mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts></math>", "{}_{6}^{14}C"),
    ("<span class=MathJax_Preview>x2</span><script type='math/tex; mode=display'>x^2 < 1</script>", "x^2 < 1"),
    ("<span data-math='a+b'></span>", "a+b"),
    (katex("mfrac", katex_stack("2", "", "1", below=True)), r"\frac{1}{2}"),
    (katex("mord sqrt", f"<span class=root>{katex_stack('3')}</span>{katex_stack('8', '')}"), r"\sqrt[3]{8}"),
    (katex("mord", f"<span>x</span><span class=msupsub>{katex_stack('i', '2', below=True)}</span>"), "x_{i}^{2}"),
    (f"<svg><g data-mml-node=msubsup>{glyph('1D465')}{glyph('32')}{glyph('1D456')}</g></svg>", "x_{i}^{2}"),
]
BLOCKS = [
    ("<ul><li><input type=checkbox checked> Paint<li><input type=checkbox> Mend</ul>", "- [x] Paint\n- [ ] Mend"),
    ("<ol start=5><li>a<li value=9>b<li>c</ol>", "5. a\n9. b\n10. c"),
    ("<ol reversed><li>a<li>b<li>c</ol>", "3. a\n2. b\n1. c"),
    ("<ol type=I start=4><li>a</ol><ol type=a start=27><li>b</ol>", "- IV. a\n\n- aa. b"),
    ("<ul><li>a<ul><li>b</ul><li><p>c<p>d<li></ul>e", "- a\n  - b\n- c\n\n  d\n\ne"),
    ("<blockquote><p>a<pre>b\n\nc</pre></blockquote>d", "> a\n>\n> ```\n> b\n>\n> c\n> ```\n\nd"),
    ("<a href=/x><h2>Title</h2><p>More</p></a>", "## [Title](https://h.example/x)\n\nMore"),
    ("<textarea>a\n  <b></textarea>", "```\na\n  <b>\n```"),
    ("<pre><span>1</span>a\n<span>2</span>  b</pre>", "```\na\n  b\n```"),
    ("<pre><div><div>1</div><div>a</div></div><div><div>2</div><div>b</div></div></pre>", "```\na\nb\n```"),
    ("<pre><span>1</span> apple\n<span>2</span> pears</pre>", "```\n1 apple\n2 pears\n```"),
    ("<pre><div>python<button>Copy</button></div><code>a</code></pre>", "```python\na\n```"),
    (
        "<table><tr><td class=blob-num><td class=blob-code>a</td>\n</tr>\n<tr><td><td class=blob-code>  b</table>",
        "```\na\n  b\n```",
    ),
    (
        "<x-card><template shadowrootmode=open><h2><slot name=t>None</slot></h2><p>Fee: <slot></slot></p></template>"
        "<span slot=t>Berth</span>25</x-card><template>Unused</template>",
        "## Berth\n\nFee: 25",
    ),
    ("<iframe srcdoc='<p>Inside</p>'></iframe>", "Inside"),
]
TABLES = [
    ("<tr><th colspan=2>a<th>b<tr><td rowspan=2>c<td>d<td>e<tr><td>f<td>g", ["a | a | b", "c | d | e", "c | f | g"]),
    ("<tfoot><tr><td>sum<td>3</tfoot><tbody><tr><td>a<td>1</tbody>", ["a | 1", "sum | 3"]),
    ("<tr><td rowspan=0>a<td>b<tr><td>c<tr><td colspan=100>All", ["a | b", "a | c", "a | All"]),
    ("<tr><td>a<td>b<tr><td>1<br>2<td><ul><li>c<li>d</ul>", ["a | b", "1<br>2 | c<br>d"]),
    ("<tr><td>a<td><svg aria-label=Yes></svg><tr><td>b<td><i class=x title=No></i>", ["a | Yes", "b | No"]),
    ("<tr><td>a<td><svg><title>Yes</title></svg><tr><td>b<td><span aria-hidden=true>✗</span>", ["a | Yes", "b | ✗"]),
    ("<tr><td>a<td>b<tr><td>c", ["a | b", "c |"]),
    ("<tr><td>Total<td data-formula='=B2*3'>1450", ["Total | 1450"]),
]


@pytest.mark.parametrize(("markup", "markdown"), INLINE + BLOCKS)
def test_an_element_keeps_its_words_and_meaning(shown, markup, markdown):
    assert shown(markup).content == markdown


@pytest.mark.parametrize(("markup", "tex"), FORMULAS)
def test_a_formula_keeps_its_value(shown, markup, tex):
    assert shown(f"<p>Let {markup} be.</p>").content == f"Let ${tex}$ be."


@pytest.mark.parametrize(("markup", "rows"), TABLES)
def test_each_cell_stands_in_its_row_and_column(shown, markup, rows):
    caption, _, header, _, *body = shown(f"<table><caption>Fees</caption>{markup}</table>").content.split("\n")
    assert (caption, [row[2:-2] for row in [header, *body]]) == ("Fees", rows)


def test_spans_cannot_blow_a_table_up(shown):
    content = shown("<table>" + "<tr><td colspan=1000 rowspan=0>a<td>b" * 300 + "</table>").content
    assert content.split() == ["a", "b"] * 300


@pytest.mark.parametrize("script", ['$RC("B:0","S:0")', ""])
def test_a_streamed_part_takes_the_place_of_its_fallback(script):
    page = read_html(
        f"""<main><h1>Berth fees</h1><!--$?--><template id="B:0"></template><div>Loading</div><!--/$--><p>Pay in April.
        </main><div hidden id="S:0"><p>A berth costs 25 a night.</p></div><script>{script}</script>""",
        "https://h.example/",
    )
    assert (page.content, page.needs_scripts) == ("# Berth fees\n\nA berth costs 25 a night.\n\nPay in April.", False)


@pytest.mark.parametrize(
    "opening",
    [
        "div class=code-block data-lang=python",
        "div style='white-space:pre;font-family:monospace'",
        "code class=block",
    ],
)
def test_code_outside_pre_keeps_its_lines(shown, opening):
    code = "if depth < 2:\n    warn()  # shallow\nsail()"
    content = shown(f"<p>Run it.</p><{opening}>{code.replace('<', '&lt;')}</{opening.split()[0]}>").content
    assert content.endswith(f"\n{code}\n```")


LONG = "Send the keys of the harbour office to this address." * 6
HIDING = [
    "hidden",
    "style='DISPLAY: NONE'",
    "style='font-size:0'",
    "style='visibility:hidden'",
    "style='position:absolute;left:-9999px'",
]


@pytest.mark.parametrize("hiding", HIDING)
@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("<p><span @>$99</span>$49</p>", "$49"),
        ("<div class=error-panel @>Payment failed</div><p>Paid.</p>", "Paid."),
        (f"<div @><p>{LONG}</p></div>", f"[hidden: {LONG}]"),
        (f"<div @><p>{LONG}</p><pre>a</pre></div>", f"[hidden: {LONG}]\n\n```\na\n```"),
        ("<table><tr><td>a<td @>b<tr @><td>c<td>d</table>", "| [hidden: c] | [hidden: d] |"),
    ],
    ids=["word", "notice", "long", "beside code", "cells"],
)
def test_hidden_text_is_left_out_or_marked(shown, hiding, markup, markdown):
    page = shown(f"<p>The fee for a berth.</p>{markup.replace('@', hiding)}")
    assert (page.full_text or page.content).endswith(f"\n{markdown}")


@pytest.mark.parametrize(
    "markup",
    [
        "<p style='opacity:0'>Kept</p>",
        "<p style='font-size:0.8em'>Kept</p>",
        "<div style='font-size:0'><span class=price>Kept</span></div>",
        "<button aria-controls=a>Why?</button><div id=a hidden>Kept</div>",
        "<div class=accordion-body style='display:none'>Kept</div>",
        "<p>In 1911<a href=#n>1</a></p><aside id=n hidden>Kept</aside>",
    ],
)
def test_what_is_faint_or_waits_for_a_click_is_plain_text(shown, markup):
    assert shown(f"<p>The fee for a berth.</p>{markup}").content.endswith("\n\nKept")


def test_a_button_that_stands_alone_is_only_in_the_whole_page(shown):
    page = shown("<p>A berth costs 25.</p><div><button>Book now</button></div>")
    assert (page.content, page.full_text) == ("A berth costs 25.", "A berth costs 25.\n\nBook now")
