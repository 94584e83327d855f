from searchweave.testing import check_plugin

REPLY = {"pages": [{"key": "Tide", "title": "Tide", "excerpt": 'A <span class="searchmatch">tide</span> rises.'}]}


def test_it_keeps_the_plugin_contract():
    hits = check_plugin("searchweave_wikipedia", REPLY)

    assert [(hit.url, hit.snippet) for hit in hits] == [("https://en.wikipedia.org/wiki/Tide", "A tide rises.")]
