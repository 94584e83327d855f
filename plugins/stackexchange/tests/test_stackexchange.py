import time

import pytest

from searchweave.testing import check_plugin
from searchweave_stackexchange import provider
from standins.environment import with_site_readers
from standins.exa import Exa
from standins.stackexchange import KEY, POST, StackExchange, answer, error
from tests.harness import serving

URL = "https://stackoverflow.com/questions/11/why-is-a-neap-tide-late"


@pytest.fixture
def api(monkeypatch):
    with StackExchange() as stand_in:
        for name, value in with_site_readers(stand_in.environment).items():
            monkeypatch.setenv(name, value)
        yield stand_in


async def fetch(url=URL, **settings):
    async with serving(output="json", **settings) as tools:
        return (await tools.fetch(url, provider="stackexchange")).data


def test_it_keeps_the_plugin_contract():
    question = {**POST, "title": "Tides", "body": "", "answer_count": 1}
    replies = {"11": {"items": [question]}, "answers": {"items": [answer(12, "")]}}
    check_plugin("searchweave_stackexchange", lambda sent: replies[sent.url.path.split("/")[-1]], url=URL)


def test_it_claims_only_questions():
    hosts = ["www.stackoverflow.com", "ru.stackoverflow.com", "unix.meta.stackexchange.com", "mathoverflow.net"]
    claimed = [f"{URL}/12#12", "https://askubuntu.com/q/11/7", *(f"https://{host}/questions/11" for host in hosts)]
    others = [f"https://superuser.com/{path}" for path in ("questions", "questions/tagged/x", "q/1;2", "a/12")]
    assert list(filter(provider().reads, [*claimed, *others, "https://notstackoverflow.com/q/1"])) == claimed


async def test_a_question_comes_with_its_answers_their_authors_and_licences(api):
    accepted = answer(13, "<p>Use <code>UTC</code>.</p>", score=9, is_accepted=True, last_edit_date=1710000000)
    api.add(11, [answer(12, "<p>Wait.</p>", name=None), accepted], site="superuser.com", closed_reason="Duplicate")
    (page,) = (await fetch("https://www.superuser.com/q/11"))["pages"]
    assert page["content"].split("\n\n") == [
        '# Why is a neap tide "late"?',
        "Site: superuser.com · Answers: 2 · Tags: python, tides · Closed: Duplicate",
        "## Question by René, 2024-03-05, score 1, CC BY-SA 4.0",
        "The table for Brest is wrong.",
        "## Accepted answer by Reader, 2024-03-05, edited 2024-03-09, score 9, CC BY-SA 4.0",
        "Use `UTC`.",
        "## Answer by an unknown user, 2024-03-05, score 1, CC BY-SA 4.0",
        "Wait.",
    ]


LINKS = "".join(f'<li><a href="https://example.org/{n}">Tool {n}</a></li>' for n in range(30))
PROSE = "<p>The range is greatest just after a new or full moon, and least at the quarters.</p>" * 9


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (
            '<pre class="lang-py"><code>if a &lt;\xa0b:\n\tc  = 1 \n\n\n# d\n</code></pre>',
            "```py\nif a <\xa0b:\n\tc  = 1 \n\n\n# d\n```",
        ),
        ("<ul><li><pre><code>a\n  b\n</code></pre></li></ul>", "- ```\n  a\n    b\n  ```"),
        ("<pre><code>```\nopen</code></pre>", "````\n```\nopen\n````"),
        ("<p>Split on <code>'  '</code>.</p>", "Split on `'  '`."),
        (
            '<p><a href="https://i.test/a.png"><img src="https://i.test/a.png" alt="plot" /></a></p>',
            "[Image: plot](https://i.test/a.png)",
        ),
        (
            '<a href="https://b.test/"><img src="https://i.test/a.png"></a>',
            "[Image](https://i.test/a.png) ([link](https://b.test/))",
        ),
        ('<blockquote class="spoiler"><p>Noon.</p></blockquote>', "> Noon."),
        (
            '<div class="snippet-code snippet-currently-hidden"><pre><code>a()</code></pre></div>',
            "```\na()\n```",
        ),
        ('<p><span class="math-container">$a_1 * b_2$</span></p>', "$a_1 * b_2$"),
        (f"{PROSE}<h2>Related</h2><ul>{LINKS}</ul><p>Share</p>", "- [Tool 29](https://example.org/29)\n\nShare"),
        ('<h2 id="13">Accepted answer</h2><p>```</p>', "#### Accepted answer\n\n\\```"),
    ],
    ids=range(11),
)
async def test_a_post_loses_nothing_and_leaves_the_next_alone(api, body, shown):
    api.add(11, [answer(12, body, score=2), answer(13, "<p>Last.</p>")])
    last = "## Answer by Reader, 2024-03-05, score 1, CC BY-SA 4.0\n\nLast."
    assert (await fetch())["pages"][0]["content"].endswith(f"{shown}\n\n{last}")


async def test_a_link_to_an_answer_opens_there_whatever_others_say(api):
    api.add(11, [answer(12, f'<h2 id="13">13</h2>{PROSE * 20}', score=2), answer(13, "<p>Last.</p>", name="Last")])
    assert (await fetch(f"{URL}/13#13"))["pages"][0]["content"].startswith("## Answer by Last")


@pytest.mark.parametrize(("count", "requests"), [(0, 1), (33, 2)])
async def test_the_answers_past_the_best_30_are_counted(api, count, requests):
    api.add(11, [answer(100 + n, f"<p>Remark {n}.</p>", score=n) for n in range(count)])
    reply = str(await fetch())
    assert (reply.count("Remark"), len(api.requests)) == (min(count, 30), requests)
    assert ("left out 3 of 33 answers" in reply) == ("Remark 32." in reply) == bool(count)


async def test_a_key_is_sent_and_a_wrong_one_is_named(api):
    api.add(11)
    api.remaining = 0
    assert (await fetch(STACKEXCHANGE_API_KEY=KEY))["pages"]
    (failure,) = (await fetch(f"{URL}/", STACKEXCHANGE_API_KEY="another-key"))["failures"]
    assert failure["kind"] == "auth"
    assert "STACKEXCHANGE_API_KEY" in failure["message"]


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (None, "unreadable", "no such question"),
        (error(400, "bad_parameter", "No site found for name"), "rejected", "No site found"),
        (error(502, "throttle_violation", "too many requests from this IP"), "quota", "STACKEXCHANGE_API_KEY"),
    ],
)
async def test_a_refusal_is_named_and_not_retried(api, reply, kind, words):
    api.always = reply
    (failure,) = (await fetch())["failures"]
    assert failure["kind"] == kind
    assert words in failure["message"]
    assert len(api.requests) == 1


@pytest.mark.parametrize(("limit", "first"), [({"remaining": 0}, "exa"), ({"backoff": 7200}, "stackexchange")])
async def test_it_is_not_asked_again_until_the_time_that_the_api_names(api, limit, first):
    vars(api).update(limit)
    now, providers = [time.time()], []
    with Exa() as exa:
        async with serving(now=lambda: now[0], output="json", fetch_provider_order="exa", **exa.environment) as tools:
            for number, wait in enumerate([0, 7000, 300]):
                api.add(number)
                now[0] += wait
                reply = await tools.fetch(f"https://stackoverflow.com/q/{number}")
                providers += [page["provider"] for page in reply.data["pages"]]
                api.renew()
    assert providers == [first, "exa", "stackexchange"]
    assert len(api.requests) == 2
