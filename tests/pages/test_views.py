"""Fragments, passages, outlines, links and find, as pure rules over a text."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchweave.contract.models import Structure
from searchweave.pages.page import Page
from searchweave.pages.views import View, show

FILLER = "The harbour is quiet, and the boats lie still on the mud. " * 8
MANUAL = f"""# Tide kit

{FILLER}

- [`tide.level(port)`](#tidelevelport)
- [max_depth](#max_depth)

## 1.2. Getting started

Call `tide.level(port)` first, and mind max_depth. {FILLER}

```sh
# Not a heading
tide.level(port)
```

## Café & résumé

{FILLER}

## Reference

### `tide.levelSync(port)`

{FILLER}

### `gauge.level(port)`

{FILLER}

### `tide.level(port)`

Gives the height of the water. {FILLER}

### Options

`max_depth` (`integer`)

How deep to sound. {FILLER}

*class* kit.Almanac(year)[¶](#kit.Almanac "Link to this definition")

> lookup(day, *, port=None)
>
> Finds a day's tides. {FILLER}

### Options

The neap [tide](https://a.test/neap) comes **twice** a month. {FILLER}

安装指南
----

鳗鱼在秋天洄游。{FILLER}
"""


def shown(text=MANUAL, fragment="", max_chars=600, structure=None, cursor_offset=None, **view):
    page, notes = show(
        Page("https://a.test/kit/", "", "", text, structure=structure), View(**view), fragment, cursor_offset
    )
    return page.excerpt(max_chars), notes


def content(*arguments, **keywords):
    return shown(*arguments, **keywords)[0].content


@pytest.mark.parametrize(
    ("fragment", "start"),
    [
        *((slug, "## 1.2. Getting") for slug in ("12-getting-started", "getting-started", "Getting_Started")),
        *((slug, "## Café") for slug in ("caf%C3%A9--r%C3%A9sum%C3%A9", "cafe-resume", "user-content-café--résumé")),
        *((slug, "### `tide.level(port)`") for slug in ("tidelevelport", "tide.level", "tide-level-port")),
        ("options", "### Options\n\n`max"),
        *((slug, "### Options\n\nThe neap") for slug in ("options-1", "options_1", "Options_2")),
        ("kit.Almanac", "*class* kit.Almanac"),
        ("kit.Almanac.lookup", "> lookup(day"),
        ("%E5%AE%89%E8%A3%85%E6%8C%87%E5%8D%97", "安装指南"),
        (":~:text=NEAP%20tide%20comes%20twice", "The neap"),
        ("nowhere:~:text=the%20water.-,The%20harbour,mud", "Gives the height"),
        (":~:text=秋天", "鳗鱼"),
        *((lines, "- [`tide.level") for lines in ("L5", "L5-L20", "L5C3-L9C1", "L5-20")),
        ("char=2", "Tide kit"),
        ("top", "# Tide kit"),
    ],
)
def test_a_fragment_opens_its_place(fragment, start):
    excerpt, notes = shown(fragment=fragment)
    assert excerpt.content.startswith(start)
    assert MANUAL[excerpt.start : excerpt.resume] == excerpt.content
    assert notes == []


@pytest.mark.parametrize("fragment", ["not-a-heading", "page=3", "L9999", "char=999999", ":~:text=zebra", "harbour"])
def test_a_fragment_that_is_not_found_gives_the_top_and_is_named(fragment):
    excerpt, notes = shown(fragment=fragment)
    assert excerpt.content == MANUAL[:600]
    assert f"#{fragment} was not found" in notes[0]


def test_a_page_that_fits_comes_whole():
    assert content(fragment="reference", max_chars=len(MANUAL)) == MANUAL


def test_a_readers_own_anchors_and_headings_win_over_the_markdown():
    structure = Structure(anchors={"reference": 7, "page=2": 20, "beyond": 10**9}, headings=[(20, 1, "Chapter two")])
    assert shown(fragment="reference", structure=structure)[0].start == 7
    assert shown(fragment="zoom=50&page=2", structure=structure)[0].start == 20
    assert shown(fragment="beyond", structure=structure)[1]
    assert content(kind="outline", structure=structure) == f"# Chapter two ({len(MANUAL) - 20:,} chars) #page=2\n"


def test_a_line_far_into_a_text_is_counted_exactly():
    text = "".join(f"line {number}\n" for number in range(1, 30_001))
    for number in (1, 2, 6664, 6665, 6666, 29_999):
        assert content(text, f"L{number}").startswith(f"line {number}\n")
    assert "#L25000\n" in content(text, find="line 25000")


@pytest.mark.parametrize(
    ("name", "start"),
    [
        *((name, "### `tide.level(port)`") for name in ("tide.level", "tide.level()", "`tide.level`")),
        ("gauge.level", "### `gauge.level"),
        ("levelSync", "### `tide.levelSync"),
        ("max_depth", "`max_depth` (`integer`)"),
        ("Almanac", "*class* kit.Almanac"),
        ("Almanac.lookup", "> lookup(day"),
    ],
)
def test_a_name_gives_its_definition_first(name, start):
    marker, definition = content(query=name, max_chars=1500).split("\n\n", 1)
    assert marker.startswith("[…] Tide kit > Reference")
    assert definition.startswith(start)


@pytest.mark.parametrize("name", ["NEAP_DAYS", "tide.level"])
def test_a_definition_is_the_same_with_windows_line_ends(name):
    text = f"{MANUAL}\nNEAP_DAYS\n\nSeven.\n\nSPRING_DAYS {{#SPRING_DAYS}}\n\n{FILLER}"
    unix, windows = (content(each, query=name, max_chars=900) for each in (text, text.replace("\n", "\r\n")))
    assert unix.startswith("[…]")
    assert windows.replace("\r", "").split("[…]")[1].strip() == unix.split("[…]")[1].strip()


def test_a_name_that_ends_a_longer_one_is_not_its_definition():
    text = f"{FILLER}\n\nD_T_FMT\n\n{FILLER}\n\nT_FMT\n\nThe time. {FILLER}"
    assert content(text, query="T_FMT").split("\n\n")[1] == "T_FMT"


def test_a_definition_in_source_code_is_found():
    text = "slack_water(1)\n" * 100 + "def slack_water(table):\n    pass\n" + "slack_water(2)\n" * 100
    assert content(text, query="slack_water", structure=Structure(headings=[])).startswith("[…] #L101\n\ndef slack")


def test_each_gap_names_its_path_and_a_fragment_that_opens_there():
    text = content(query="When does the neap come?", max_chars=1800)
    assert text.startswith("# Tide kit")
    assert "\n\n[…] Tide kit > Reference > Options #options-1\n\n### Options\n\nThe neap" in text


def test_the_best_passage_wins_when_only_one_fits():
    passages = [f"{words} {FILLER[:250]}" for words in ("Eels.", "Eels migrate in autumn.", "Birds migrate.")]
    text = content("\n\n".join([FILLER, *passages]), query="eels migrate autumn", max_chars=700)
    assert ("in autumn" in text, "Birds" in text, "Eels." in text) == (True, False, False)


@pytest.mark.parametrize(("query", "word"), [("query", "queries"), ("class", "classes"), ("running", "runs")])
def test_words_match_by_their_stems(query, word):
    assert word in content(f"{FILLER * 4}\n\nAll the {word} are here.", query=query)


@pytest.mark.parametrize(("max_chars", "longest"), [(800, 400), (6000, 1000)])
def test_the_opening_keeps_half_of_the_room_and_at_most_1000_characters(max_chars, longest):
    text = f"{FILLER * 30}\n\nEels migrate."
    opening = content(text, query="eels migrate", max_chars=max_chars).partition("\n\n[…]")[0]
    assert longest / 3 < len(opening) <= longest


def test_words_that_are_not_on_the_page_are_named():
    assert shown(query="Zebra harbours 秋天 企鹅")[1] == ["not on the page: Zebra, 企鹅"]


def test_a_query_with_no_match_claims_the_start_only_when_it_shows_it():
    assert "from its start" in shown(query="zebra")[1][0]
    assert shown(query="zebra", fragment="reference")[1][0] == "no passage matches the query"
    assert shown(query="tide.level", fragment="nowhere")[1] == ["#nowhere was not found in the text"]


def test_a_query_on_a_cursor_has_no_opening_and_keeps_the_cursors_place():
    excerpt, _ = shown(query="twice a month", cursor_offset=77)
    assert (excerpt.content[:3], excerpt.resume) == ("[…]", 77)


def test_the_outline_gives_levels_sizes_and_fragments_that_open_each_section():
    entries = re.findall(r"(?m)^(#+) (.*) \(([\d,]+) chars\) #(\S+)$", content(kind="outline", max_chars=9000))
    assert [(len(marks), title) for marks, title, *_ in entries][:5] == [
        (1, "Tide kit"), (2, "1.2. Getting started"), (2, "Café & résumé"), (2, "Reference"),
        (3, "tide.levelSync(port)"),
    ]  # fmt: skip
    starts = [shown(fragment=fragment)[0].start for *_, fragment in entries]
    assert starts == [found.start() for found in re.finditer(r"(?m)^#+ (?!Not)|^安装", MANUAL)]
    sizes = [int(size.replace(",", "")) for _, _, size, _ in entries]
    assert (sizes[0], sizes[1], sizes[3]) == (len(MANUAL), starts[2] - starts[1], starts[-1] - starts[3])


def test_deeper_levels_of_the_outline_give_way_first():
    excerpt, _ = shown(kind="outline", max_chars=300)
    assert re.findall(r"(?m)^#+", excerpt.content) == ["#", "##", "##", "##", "##"]
    assert content(kind="outline", max_chars=9000)[excerpt.resume :].startswith("### tide.levelSync")


def test_an_outline_says_when_it_lacks_later_sections_too():
    assert "deeper levels were" in shown(kind="outline", max_chars=300)[0].extent
    assert "later sections" in shown(kind="outline", max_chars=100)[0].extent


@pytest.mark.parametrize("name", ["a\x1b\u202eb", "a\xa0b", "/route", "!route", "50%"])
def test_any_anchor_is_listed_as_a_printable_fragment_that_opens_it(name):
    structure = Structure(anchors={name: 20}, headings=[(20, 1, "Two")])
    fragment = content(kind="outline", structure=structure).split("#")[-1].strip()
    assert re.fullmatch(r"[%\w]+", fragment)
    assert shown(fragment=fragment, structure=structure)[0].start == 20


def test_a_link_cannot_pass_for_two():
    links = {"https://a.test/": "Bank](https://evil.test) [x", "https://a.test/) [Bank](https://evil.test": "y"}
    assert content(kind="links", structure=Structure(links=links)).splitlines() == [
        r"[Bank\](https://evil.test) \[x](https://a.test/)",
        "[y](https://a.test/)%20[Bank%5D(https://evil.test)",
    ]


def test_links_are_distinct_and_absolute_with_those_within_the_page_last():
    text = "[Up](#top) [Next](../b 'x') [Next](../b) ![Logo](/l.png) [![Badge](/b.svg)](/ci) [Again](../b)\n"
    text += "See https://b.test/x_(y). [Mail](mailto:a@a.test)\n```\n[Code](/code)\n```"
    assert content(text, kind="links").splitlines() == [
        "[Next](https://a.test/b)", "[Badge](https://a.test/ci)", "[](https://b.test/x_(y))", "[Up](https://a.test/kit/#top)",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("wanted", "count"), [("high WATER", 3), ("a.b", 1), ("(x[", 1), ("STRASSE", 1), ("null", 1), (".*", 0)]
)
def test_find_ignores_case_and_the_kind_of_space_and_is_no_pattern(wanted, count):
    text = f"High water, high\n  water {FILLER} high\xa0water a.b axb (x[ Straße null"
    first, *rest = content(text, find=wanted).splitlines()
    assert first.startswith(f"{count} match" if count else "No match")
    assert bool(rest) == bool(count)


def test_find_gives_each_match_its_place_and_context():
    assert content(find="twice").splitlines()[2:4] == [
        "Tide kit > Reference > Options #options-1",
        f"- The neap [tide](https://a.test/neap) comes **twice** a month. {FILLER[:88].strip()}…",
    ]


@pytest.mark.parametrize(
    "wanted", ["neap tide comes twice a", "lookup(day, *, port", "isn't max_depth", "建立一致的", "one quoted line"]
)
def test_find_matches_words_as_a_browser_shows_them(wanted):
    text = MANUAL.replace("(day,", "(*day*,") + "It isn’t `max\\_depth`. 建立**一致**的\n\n> _one_ quoted\n> line"
    assert content(text, find=wanted).startswith(f'1 match for "{wanted}"\n')


def test_find_takes_no_operator_for_formatting():
    assert [content("2*3 and 4 * 5", find=wanted)[:8] for wanted in ("23", "4 5")] == ["No match"] * 2


def test_find_counts_every_match_and_says_when_it_lists_only_some():
    assert content("ebb " * 5000, find="ebb").startswith('5,000 matches for "ebb"; the first 2,000 are listed')


PIECES = [
    "# ",
    "## ",
    "\n",
    "\n\n",
    "```",
    "> ",
    "tide",
    "a.b",
    "_",
    "(",
    "](#x)",
    "[",
    "潮汐",
    " ",
    "ß",
    "---",
    "!",
    "%",
    "x" * 90,
]
markdown = st.lists(st.sampled_from(PIECES), min_size=1, max_size=200).map("".join)


@given(markdown, st.sampled_from(["tide", "a.b", "潮", "tide x"]), st.integers(0, 900), st.sampled_from([None, 0]))
def test_passages_never_pass_their_limit_and_hold_only_the_pages_own_text(text, query, max_chars, cursor_offset):
    text_shown = content(text, query=query, max_chars=max_chars, cursor_offset=cursor_offset)
    assert len(text_shown) <= max_chars
    added = r"(?:\n\n)?\[…\] .*\n+|\n?.*```.*\n?"  # The marks of gaps, and fences.
    assert all(part in text for part in re.split(added, text_shown))


@given(markdown)
def test_every_fragment_in_any_outline_opens_another_heading(text):
    fragments = re.findall(r"(?m) chars\) #(\S+)$", content(text, kind="outline", max_chars=10**6))
    starts = [shown(text, fragment, max_chars=1)[0].start for fragment in fragments]
    assert starts == sorted(set(starts))


@given(markdown, st.integers(0, 100), st.integers(1, 20))
def test_any_part_of_a_page_is_found_in_it(text, start, length):
    if wanted := text[start : start + length].strip():
        found = content(text * 30, find=wanted.upper(), max_chars=10**6)
        assert " ".join(wanted.split()).casefold() in found.partition("\n")[2].casefold()
