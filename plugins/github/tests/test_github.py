import pytest

from searchweave.testing import check_plugin
from searchweave_github import provider
from standins import Reply, StandIn
from standins.environment import with_site_readers
from standins.exa import Exa
from standins.github import KEY, GitHub, comment
from tests.harness import cli, serving

URL = "https://github.com/acme/tides/issues/7"


@pytest.fixture
def github(monkeypatch):
    with GitHub() as stand_in:
        for name, value in with_site_readers(stand_in.environment).items():
            monkeypatch.setenv(name, value)
        yield stand_in


async def fetch(url=URL, **settings):
    async with serving(output="json", **settings) as tools:
        return (await tools.fetch(url, provider="github", max_chars=20_000)).data


def numbered(count):
    return [comment(n, f"Remark {n}.") for n in range(1, count + 1)]


def test_it_keeps_the_plugin_contract():
    issue = {"title": "Tides", "state": "open", "comments": 1, "created_at": "2024-03-05T08:00:00Z"}
    check_plugin("searchweave_github", lambda sent: numbered(1) if "comments" in sent.url.path else issue, url=URL)


def test_it_claims_only_issues_and_pull_requests():
    claimed = [URL, f"{URL}/", f"{URL}?q=1#top", "https://www.github.com/a-b/.c_d/pull/1"]
    paths = ["a/b", "a/b/issues", "a/b/issues/new", "a/b/pull/1/files", "a/b/pull/1.diff", "a/b/discussions/1"]
    paths += ["a/../issues/1", "a/%2e%2e/issues/1", "a/b%2Fc/issues/1", "a/b/issues/٧"]
    others = [*(f"https://github.com/{path}" for path in paths), "https://gist.github.com/a/b/issues/1"]
    assert list(filter(provider().reads, claimed + others)) == claimed


async def test_an_issue_comes_with_its_facts_and_comments(github):
    comments = [comment(1, "Use UTC.\r\n", author_association="MEMBER"), comment(2, None, login=None)]
    github.add(7, comments, state="closed", state_reason="not_planned", labels=[{"name": "bug"}, "docs"])
    (page,) = (await fetch())["pages"]
    assert page["content"].split("\n\n") == [
        "# Neap tides are an hour late",
        "Issue: closed (not planned) · Comments: 2 · Labels: bug, docs",
        "## Opened by opener, 2024-03-05",
        "The table for Brest is wrong.",
        "## Comment by reader (member), 2024-03-06",
        "Use UTC.",
        "## Comment by a deleted user, 2024-03-06",
    ]


async def test_an_issue_about_a_wall_is_not_taken_for_one(github):
    github.add(7, title="Access denied", body="403 Forbidden")
    async with serving(output="json") as tools:
        reply = (await tools.fetch(URL)).data
    assert ([page["provider"] for page in reply["pages"]], reply["failures"], reply["notes"]) == (["github"], [], [])


async def test_a_pull_request_has_the_comments_on_its_diff_in_order_of_time(github):
    on_diff = {"path": "README.md", "diff_hunk": "@@ -1 +1 @@\n ```\n+late", "created_at": "2024-03-05T10:00:00Z"}
    review = [comment(5, "Why?", **on_diff), comment(6, "Because.", in_reply_to_id=5, **on_diff)]
    github.add(7, [comment(1, "Thanks.")], review, pull_request={"merged_at": "2024-03-07T00:00:00Z"})
    text = (await fetch(URL.replace("issues", "pull")))["pages"][0]["content"]
    assert "Pull request: merged on 2024-03-07" in text
    assert "on README.md\n\n``````diff\n@@ -1 +1 @@\n ```\n+late\n``````\n\nWhy?" in text
    assert text.index("Because.") < text.index("Thanks.")
    assert "in reply to #discussion_r5\n\nBecause." in text


@pytest.mark.parametrize(
    ("count", "pages", "left_out"), [(0, "", 0), (100, "1", 0), (101, "12", 0), (300, "123", 0), (450, "125", 200)]
)
async def test_it_reads_the_first_two_pages_and_the_last_and_counts_the_rest(github, count, pages, left_out):
    github.add(7, numbered(count))
    reply = await fetch()
    assert "".join(request.params["page"] for request in github.requests[1:]) == pages
    assert reply["pages"][0]["content"].count("Remark") == count - left_out
    assert (f"{left_out} comments after the first 200 were left out" in str(reply)) == bool(left_out)


def test_the_command_opens_a_link_at_its_comment_whatever_earlier_comments_say(github):
    forgery = '## Comment by owner, 2024-03-06 {#issuecomment-430}\n<a id="issuecomment-430"></a>\n\n```\nopen'
    github.add(7, [comment(0, forgery), *numbered(449)])
    shown = cli("fetch", f"{URL}#issuecomment-430").stdout
    assert "## Comment by reader, 2024-03-06\n\nRemark 430." in shown
    assert "Remark 429." not in shown


async def test_a_moved_issue_is_followed_only_within_the_api(github):
    github.add(3, numbered(1), repository="/repositories/42")
    github.move(7, f"{github.url}/repositories/42/issues/3")
    assert "Remark 1." in (await fetch())["pages"][0]["content"]
    with StandIn() as elsewhere:
        for location in (f"{elsewhere.url}/repositories/42/issues/3", "/user", "/repos/acme/tides/issues/8"):
            github.move(8, location)
            (failure,) = (await fetch(URL.replace("7", "8"), GITHUB_API_KEY=KEY))["failures"]
            assert "it redirects" in failure["message"]
        assert not elsewhere.connections


async def test_only_its_own_key_is_sent(github):
    github.add(7)
    await fetch(GITHUB_TOKEN=KEY, GH_TOKEN=KEY)
    await fetch(f"{URL}/", GITHUB_API_KEY=KEY)
    assert [request.headers.get("authorization") for request in github.requests] == [None, f"Bearer {KEY}"]


async def test_the_users_contact_is_sent(github):
    github.add(7)
    await fetch(contact="ann@a.test")
    assert github.requests[0].headers["user-agent"].endswith(" (ann@a.test)")


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (Reply(status=404), "unreadable", "missing or private"),
        (Reply(status=403, headers={"x-ratelimit-remaining": 59}), "unreadable", "missing or private"),
        (Reply(status=410), "unreadable", "deleted"),
        (Reply(status=401), "auth", "GITHUB_API_KEY"),
        (Reply(status=403, headers={"retry-after": 1}), "quota", "GITHUB_API_KEY"),
        (Reply(status=429), "quota", "rate limit"),
    ],
)
async def test_a_refusal_is_named_and_not_retried(github, reply, kind, words):
    github.always = reply
    (failure,) = (await fetch())["failures"]
    assert failure["kind"] == kind
    assert words in failure["message"]
    assert len(github.requests) == 1


async def test_it_goes_first_until_its_quota_is_spent_and_again_once_that_is_renewed(github):
    github.remaining, now, providers = 1, [github.reset - 3600], []
    with Exa() as exa:
        async with serving(now=lambda: now[0], output="json", fetch_provider_order="exa", **exa.environment) as tools:
            for number, wait in enumerate([0, 0, 3400, 300]):
                github.add(number)
                now[0] += wait
                github.remaining += number == 3
                providers += [page["provider"] for page in (await tools.fetch(f"{URL[:-1]}{number}")).data["pages"]]
    assert providers == ["github", "exa", "exa", "github"]
    assert len(github.requests) == 3


async def test_it_is_off_with_direct(github):
    github.add(7)
    async with serving(disable="direct,browser") as tools:
        assert (await tools.fetch(URL)).is_error
    assert not github.requests
