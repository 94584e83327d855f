"""Schemas that every model API accepts, and arguments as clients really send them."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import MCPError

from tests.harness import cli, serving

SAFE = {"type", "description", "properties", "required", "items", "enum", "minimum", "maximum"}
NESTED = """
    import enum, json

    class Depth(enum.Enum):
        none = "none"
        deep = "deep"

    class Place(BaseModel):
        country: str | None = None
        radius: int | None = Field(None, gt=0)

    class Options(BaseModel):
        depth: Depth | None = None
        place: Place | None = None
        offset: int = 5
        safe: bool = True
        link: HttpUrl | None = None
        sizes: list[int] = []
        count: int = Field(1, alias="count")
        origin: str = Field("", alias="from", exclude=True)

    @hookimpl
    def provider():
        return Provider(name="odd", options=Options)

    @hookimpl
    async def search(options):
        return SearchResponse(hits=[Hit(url="https://a.test/", extras=json.loads(options.model_dump_json()))])
"""


async def listing(**settings):
    async with serving(**settings) as tools:
        listed = (await tools.client.list_tools()).tools
    return {tool.name: tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in listed}


def assert_safe(schema):
    assert schema.keys() <= SAFE
    assert schema["type"] in ("object", "array", "string", "integer", "number", "boolean")
    assert all(isinstance(choice, str) for choice in schema.get("enum", []))
    if schema["type"] == "array":
        assert_safe(schema["items"])
    for each in schema["properties"].values() if schema["type"] == "object" else ():
        assert each["type"] != "object"
        assert_safe(each)


async def test_schemas_are_flat_and_keep_to_the_safe_subset(exa, deepseek, install_plugin):
    install_plugin("odd", NESTED)
    tools = await listing()
    for tool in tools.values():
        assert_safe(tool["inputSchema"])
        assert tool["title"]
        assert tool["annotations"]["readOnlyHint"]
    properties = tools["search"]["inputSchema"]["properties"]
    assert properties["odd_place_radius"] == {"type": "integer", "minimum": 1}
    assert properties["odd_depth"]["enum"] == ["none", "deep"]


@pytest.mark.parametrize("output", ["text", "json"])
async def test_the_tool_list_is_small(exa, deepseek, output):
    tools = await listing(output=output)
    assert len(json.dumps({"tools": list(tools.values())}).encode()) < 4500
    with_schema = [name for name, tool in tools.items() if "outputSchema" in tool]
    assert with_schema == (["search", "status"] if output == "json" else [])


async def test_only_a_usable_providers_arguments_are_offered(exa):
    properties = (await listing())["search"]["inputSchema"]["properties"]
    assert "category" in properties
    assert "ori_question" not in properties
    assert "deepseek" not in properties["provider"]["description"]


async def test_a_plugins_options_reach_it_and_real_zero_and_false_survive(install_plugin):
    install_plugin("odd", NESTED)
    sent = {"odd_depth": "NONE", "odd_place_country": "no", "odd_place_radius": 0, "odd_sizes": "1, 2", "odd_count": 4}
    async with serving(output="json") as tools:
        (result,) = (await tools.search(odd_offset=0, odd_safe="false", odd_link="", **sent)).data["results"]
    place = {"country": "no", "radius": None}
    expected = {"depth": "none", "place": place, "offset": 0, "safe": False, "link": None, "sizes": [1, 2], "count": 4}
    assert result["extras"]["odd"] == expected


def test_a_plugins_options_are_flags_whatever_they_are_called(install_plugin):
    install_plugin("odd", NESTED)
    found = json.loads(cli("search", "x", "--json", "--no-odd-safe", "--odd-place-radius", "3", "--from", "y").stdout)
    options = found["results"][0]["extras"]["odd"]
    assert (options["safe"], options["place"]["radius"], found["notes"][1:]) == (False, 3, [])


TWO = {"include_domains": ["a.test", "b.test"]}
OPTIONAL = ["provider", "count", "need_content", "max_chars", "include_domains", "exclude_domains", "fresh", "type"]
OPTIONAL += ["start_published_date", "end_published_date", "category", "localization"]


@pytest.mark.parametrize(
    ("sloppy", "clean"),
    [
        ({"count": "5", "need_content": "True"}, {"count": 5, "need_content": True}),
        ({"count": " 5.0 ", "need_content": "false"}, {"count": 5}),
        ({"count": 500}, {"count": 100}),
        ({"count": -3}, {"count": 1}),
        ({"include_domains": '["a.test", "b.test"]'}, TWO),
        ({"include_domains": "['a.test', 'b.test']"}, TWO),
        ({"include_domains": "a.test, b.test"}, TWO),
        ({"include_domains": ["a.test,b.test", "", None]}, TWO),
        ({"include_domains": ["null"], "exclude_domains": "[]"}, {}),
        ({"category": "Financial_Report", "type": "DEEP-lite"}, {"category": "financial report", "type": "deep-lite"}),
        ({"provider": ["EXA"], "wait_for_previous": True, "freshness": ""}, {}),
        *((dict.fromkeys(OPTIONAL, filler), {}) for filler in (None, "", "null", 0)),
    ],
)
async def test_a_sloppy_search_is_the_clean_search(exa, sloppy, clean):
    async with serving(output="json", reuse_ms=0) as tools:
        replies = [(await tools.search(**arguments)) for arguments in (sloppy, clean)]
    assert (replies[0].urls, replies[0].data["notes"]) == (replies[1].urls, replies[1].data["notes"])
    assert exa.requests[0].json == exa.requests[1].json


A, B = "https://a.test/x", "https://b.test/y"


@pytest.mark.parametrize(
    ("sent", "urls"),
    [
        *(({"url": url, "urls": [], "cursor": ""}, [A]) for url in (" a.test/x\n", f"<{A}>", "//a.test/x", "HTTPS://a.test/x")),
        *(({"urls": urls}, [A, B]) for urls in (json.dumps([A, B]), f"{A},{B}", f"{A}\n{B}", f"{A}, <{B}>")),
        ({"urls": "a.test/x,b.test/y"}, [A, B]),
        *(({"url": url}, [A, B]) for url in ([A, B], f"{A}, {B}", json.dumps([A, B]), "a.test/x b.test/y")),
        ({"urls": f"{A}/my file.docx, {B}/Paris, Texas"}, [f"{A}/my%20file.docx", f"{B}/Paris,%20Texas"]),
        ({"url": B, "urls": ["a.test/x", A, B]}, [B, A]),
        ({"urls": "https://a.test/@1.5,2.5/a,b.html?u=x,y.org&v=1"}, ["https://a.test/@1.5,2.5/a,b.html?u=x,y.org&v=1"]),
        ({"url": "a.test:8080/a b"}, ["https://a.test:8080/a%20b"]),
    ],
)  # fmt: skip
async def test_urls_are_understood_as_typed(exa, sent, urls):
    async with serving(output="json") as tools:
        assert [page["url"] for page in (await tools.call("fetch", sent)).data["pages"]] == urls


async def test_max_length_still_means_max_chars(exa):
    async with serving(output="json") as tools:
        assert len((await tools.fetch(A, max_length="7", max_chars=None)).data["pages"][0]["content"]) == 7


@pytest.mark.parametrize("query", ["123", 123, "null", "[1, 2]", "ｆｕｌｌ  width ﬁ \u200d"])
async def test_a_query_stays_text(exa, query):
    async with serving() as tools:
        await tools.search(query)
    assert exa.requests[0].json["query"] == str(query)


async def test_an_argument_that_has_no_effect_is_named_in_a_note(exa, deepseek):
    async with serving(output="json") as tools:
        found = await tools.search(provider="deepseek", category="no such thing", include_domain=["a.test"])
    assert found.data["notes"] == [
        "category was ignored: it is for exa, which this call did not ask",
        "unknown argument include_domain was ignored (did you mean include_domains?)",
    ]


@pytest.mark.parametrize(
    ("tool", "sent", "message"),
    [
        ("search", {"query": "  "}, "query: it is required"),
        ("search", {"query": "x" * 2001}, "query: it has 2,001 characters, and the limit is 2,000"),
        ("search", {"query": "x", "count": "many"}, "count: expected a whole number"),
        ("search", {"query": "x", "fresh": "maybe"}, "fresh: expected true or false"),
        ("search", {"query": "x", "type": "neural"}, "type: expected one of auto, lite, deep-lite, deep, instant"),
        ("search", {"query": "x", "include_domains": [f"{n}.test" for n in range(201)]}, "the limit is 200"),
        ("search", {"query": "https://a.test/f?X-Amz-Signature=x why"}, "not sent to a remote service"),
        ("search", {"query": "why HTTPS://ann:pw@a.test/f"}, "query: not sent to a remote service"),
        ("search", {"query": ["https://ann:pw@a.test\nwhy"]}, "query: not sent to a remote service"),
        ("fetch", {"urls": ",".join(f"a.test/{n}" for n in range(20_000))}, "the limit is 50"),
        ("fetch", {}, "url: give a url"),
        ("fetch", {"url": "file:///etc/hosts"}, "is not an http or https URL"),
        ("fetch", {"url": A, "max_chars": -1}, "max_chars: expected a positive number"),
        ("fetch", {"url": A + "x" * 8192}, "the limit is 8,192"),
        ("fetch", {"url": B, "urls": [f"{A}{n}" for n in range(50)]}, "urls: there are 51, and the limit is 50"),
    ],
)
async def test_a_real_error_is_one_line_and_costs_nothing(exa, tool, sent, message):
    async with serving() as tools:
        refusal = await tools.call(tool, sent)
    assert refusal.is_error
    assert message in refusal.text
    assert "\n" not in refusal.text
    assert not exa.requests


@pytest.mark.parametrize("question", ["Why does https://a.test/f?access_token=x fail?", ["https://ann:pw@a.test\nwhy"]])
async def test_a_signed_url_does_not_leave_in_a_providers_own_argument(exa, deepseek, question):
    sent = {"query": "expired link", "ori_question": question}
    async with serving() as tools:
        refusal = await tools.call("search", sent)
        assert refusal.text.startswith("ori_question: not sent to a remote service")
        assert not exa.requests
        assert not (await tools.call("search", sent | {"provider": "exa"})).is_error
    assert not deepseek.requests


async def test_an_unknown_tool_is_a_protocol_error(exa):
    async with serving() as tools:
        with pytest.raises(MCPError, match="Unknown tool"):
            await tools.call("browse", {})


async def test_a_page_is_seen_exactly_once_whichever_part_a_client_shows(exa):
    exa.pages[A] = "MARKER " + "text " * 3000
    async with serving() as tools:
        plain = await tools.fetch(A)
    assert (plain.data, plain.text.count("MARKER"), len(plain.cursors)) == (None, 1, 1)
    async with serving(output="json") as tools:
        structured = await tools.fetch(A)
    assert json.loads(structured.text) == structured.data
    assert structured.text.count("MARKER") == 1


LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
LEAVES |= st.sampled_from(["[", "[[1]]", "1e999", "nan", "9" * 5000, "http://[", "a.test:99999", "site:", "after:0000"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=3)
NAMES = st.sampled_from([*OPTIONAL, "query", "url", "urls", "cursor", "max_length", "ori_question"]) | st.text()


@settings(max_examples=30)
@given(calls=st.lists(st.dictionaries(NAMES, VALUES, max_size=3), min_size=5, max_size=5))
def test_any_json_gives_a_result_or_a_clear_error(exa, deepseek, calls):
    async def check():
        async with serving(store="memory", EXA_RATE_LIMIT=0) as tools:
            for sent in calls:
                for tool, least in (("search", {"query": "x"}), ("fetch", {"url": A})):
                    text = (await tools.call(tool, least | sent)).text
                    assert not any(sign in text for sign in ("internal error", "pydantic", "HTTP 400", "plugin raised"))

    asyncio.run(check())
