"""The fallback chain, real text and passages."""

import gzip

import pytest

from standins import Reply
from tests.harness import serving

URL, OTHER = "https://a.test/page", "https://b.test/page"
ARTICLE = "High water is at six, and the harbour dries two hours either side of low water."
WALLS = [
    "Just a moment...\n\nEnable JavaScript and cookies to continue",
    "a.test\n\nVerify you are human by completing the action below.\n\na.test needs to review the security of your "
    "connection before proceeding.\n\nRay ID: 8f2c\n\nPerformance & security by Cloudflare",
    "Our systems have detected unusual traffic from your computer network. Please try your request again later.",
    "Access Denied\n\nYou don't have permission to access this page on this server.\n\nReference #18.5f",
    "# Before you continue to Example\n\nWe use cookies and data to deliver our services.\n\nAccept all\n\nReject all",
    "[Home](https://a.test/)\n\nSign in to continue\n\nEmail\n\nPassword\n\nForgot your password?",
    "You need to enable JavaScript to run this app.",
    "Loading...",
    "Page not found.\n\n" + "".join(f"- [Section number {n} of the site](https://a.test/{n})\n" for n in range(120)),
    "We value your privacy\n\n" + "We and our partners store cookies on your device to measure ads and content. " * 9,
    "# 404\n\nSorry, the page you are looking for doesn’t exist.\n\n[Go home](/)",
    "环境异常\n\n当前环境异常，完成验证后即可继续访问。\n\n去验证",
    "安全验证\n\n请完成下方验证后继续操作，向右拖动滑块填充拼图。",
    "请先登录\n\n登录后查看完整内容",
    "抱歉，您访问的页面不存在或已被删除。",
    "%PDF-1.7\n4 0 obj <</Filter/FlateDecode>> stream x",
    "潮汐是海水的周期性涨落现象。".encode("gbk").decode("utf-8", "replace") * 5,
    "潮汐是海水的周期性涨落现象。".encode().decode("cp1252", "ignore") * 5,
    " \n",
]
REAL = [
    "High water 06:40.",
    "潮汐表：今日高潮六时四十分。",
    '{"status": 404, "tides": []}',
    "Où est l'été? Ça dépend; naïve façade, señor, Ærø and Ñandú.",
    'A CAPTCHA shows a prompt such as "Verify you are human" and blocks scripts that cannot answer it.',
    "# How CAPTCHAs work\n\nSites ask you to verify you are human when traffic looks automated. The test relies on "
    "tasks that people find easy and programs find hard, such as reading bent letters. Newer ones watch how the "
    "pointer moves instead, and only show a puzzle when in doubt. Critics say that they shut out blind users.",
    "# 验证码的历史\n\n网站常常提示“请完成安全验证”，用来区分人和程序。早期的验证码是扭曲的字母。",
    "We use cookies.\n\n" + ARTICLE * 3,
    "All systems are working.\n\nThis site uses cookies.",
    "# HTTP 404\n\nA server sends this status when it has nothing at the address that a client asked for.",
]


async def test_the_first_provider_with_text_is_the_only_one_paid(exa, deepseek):
    async with serving(output="json") as tools:
        read = (await tools.fetch(URL)).data
    assert (read["pages"][0]["provider"], read["cost_usd"], deepseek.requests) == ("exa", 0.001, [])


async def test_links_to_parts_of_one_page_are_paid_for_once(exa):
    urls = [f"{URL}#one", f"{URL}#two", URL.replace("a.test", "A.test"), f"{URL}#/route"]
    async with serving(output="json") as tools:
        assert [page["url"] for page in (await tools.fetch(urls=urls)).data["pages"]] == urls
    assert sorted(request.json["urls"][0] for request in exa.requests) == [URL, f"{URL}#/route"]


async def test_the_order_is_a_setting_and_a_name_pins_one_provider(exa, deepseek):
    exa.pages[OTHER] = None
    async with serving(output="json", FETCH_PROVIDER_ORDER="deepseek") as tools:
        assert (await tools.status()).data["fetch_order"] == ["deepseek", "exa"]
        assert (await tools.fetch(URL, provider="both")).data["pages"][0]["provider"] == "deepseek"
        assert (await tools.fetch(OTHER, provider="exa")).is_error
    assert len(deepseek.requests) == 1


async def test_urls_come_back_in_the_order_asked_and_fail_alone(exa, deepseek):
    dead = "https://c.test/gone"
    exa.pages = {URL: None, dead: None}
    deepseek.pages, deepseek.delay = {dead: None}, 0.05
    async with serving(output="json") as tools:
        read = await tools.fetch(urls=[URL, dead, "mailto:x@a.test", OTHER])
    assert not read.is_error
    assert [(page["url"], page["provider"]) for page in read.data["pages"]] == [(URL, "deepseek"), (OTHER, "exa")]
    assert [(each["url"], each["provider"], each["kind"]) for each in read.data["failures"]] == [
        (dead, "exa", "unreadable"),
        (dead, "deepseek", "unreadable"),
        ("mailto:x@a.test", "", "rejected"),
    ]
    assert read.data["notes"][0].startswith("page 1: exa failed: it could not read the page")


@pytest.mark.parametrize("text", WALLS + REAL, ids=range(len(WALLS + REAL)))
async def test_the_chain_moves_past_a_wall_and_stops_at_a_real_page(exa, deepseek, text):
    exa.pages[URL], deepseek.pages[URL] = text, ARTICLE
    async with serving(output="json") as tools:
        (page,) = (await tools.fetch(URL)).data["pages"]
    assert page["content"] == (text if text in REAL else ARTICLE)


async def test_when_all_text_is_doubtful_the_best_comes_with_a_warning_and_is_not_kept(exa, deepseek):
    exa.pages[URL], deepseek.pages[URL] = WALLS[-2], WALLS[0]
    async with serving(output="json") as tools:
        read = (await tools.fetch(URL)).data
        exa.pages[URL] = ARTICLE
        assert (await tools.fetch(URL)).data["pages"][0]["content"] == ARTICLE
    assert (read["pages"][0]["content"], read["cost_usd"]) == (WALLS[0], 0.00175)
    assert read["notes"][0].startswith("warning: the text looks like a bot check")


async def test_a_reply_over_32_mib_is_cut_off_as_a_failure(exa):
    exa.always = Reply(gzip.compress(b" " * (33 << 20), 1), headers={"Content-Encoding": "gzip"})
    async with serving(output="json") as tools:
        (failure,) = (await tools.fetch(URL)).data["failures"]
    assert (failure["kind"], failure["message"]) == ("bad_reply", "the reply was cut off at 32 MiB")


FILLER = [f"Paragraph {number} is about harbours and says little else. " * 5 for number in range(60)]
CODE = "```python\ndef slack_water(table):\n" + "    step = 1\n\n" * 50 + "    return table\n```"


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("When do eels migrate?", "The eel migrates in autumn."),
        ("鳗鱼何时洄游", "鳗鱼在秋天洄游。"),
        ("鳗", "鳗鱼在秋天洄游。"),
        ("slack water", CODE),
    ],
    ids=["english", "chinese", "one character", "code"],
)
async def test_a_query_gives_the_opening_then_the_best_passages_and_reads_on_from_the_opening(exa, query, answer):
    exa.pages[URL] = text = "\n\n".join([*FILLER[:40], answer, *FILLER[40:]])
    async with serving(output="json") as tools:
        await tools.fetch(URL)
        (page,) = (await tools.fetch(URL, query=query, max_chars=2000)).data["pages"]
        opening, passages = page["content"].split("\n\n[…] #L", 1)
        assert opening + await tools.read_on(page["pagination"]["next_cursor"]) == text
    assert 0 < len(opening) <= 1000
    assert len(page["content"]) <= 2000
    assert answer in passages
    assert len(exa.requests) == 1


async def test_the_matching_part_of_a_code_block_is_shown_when_the_whole_cannot_be(exa):
    exa.pages[URL] = "Tides.\n\n```\n" + "step = 1\n" * 5000 + "slack_water()\n" + "step = 2\n" * 5000 + "```"
    async with serving() as tools:
        for max_chars in (300, 50_000):
            assert "slack_water()" in (await tools.fetch(URL, query="slack water", max_chars=max_chars)).text


async def test_a_query_that_matches_nothing_says_so(exa):
    async with serving(output="json") as tools:
        read = (await tools.fetch(URL, query="zebra", max_chars=500)).data
    assert len(read["pages"][0]["content"]) == 500
    assert read["notes"] == [
        "no passage matches the query, so the page is shown from its start",
        "not on the page: zebra",
    ]
