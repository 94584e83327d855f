"""An excerpt is true on its own, and stops when it has answered."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchweave.contract.models import Structure
from searchweave.pages.excerpts import excerpts
from searchweave.pages.page import Page
from searchweave.pages.views import View, show

PLAIN = Structure(headings=[])


def prose(count):
    return "".join(f"In year {n} the miller wrote the weight of each sack in his book.\n\n" for n in range(count))


def shown(text, fragment="", max_chars=6000, structure=None, url="https://a.test/mill", **view):
    page, notes = show(Page(url, "", "", text, structure=structure), View(**view), fragment)
    return page.excerpt(max_chars), notes


def content(*arguments, **keywords):
    return shown(*arguments, **keywords)[0].content


HEADER = "| Mill | Owner | Built | Closed |\n|---|---|---|---|\n"
ROWS = [f"| mill{n} | [Owner {n}](https://a.test/{'x' * 55}) | {1500 + n} | {1800 + n} |\n" for n in range(300)]
TABLES = {
    "markdown": (prose(3), HEADER, ROWS, None),
    "quoted": (prose(3), HEADER.replace("| M", "> | M").replace("\n|", "\n> |"), [f"> {row}" for row in ROWS], None),
    "two levels": (
        "",
        "| Mill | Mill | Year | Year |\n| --- | --- | --- | --- |\n| Name | Owner | A | B |\n",
        ROWS,
        None,
    ),
    "csv": ("", "mill,owner,closed\r\n", [f'mill{n},"Ann, of\r\n{"Lee " * 40}",{n}\r\n' for n in range(300)], PLAIN),
    "tsv": ("", "owner\tmill\tclosed\n", [f"{'Ann ' * 200}\tmill{n}\t{n}\n" for n in range(300)], PLAIN),
}


@pytest.mark.parametrize("argument", ["find", "query"])
@pytest.mark.parametrize("kind", TABLES)
def test_a_row_comes_whole_under_its_header(kind, argument):
    before, header, rows, structure = TABLES[kind]
    text = content(before + header + "".join(rows), structure=structure, **{argument: "mill250"})
    assert text.endswith(f"\n{header}{rows[250]}")
    assert "mill249" not in text


@pytest.mark.parametrize("kind", TABLES)
def test_reading_on_cuts_between_rows_and_repeats_the_header(kind):
    before, header, rows, structure = TABLES[kind]
    page, _ = show(Page("", "", "", before + header + "".join(rows), structure=structure), View())
    second = page.read_from(page.excerpt(2000).resume, 2000)
    assert second.head == header
    assert any(second.content == "".join(rows[first:last]) for first in range(30) for last in range(first, 60))


CODE = prose(30) + "```sh\n" + "".join(f"# step {n}\nturn wheel{n}\n" for n in range(500)) + "```\n\n" + prose(30)


@pytest.mark.parametrize("view", [{"query": "turn wheel250"}, {"query": "wheel499 year"}, {"find": "wheel25"}])
def test_each_piece_of_code_has_both_fences(view):
    text = content(CODE, max_chars=2500, **view)
    assert "turn wheel" in text
    assert not re.search("wheel|```", re.sub(r"(?ms)^```sh\n[^…]*?^```$", "", text).partition("\n")[2])


def test_a_range_of_lines_ends_there_with_a_cursor():
    text = "".join(f"line {n}\n" for n in range(1, 100))
    for fragment in ("L10-L12", "L12-L10", "L10C2-L12C4"):
        excerpt, _ = shown(text, fragment)
        assert (excerpt.content, text[excerpt.resume :][:8]) == ("line 10\nline 11\nline 12\n", "line 13\n")
    assert (content(text, "L1-L1"), content(text, "L99-L500")) == ("line 1\n", "line 99\n")


def test_a_range_within_code_is_fenced():
    excerpt, _ = shown(CODE, "L100-L101")
    assert excerpt.head + excerpt.content + excerpt.tail == "```sh\n# step 19\nturn wheel19\n```\n"


def method(name, argument="int"):
    return f"- ### {name}\n\n  void {name}({argument} sacks)\n\n  Grinds by {argument}.\n\n  Throws: `Jam`\n"


SUMMARY = "".join(f"`grind{n}(int sacks)`\n\nIn brief.\n\n" for n in range(40))
CLASS = (
    f"# Mill\n\n{SUMMARY}## Details\n\n" + "".join(method(f"grind{n}") for n in range(40)) + method("grind20", "long")
)


def test_a_name_gives_its_entry_and_overloads_and_ends_there():
    excerpt, notes = shown(CLASS, query="grind20")
    assert re.split(r"\n*\[…\] .*\n\n", excerpt.content) == ["", method("grind20").rstrip(), method("grind20", "long")]
    assert (CLASS[excerpt.resume :].startswith(method("grind21")), notes) == (True, [])
    assert "### grind39 (" in content(CLASS, kind="outline")


def test_entries_that_do_not_fit_are_named():
    assert content(CLASS, query="grind20", max_chars=190).endswith("[…] Other entries: #grind20-1\n")
    assert shown(CLASS, query="grind20", max_chars=90)[0].extent.startswith("The start of the definition")


def test_an_entry_is_named_by_the_pages_own_id():
    anchors = {"grind7(int)": CLASS.index(method("grind7"))}
    assert " #grind7(int)\n" in content(CLASS, query="grind7", structure=Structure(anchors=anchors))


@pytest.mark.parametrize("has_anchors", [True, False])
def test_signatures_that_follow_each_other_share_their_description(has_anchors):
    entry = "pour(bin)\n\npour_all(bins)\n\npour_any(bins)\n\nEmpties them.\n\n"
    text = f"{prose(99)}{entry}sift(bin)\n\n{prose(9)}"
    anchors = {name: text.index(f"{name}(") for name in ("pour", "pour_all", "pour_any", "sift") if has_anchors}
    assert content(text, query="pour", structure=Structure(anchors=anchors)).partition("\n\n")[2] == entry


def test_an_example_does_not_join_an_entry_to_the_next():
    entry = "`pour` ( `bin` ) → `text`\n\nEmpties it.\n\n`pour('rye')` → `dust`\n\n`pour(-2)` → `none`\n\n"
    text = f"{prose(99)}{entry}`sift` ( `bin` ) → `text`\n\n{prose(9)}"
    assert content(text, query="pour").partition("\n\n")[2] == entry


@pytest.mark.parametrize("option", ["-s", "--sacks"])
def test_a_commands_option_ends_at_the_next(option):
    entry = "`--sacks=count`\n\nGrinds so many.\n\n--sacks is not for rye.\n\n"
    text = f"{prose(99)}`-s count`\n{entry}`-w`\n`--wet`\n\n{prose(9)}"
    assert content(text, query=option).endswith(entry)


def test_an_endpoints_path_gives_its_entry():
    entries = [f"  /mills/{{id}}/stone{n}:\n    get:\n      summary: Stone {n}\n" for n in range(300)]
    found = content("paths:\n" + "".join(entries), query="/mills/{id}/stone20", url="https://a.test/api.yaml")
    assert found.partition("\n\n")[2] == entries[20]


@pytest.mark.parametrize(("heading", "word"), [("Pricing", "pricing"), ("Export to PDF", "PDF"), ("价格", "价格")])
def test_a_topics_heading_does_not_end_the_search(heading, word):
    text = f"{prose(60)}## {heading}\n\nA penny.\n\n## Help\n\n{prose(60)}The {word} changes in May."
    assert all(each in content(text, query=word) for each in ("A penny", "in May"))


@pytest.mark.parametrize(
    "name", ["sack_weight", "Sack::weight", "sackWeight", "sack.weight()", "--sack-weight", "quern"]
)
@pytest.mark.parametrize("paragraphs", [40, 400])
def test_an_absent_name_is_denied_briefly(name, paragraphs):
    excerpt, notes = shown(prose(paragraphs), query=name)
    assert (len(excerpt.content) <= 700, notes[-1]) == (True, f"not on the page: {name.removesuffix('()')}")


@pytest.mark.parametrize("question", ["summarise this", "总结"])
def test_prose_that_matches_nothing_gets_the_top_of_the_page(question):
    assert content(prose(400), query=question) == prose(400)[:6000]


def rules(contents_indent, gap):
    numbers = [(major, minor) for major in range(1, 6) for minor in range(1, 4)]
    contents = "".join(f"{contents_indent}{a}.{b}.  Rule {a}{b}\n" for a, b in numbers)
    body = "   The gate is heavy.\n" * 20 + "   2:  Open the gate.\n\n   1.1. Lift it\n\n"
    sections = "".join(f"{a}.{b}.  Rule {a}{b}\n{gap}{body}" for a, b in numbers)
    return f"Gates\n\n{contents}\n{sections}2 gates were\n   lost.\n\nAppendix A.  Keys\n\n{body}"


@pytest.mark.parametrize("structure", [PLAIN, None])
@pytest.mark.parametrize("text", [rules("   ", "\n"), rules("", ""), rules("", "\n").replace("\n", "\r\n")], ids=len)
def test_numbered_sections_are_places(text, structure):
    assert shown(text, "section-4.2", structure=structure)[0].start == text.rindex("4.2.  Rule 42")
    assert content(text, "appendix-A", structure=structure).startswith("Appendix A.")
    assert len(content(text, kind="outline", structure=structure).splitlines()) == 16
    assert "4.2. Rule 42 #section-4.2\n" in content(text, find="rule 42", structure=structure)
    for absent in ("section-4.4", "section-42", "section-2"):
        assert "was not found" in shown(text, absent, structure=structure)[1][0]


SACKS = {f"Sack{n}": {"about": f"Größe 😀 {n}.", "tags": ["a", f"tag{n}"]} for n in range(300)}
API = {"paths": {"/a~b/{id} c": {"get": 1}}, "definitions": SACKS}
YAML = '# An API\npaths:\n  "/a~b/{id} c":\n    get: 1\ndefinitions:\n' + "".join(
    f"  {name}:\n    # A comment\n    about: {sack['about']}\n    tags:\n    - a\n    - {sack['tags'][1]}\n"
    for name, sack in SACKS.items()
)
DATA = [YAML, json.dumps(API), json.dumps(API, indent="\t", ensure_ascii=False)]


@pytest.mark.parametrize("url", ["https://a.test/api.yaml", "https://a.test/api"])
@pytest.mark.parametrize("text", DATA, ids=["yaml", "one line", "indented"])
def test_keys_are_places(text, url):
    def ask(fragment="", **view):
        return shown(text, fragment, structure=PLAIN, url=url, **view)

    starts = {
        "/definitions/Sack200": "Sack200",
        "/paths/~1a~0b~1%7Bid%7D%20c": "/a~b",
        "/definitions/Sack9/tags/1": "tag9",
    }
    for pointer, start in starts.items():
        assert ask(pointer)[0].content.lstrip('\t -"').startswith(start)
    assert "#/definitions/Sack999 was not found" in ask("/definitions/Sack999")[1][0]
    assert re.match(r"# paths \(\d+ chars\) #/paths\n", ask(kind="outline")[0].content)
    assert "definitions > Sack250 > tags #/definitions/Sack250/tags\n" in ask(find="tag250")[0].content
    definition = ask(query="Sack25")[0].content
    assert ("tag25" in definition, "Sack26" in definition) == (True, False)


@pytest.mark.parametrize("text", ["Note: the gate is heavy.\n\n" + prose(9), '["Gate"](/a) is a link.\n\n' + prose(9)])
def test_prose_is_not_taken_for_data(text):
    assert content(text, kind="outline", structure=PLAIN).startswith("No headings")


def test_find_narrows_the_links_by_text_or_address():
    text = "[Stones](/a) [Wheels](/stone-wheels) [Sacks](/c)"
    assert content(text, kind="links", find="STONE").splitlines() == [
        "[Stones](https://a.test/a)",
        "[Wheels](https://a.test/stone-wheels)",
    ]
    assert content(text, kind="links", find="quern") == 'No match for "quern" in 3 links.'


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Kranken\xadver\xadsicherung", "Krankenversicherung"),
        ("cafe\u0301", "café"),
        ("café", "cafe\u0301"),
        ("Wi\u2011Fi", "Wi-Fi"),
        ("mill\u200bstone", "millstone"),
        ("\ufb01le", "file"),
    ],
)
def test_a_word_is_found_however_it_is_encoded(written, typed):
    text = f"{prose(200)}The {written} is here."
    assert content(text, find=typed).startswith("1 match")
    excerpt, notes = shown(text, query=typed)
    assert (written in excerpt.content, notes) == (True, [])


def test_one_search_counts_matches_with_and_without_markup():
    text = "Now call close. Or call `close`. Or call [close](/close).\n\n```\ncall *close\n```"
    assert [content(text, find=each)[:9] for each in ("call close", "*close", "/close")] == [
        "3 matches",
        *["1 match f"] * 2,
    ]


@pytest.mark.parametrize("wanted", ["Speed up to 6 fps", "Stones grind sift", "Speed | up<br>to"])
def test_find_reads_across_cells_and_items(wanted):
    text = "| Name | Value |\n|---|---|\n| Speed | up<br>to 6 fps |\n\n### Stones\n\n- grind\n- sift\n"
    assert content(text, find=wanted).startswith("1 match")


def pages(*texts):
    return [Page(f"https://a.test/{n}", "", "", text) for n, text in enumerate(texts)]


def test_many_pages_share_one_budget_and_the_best_comes_first():
    best = f"{prose(90)}## Eels\n\nEels [migrate](https://a.test/m) in autumn.\n\n## Later\n\n{prose(9)}"
    found = excerpts(pages(prose(50), f"{prose(50)}Birds migrate.", best), "when do eels migrate", 1000)
    assert ([each.position for each in found], found[0].fragment) == ([2, 1], "#eels")
    excerpt = found[0].page.excerpt(1000)
    assert excerpt.content == "[…] Eels #eels\n\n## Eels\n\nEels migrate in autumn.\n\n"
    assert best[excerpt.resume :].startswith("## Later")
    assert len(excerpts(pages(best, best), "eels", 1000, most_pages=1)) == 1
    assert excerpts(pages(best), "zebra stripes", 1000, opening_chars=100) == []


def test_a_qualified_name_is_defined_by_the_page_of_its_owner():
    texts = (f"# Struct {owner}\n\n{prose(9)}## fn retain(keep)\n\nKeeps some.\n" for owner in ("VecDeque", "Vec"))
    (found,) = excerpts(pages(*texts), "Vec::retain", 1000)
    assert (found.position, found.is_definition) == (1, True)


PIECES = [
    "## ",
    "\n",
    "\n\n",
    "```\n",
    "| a | b |\n",
    "|-|-|\n",
    "tide ",
    "a.b(",
    ")",
    "[x](/y)",
    '"',
    ",",
    "1.1 ",
    "x" * 90,
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=120).map("".join)


@given(st.lists(texts, min_size=1, max_size=3), st.sampled_from(["tide", "a.b", "b x"]), st.integers(0, 900))
def test_no_budget_is_passed(written, query, budget):
    found = excerpts(pages(*written), query, 900, opening_chars=50)
    assert sum(len(each.page.excerpt(budget).content) for each in found) <= budget
    assert len(content(written[0], query=query, max_chars=budget)) <= budget


@given(texts, st.integers(1, 200), st.sampled_from(["a.csv", "a.md"]))
def test_pieces_join_exactly(text, max_chars, url):
    page, _ = show(Page(url, "", "", text), View())
    pieces = [page.excerpt(max_chars)]
    while pieces[-1].resume is not None:
        assert pieces[-1].content
        pieces.append(page.read_from(pieces[-1].resume, max_chars))
    assert "".join(piece.content for piece in pieces) == text
