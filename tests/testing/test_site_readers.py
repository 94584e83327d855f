"""The guide's reader for one site works, and the kit tells what is wrong with its spoilt copies."""

import re
from pathlib import Path

import pytest

from searchweave.testing import check_plugin
from standins import Reply, StandIn
from standins.environment import with_site_readers
from tests.harness import serving

GUIDE = (Path(__file__).parents[2] / "docs/plugins.md").read_text("utf-8")
FORUM = re.search(r"(?s)### A reader for one site.*?```python\n(.*?)```", GUIDE)[1]
URL = "https://forum.example/topics/7"
POSTS = [{"id": n, "author": f"user{n}", "date": "2024-03-05", "text": f"Tide {n}."} for n in (1, 2)]
REPLY = {"title": "Tides", "board": "Sea", "posts": POSTS}


def test_the_guides_reader_passes_on_the_url_that_it_claims(install):
    paths = set()
    check_plugin(install(FORUM), lambda request: paths.add(request.url.path) or REPLY, url=URL)
    assert paths == {"/topics/7"}


async def test_the_guides_reader_opens_a_link_at_its_post(install_plugin):
    install_plugin("forum", FORUM)
    with StandIn(lambda request: Reply(REPLY)) as api:
        async with serving(output="json", **with_site_readers({"FORUM_BASE_URL": api.url})) as tools:
            (page,) = (await tools.fetch(f"{URL}#post-2", max_chars=40)).data["pages"]
    assert (page["provider"], page["content"]) == ("forum", "## user2, 2024-03-05\n\nTide 2.")


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('r"forum', 'r"https://forum', f"none of its url_patterns matches {URL}"),
        ('r"forum', 'r".*forum', "also claim https://other.test/forum.example/topics/7"),
        ("/topics/[0-9]+", ".*", "also claim https://forum.example.other.test/topics/7"),
        (', disabled_with=["direct"]', "", 'declare disabled_with=["direct"]'),
        (".raise_for_status()", "", "HTTP 401 should fail as auth"),
        ("async def fetch", "async def search", "no effect without a fetch hook"),
    ],
)
def test_a_wrong_reader_is_told_what_to_change(install, old, new, problem):
    assert old in FORUM
    with pytest.raises(AssertionError, match=re.escape(problem)):
        check_plugin(install(FORUM.replace(old, new)), REPLY, url=URL)


def test_the_kit_asks_for_a_url(install):
    with pytest.raises(AssertionError, match="give check_plugin a url="):
        check_plugin(install(FORUM), REPLY)


def test_a_reader_whose_key_is_optional_is_also_tried_without_it(install):
    source = FORUM.replace("    base_url", "    api_key: SecretStr | None = None\n    base_url")
    source = source.replace("(request, http):", "(request, settings, http):\n    settings.api_key.get_secret_value()")
    with pytest.raises(AssertionError, match="without a key: on the sample reply"):
        check_plugin(install(f"from pydantic import SecretStr\n{source}"), REPLY, url=URL)
