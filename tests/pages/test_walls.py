import pytest

from searchweave.pages.walls import detect_wall

PROSE = (
    "Heights are given above chart datum, and times are local to the harbour that the table is for. "
    "Spring tides come two days after the new and the full moon, and neap tides fall halfway between them. "
)
AD_BLOCK = "It looks like you are using an ad blocker. Please disable your ad blocker to support us.\n\n"
EXTENSION = (
    "ads.example is blocked\n\nThis page has been blocked by an extension\n\nERR_BLOCKED_BY_CLIENT\n\nReload\n\n"
)


@pytest.mark.parametrize(
    ("content", "title"),
    [
        ("Tide tables", "Tide tables"),
        ("# Tide tables\n", "Tide tables | Harbour"),
        ("Title: Tide tables\n\nTide Tables\n===========", "Tide tables"),
        ("# 潮汐表", "潮汐表｜港务局"),
        ("...", ""),
    ],
)
def test_a_title_alone_is_no_text(content, title):
    assert detect_wall(content, title) == "no_text"


@pytest.mark.parametrize("times", [1, 3, 80])
@pytest.mark.parametrize("notice", [AD_BLOCK, EXTENSION, "检测到广告拦截插件，请关闭后刷新。\n"])
def test_an_ad_block_notice_is_no_text_however_often_it_comes(notice, times):
    assert detect_wall(notice * times, "Tide tables") == "no_text"


@pytest.mark.parametrize(
    "content",
    [
        "# Tide tables\n\nHigh water is at noon.",
        "Tide",
        "[]",
        "[Tide tables](https://harbour.example/tides.pdf)",
        AD_BLOCK * 40
        + PROSE * 2
        + "The office prints a new table each January, and sells it at the gate for the price of the paper."
        " Skippers who moor for the season get theirs by post, with the year's notices to mariners.",
        'Some sites say "please disable your ad blocker" before they show a table.',
    ],
)
def test_a_short_real_page_passes(content):
    assert detect_wall(content, "Tide tables") is None


@pytest.mark.parametrize(
    ("content", "obstacle"),
    [
        ("Verify you are human.", "bot_check"),
        ("Please sign in.", "login"),
        ("We use cookies. Accept all cookies", "consent"),
        ("You need to enable JavaScript to run this app.", "needs_scripts"),
        ("Page not found", "gone"),
        ("%PDF-1.4 stream", "garbled"),
        (" \n", "no_text"),
    ],
)
@pytest.mark.parametrize("is_also_the_title", [False, True])
def test_each_wall_is_named(content, obstacle, is_also_the_title):
    assert detect_wall(content, content if is_also_the_title else "") == obstacle
