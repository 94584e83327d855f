"""Tables and code: words are only rearranged, and in doubt they stay plain text."""

import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchweave_direct.parsers.pdf import read_pdf
from standins.pdf import line, pdf, stream, table, text

ROWS = [
    ["Quay", "Spring", "Summer", "Autumn"],
    ["North", "120", "340", "210"],
    ["South", "", "275", "301"],
    ["East", "95", "", "188"],
    ["West", "143", "262", ""],
]
PROSE = "The harbour office counts the boats at each quay.\nIt prints the figures once a year."


def content(page, **parts):
    return read_pdf(pdf(page, **parts)).content.removeprefix("## Page 1\n\n")


def rows_in(shown):
    lines = [each for each in shown.splitlines() if each.startswith("|") and not each.startswith("| ---")]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", each)[1:-1]] for each in lines]


def grid(rows=5, xs=(45, 195, 295, 395, 495), top=714, step=20):
    level = "".join(line(xs[0], top - step * row, xs[-1], top - step * row) for row in range(rows + 1))
    return level + "".join(line(x, top, x, top - step * rows) for x in xs)


TABLES = {
    "no lines": table(ROWS),
    "lines": grid() + table(ROWS),
    "lines across only": line(45, 694, 495, 694) + line(45, 614, 495, 614) + table(ROWS),
    "turned": f"0 1 -1 0 800 0 cm {table(ROWS)}",
    "titles that do not overlap their figures": table(ROWS[:1]) + table(ROWS[1:], (50, 250, 350, 450), top=680),
    "under a watermark": f"q 0.9 g 0.8 0.6 -0.6 0.8 190 600 cm {text('DRAFT COPY', 0, 0, 30)} Q {table(ROWS)}",
    "with lines, under a watermark": f"q 0.9 g 0.8 0.6 -0.6 0.8 190 600 cm {text('DRAFT', 0, 0, 30)} Q "
    + grid()
    + table(ROWS),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_keeps_its_empty_cells(kind):
    assert rows_in(content(TABLES[kind])) == ROWS


def test_a_table_stands_between_the_text_around_it():
    shown = content(text(PROSE, y=760, size=10) + table(ROWS) + text("Source: the harbour office.", y=590, size=10))
    assert shown.startswith(f"{PROSE}\n\n| Quay | Spring | Summer | Autumn |\n| --- | --- | --- | --- |\n| North |")
    assert shown.endswith("| West | 143 | 262 |  |\n\nSource: the harbour office.")


def test_lines_inside_a_form_make_a_grid_and_a_cell_may_wrap():
    cells = text("Rule", 50, 700, 10) + text("Meaning", 200, 700, 10) + text("Wake", 50, 660, 10)
    cells += text("Go slowly near boats\nthat lie at a|b quays", 200, 660, 10)
    form = stream(grid(2, (45, 195, 495), 814, 40), "/Subtype/Form/BBox[0 0 900 900]/Matrix[1 0 0 1 0 -100]")
    shown = content(f"/G Do {cells}", resources="/XObject<</G 100 0 R>>", others=[form])
    assert rows_in(shown) == [["Rule", "Meaning"], ["Wake", r"Go slowly near boats that lie at a\|b quays"]]


def test_a_title_over_several_columns_is_repeated():
    titles = text("Arrivals", 225, 720, 10) + text("Departures", 420, 720, 10)
    rules = line(195, 715, 330, 715) + line(395, 715, 530, 715)
    rows = [["Quay", "Day", "Night", "Day", "Night"], *([name, "12", "34", "56", "78"] for name in ("North", "South"))]
    shown = content(titles + rules + table(rows, (50, 200, 300, 400, 500)))
    assert rows_in(shown) == [["Quay", "Arrivals", "Arrivals", "Departures", "Departures"], *rows]


def test_a_label_that_wraps_stays_in_its_row():
    rows = [ROWS[0], ROWS[1], ["Quays of the old town and", "1", "2", "3"], ["its two islands"], ROWS[2]]
    assert rows_in(content(table(rows, step=12)))[2] == ["Quays of the old town and its two islands", "1", "2", "3"]


def test_figures_in_one_box_are_not_run_together():
    frame = grid(1, top=714, step=20) + grid(1, top=694, step=80)
    assert rows_in(content(frame + table(ROWS))) == ROWS


NO_TABLES = {
    "two columns of prose": text(f"{PROSE}\n{PROSE}", size=9) + text(f"{PROSE}\n{PROSE}", x=320, size=9),
    "contents": table([[f"1.{at}", "Tides" + " ." * 20, str(7 * at)] for at in range(1, 6)], (50, 80, 400)),
    "a numbered list": table([[f"{at}.", "Call the office before you enter."] for at in range(1, 6)], (50, 80)),
    "a frame": grid(1, (45, 495), step=40) + text(PROSE),
}


@pytest.mark.parametrize("kind", NO_TABLES)
def test_what_is_no_table_stays_plain(kind):
    assert "|" not in content(NO_TABLES[kind])


CODE = """for boat in boats:
    if boat.late:
        fee  = 12   # each
        name = "x"    # any

    log = boat
done"""


def test_code_keeps_its_lines_and_spaces():
    assert content(text(PROSE, y=760) + text(CODE, font="C")) == f"{PROSE}\n\n```\n{CODE}\n```"


def test_code_that_is_set_in_by_position_gets_spaces():
    lines = [(len(each) - len(each.lstrip()), each.lstrip()) for each in CODE.splitlines()]
    page = "".join(text(code, 50 + 6 * indent, 700 - 12 * at, 10, "C") for at, (indent, code) in enumerate(lines))
    assert content(page) == f"```\n{CODE}\n```"


WORDS = st.sampled_from(["Quay", "north side", "12", "3,400", "1999", "-", "(5)", "a", "7.5 %"])
PLACED = st.tuples(WORDS, st.sampled_from([50, 120, 200, 215, 300, 400]), st.sampled_from(range(600, 700, 12)))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(PLACED, min_size=1, max_size=40, unique_by=lambda each: each[1:]), st.booleans())
def test_no_layout_loses_a_letter(placed, is_ruled):
    page = "".join(text(words, x, y, 10) for words, x, y in sorted(placed, key=lambda each: (-each[2], each[1])))
    drawn = Counter(filter(str.isalnum, "".join(words for words, _, _ in placed)))
    assert not drawn - Counter(content(page + grid(9, (45, 115, 195, 295, 495), 705, 12) * is_ruled))
