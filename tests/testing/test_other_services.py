"""The kit checks plugins whose service speaks XML, like arXiv, or needs two requests, like PubMed."""

from datetime import date

import pytest

from searchweave.testing import check_plugin

PRELUDE = """
from xml.etree import ElementTree
from searchweave import *

class Settings(ProviderSettings):
    base_url: str = "https://papers.test"

@hookimpl
def provider():
    return Provider(name="acme", settings=Settings, topics=["papers"])
"""
ATOM_PLUGIN = """
def to_hit(entry):
    author = entry.find("{*}author/{*}name").text
    return Hit(url=entry.findtext("{*}id"), author=author, published=entry.findtext("{*}published"))

@hookimpl
async def search(request, http):
    reply = await http.get("/api/query", params={"search_query": request.terms})
    feed = ElementTree.fromstring(reply.raise_for_status().content)
    return SearchResponse.from_rows(feed.findall("{*}entry"), to_hit)
"""
FEED = """<?xml version="1.0" encoding="ISO-8859-1"?>
<feed xmlns="http://www.w3.org/2005/Atom"><title>Query</title>
  <entry><id>https://papers.test/1</id><published>2004-03-05T10:00:00Z</published>
  <author><name>Poincaré</name></author></entry>
</feed>""".encode("latin-1")

TWO_STEP_PLUGIN = """
@hookimpl
async def search(request, http):
    found = await http.get("/esearch", params={"term": request.terms})
    ids = found.raise_for_status().json()["esearchresult"]["idlist"]
    if not ids:
        return SearchResponse()
    described = await http.get("/esummary", params={"id": ",".join(ids)})
    papers = described.raise_for_status().json()["result"]
    return SearchResponse.from_rows(
        [papers[id] for id in ids],
        lambda row: Hit(url="https://papers.test/" + row["uid"], published=row["day"], author=row["by"][0]["name"]),
    )
"""
REPLIES = {
    "/esearch": {"esearchresult": {"idlist": ["1"], "translationset": [{"from": "tide", "to": "tides"}]}},
    "/esummary": {"result": {"uids": ["1"], "1": {"uid": "1", "day": "2004 Mar 5", "by": [{"name": "Lamb"}]}}},
}
IDS_THEN_ATOM_PLUGIN = ATOM_PLUGIN.replace(
    "    reply = ", '    (await http.get("/esearch")).raise_for_status().json()\n    reply = '
)


def by_path(request):
    return REPLIES.get(request.url.path, FEED)


@pytest.mark.parametrize(
    ("source", "reply"),
    [(ATOM_PLUGIN, FEED), (TWO_STEP_PLUGIN, by_path), (IDS_THEN_ATOM_PLUGIN, by_path)],
    ids=["XML", "two steps", "JSON and then XML"],
)
def test_a_right_plugin_passes(install, source, reply):
    (hit,) = check_plugin(install(PRELUDE + source), reply)
    assert (hit.url, hit.published) == ("https://papers.test/1", date(2004, 3, 5))


def test_a_body_in_any_other_format_reaches_the_plugin_as_it_is(install):
    source = """
@hookimpl
async def search(http):
    return SearchResponse.from_rows((await http.get("/")).raise_for_status().text.split(), lambda url: Hit(url=url))
"""
    assert len(check_plugin(install(PRELUDE + source), b"https://a.test/1\nhttps://a.test/2\n")) == 2


def test_a_later_request_that_the_plugin_can_do_without_may_fail(install):
    source = ATOM_PLUGIN.replace(
        "    return SearchResponse", '    await http.get("/esummary")\n    return SearchResponse'
    )
    assert check_plugin(install(PRELUDE + source), by_path)


WRONG = {
    "XML as text": (ATOM_PLUGIN, "", "", FEED.decode("latin-1"), "as bytes"),
    "invalid XML hidden": (
        ATOM_PLUGIN, "    feed =",
        "    if reply.is_success and 'feed' not in reply.text: return SearchResponse()\n    feed =",
        FEED, "invalid XML should fail as bad_reply",
    ),
    "one entry fails all": (
        IDS_THEN_ATOM_PLUGIN, 'feed.findall("{*}entry"), to_hit',
        'list(map(to_hit, feed.findall("{*}entry"))), lambda hit: hit',
        by_path, "a malformed row should only be dropped",
    ),
    "no ids fails": (
        TWO_STEP_PLUGIN, "return SearchResponse()", "raise ProviderError('server', 'nothing')",
        by_path, "an empty list is not a failure",
    ),
    "second status unchecked": (
        TWO_STEP_PLUGIN, "described.raise_for_status()", "described",
        by_path, "HTTP 429 for request 2 should fail as rate_limit",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("source", "old", "new", "reply", "advice"), WRONG.values(), ids=WRONG)
def test_a_wrong_plugin_is_told_what_to_change(install, source, old, new, reply, advice):
    with pytest.raises(AssertionError, match=advice):
        check_plugin(install(PRELUDE + source.replace(old, new)), reply)
