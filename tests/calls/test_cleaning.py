"""What the core changes in a response, and that places stay where they were."""

import pytest

from searchweave import FetchResponse, FullText, Hit, SearchResponse
from searchweave.calls.cleaning import cleaned

TAGGED = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
WALES = "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in "gbwls\x7f")


@pytest.mark.parametrize("run", [TAGGED, TAGGED[0], "\ufe01\U000e0120\ufe0f", "\u200b\u200c" * 20, "\u200c\u200d" * 9])
def test_invisible_runs_go_and_places_follow_the_text(run):
    text = f"One{run} a-long-key-42 two{run}.\n\nThree"
    at = text.index("Three")
    full = FullText(text=text, outside=[(at, len(text))], anchors={"three": at})
    page = FetchResponse(content=text, title=run, anchors={"three": at}, headings=[(at, 1, "Three")], full=full)
    page, as_json = cleaned(page, ["a-long-key-42"])
    assert (page.content, page.full.text, page.title) == ("One [redacted] two.\n\nThree", page.content, "")
    assert page.anchors["three"] == page.headings[0][0] == page.full.anchors["three"] == page.content.index("Three")
    assert page.full.text[slice(*page.full.outside[0])] == "Three"
    assert page.notes == ["runs of invisible characters were removed from the text"]
    assert FetchResponse.model_validate_json(as_json) == page
    found, _ = cleaned(SearchResponse(hits=[Hit(url="https://a.test/", snippet=f"a{run}b")]), [])
    assert found.hits[0].snippet == "ab"


def test_emoji_joiners_a_lone_selector_and_a_key_that_is_a_word_stay():
    text = f"❤\ufe0f\u200d🔥 👩\u200d🔬 {WALES} 1\ufe0f⃣ می\u200cخواهم 葛\U000e0100 anything"
    assert cleaned(FetchResponse(content=text), ["anything"])[0] == FetchResponse(content=text)
    assert cleaned(FetchResponse(content=text + TAGGED), [])[0].content == text
