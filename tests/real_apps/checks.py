"""Other people's clients against the real server. `python -m tests.real_apps` runs this where they are installed."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from firecrawl import Firecrawl
from firecrawl.v2.types import ScrapeOptions
from firecrawl.v2.utils.error_handler import UnauthorizedError
from langchain_community.utilities import SearxSearchWrapper
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from pydantic_ai.models.test import TestModel as EchoingModel
from tavily import BadRequestError, InvalidAPIKeyError, TavilyClient

from searchweave.installer import harness
from standins import Reply, StandIn
from standins.corpus import page_text
from standins.processes import HttpServer
from tests.examples import examples
from tests.harness import PROGRAM, variables, wait_until

HERE = Path(__file__).parent
TOKEN = "team-token-5b1e77d0"
REAL_VALUES = """
[dictionaries]
queries.values = ["tides", "東京 site:example.org after:2026"]
urls.values = ["https://example.org/tides", "example.org/a#springs-and-neaps"]
[parameters]
"body.query" = {dictionary = "queries", probability = 0.7}
"body.url" = {dictionary = "urls", probability = 0.7}
"""
FIRST = "https://example.org/reading-tide-tables"


@pytest.fixture
def server(exa, monkeypatch):
    """The server's address."""
    monkeypatch.setenv("SEARCHWEAVE_HTTP_TOKEN", TOKEN)
    monkeypatch.setenv("EXA_RATE_LIMIT", "0")
    with HttpServer(os.environ) as running:
        yield running.url.removesuffix("/mcp")
        assert "Traceback" not in running.log
        assert TOKEN not in running.log


def node(script, *arguments, folder="."):
    """What a script beside this file prints, run where its packages are installed."""
    command = ["node", "--input-type=module", "-e", (HERE / script).read_text(), json.dumps(arguments)]
    return json.loads(subprocess.check_output(command, cwd=Path(sys.prefix, folder)))


def test_tavily_python(server, exa):
    tavily = TavilyClient(TOKEN, api_base_url=f"{server}/tavily")
    found = tavily.search(
        "tides", max_results=2, include_raw_content="markdown", country="germany", end_date="2026-12-01"
    )
    assert [len(found["results"]), found["results"][0]["raw_content"]] == [2, page_text(FIRST)]
    assert exa.requests[0].json["userLocation"] == "DE"
    assert tavily.extract(FIRST)["results"][0]["raw_content"] == page_text(FIRST)
    with pytest.raises(BadRequestError, match="is not a date"):
        tavily.search("tides", start_date="soon")
    with pytest.raises(InvalidAPIKeyError, match="SEARCHWEAVE_HTTP_TOKEN"):
        TavilyClient("wrong", api_base_url=f"{server}/tavily").search("tides")


def test_tavilys_older_javascript_sdk_gets_its_three_days_only_for_news(server, exa):
    printed = node("tavily.mjs", f"{server}/tavily", TOKEN)
    assert [len(printed[name]["results"]) for name in ("found", "older")] == [5, 5]
    assert ["startPublishedDate" in request.json for request in exa.requests[:3]] == [False, False, True]
    assert printed["extracted"]["results"][0]["rawContent"] == page_text(FIRST)


def test_firecrawl_py(server, exa):
    firecrawl = Firecrawl(api_key=TOKEN, api_url=server)
    found = firecrawl.search("tides", limit=2, sources=["web", "news", "images"])
    assert (found.web[0].url, len(found.web), found.news[0].date, found.images) == (FIRST, 2, "2026-03-05", [])
    (read,) = firecrawl.search("tides", limit=1, scrape_options=ScrapeOptions(formats=["markdown"])).web
    for document in (read, firecrawl.scrape(FIRST, formats=["markdown"], max_age=0, timeout=20_000)):
        assert (document.markdown, document.metadata.source_url) == (page_text(FIRST), FIRST)
    exa.pages[dead := "https://example.org/dead"] = None
    assert firecrawl.scrape(dead).metadata.status_code == 404
    assert sum(request.json.get("urls") == [dead] for request in exa.requests) == 1
    with pytest.raises(UnauthorizedError, match="SEARCHWEAVE_HTTP_TOKEN"):
        Firecrawl(api_key="wrong", api_url=server).scrape(FIRST)


async def test_langchains_searxng_wrapper(server):
    searx = SearxSearchWrapper(searx_host=f"{server}/searxng/{TOKEN}")
    assert searx.run("tides").startswith("Heights are given")
    for results in (searx.results("tides", 3), await searx.aresults("tides", 3, engines=["google"])):
        assert (len(results), results[0]["link"], results[0]["engines"]) == (3, FIRST, ["exa"])


def test_the_searxng_tool_of_langchain_js(server, exa):
    results = node("searxng.mjs", f"{server}/searxng/{TOKEN}", folder="langchain")
    assert (len(results), results[0]["link"], exa.requests[0].json["query"]) == (10, FIRST, "東京 tides")


@pytest.mark.parametrize("token", [TOKEN, ""])
@pytest.mark.parametrize("is_listed", [True, False])
def test_a_page_in_chromium_can_search_only_from_a_listed_origin(exa, tmp_path, is_listed, token):
    page = Reply((HERE / "page.html").read_text(), headers={"Content-Type": "text/html"})
    with StandIn(lambda request: page) as site:
        listed = site.url if is_listed else "https://chat.example.org"
        with HttpServer(os.environ | variables({"http_token": token, "http_allowed_hosts": listed})) as running:
            flags = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path / 'profile'}"]
            program = shutil.which("chromium") or "google-chrome"
            with subprocess.Popen([program, *flags, f"{site.url}/?server={running.url}&token={token}"]) as browser:
                try:
                    wait_until(lambda: any(request.path == "/outcome" for request in site.requests))
                finally:
                    browser.terminate()
    (outcome,) = (request.body.decode() for request in site.requests if request.path == "/outcome")
    assert (FIRST if is_listed else "Failed to fetch") in outcome
    assert len(exa.requests) == is_listed


def test_harnesss_web_service_with_the_installed_rows(exa):
    harness.install(PROGRAM, {})
    providers, _, plugins = yaml.safe_load((Path.home() / ".dsh/cordis.patch.yml").read_text())
    printed = node("harness.mjs", providers["config"], plugins["insert"][0])
    assert [len(printed["found"]["sources"]), printed["cancelled"]] == [2, "AbortError"]
    assert printed["page"]["body"] == {"kind": "text", "content": page_text(FIRST)}
    assert exa.requests[0].json["query"] == "--help tide tables"


def test_schemathesis_finds_no_5xx_and_no_reply_that_breaks_the_document(server, exa, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    flags = [f"--checks={checks}", f"--header=Authorization: Bearer {TOKEN}", "--seed=1", "--max-examples=300"]
    program = Path(sys.executable).with_name("schemathesis")
    # Few random queries and URLs are valid, so most cases get real ones, and go on to a provider.
    (tmp_path / "schemathesis.toml").write_text(REAL_VALUES)
    subprocess.run([program, "run", f"{server}/v1/openapi.json", *flags], cwd=tmp_path, check=True)
    assert {request.path for request in exa.requests} == {"/search", "/contents"}


def test_the_examples_for_apps(server, capsys):
    (python,) = examples("apps.md")
    exec(python.replace("http://localhost:3000", server), {})
    assert capsys.readouterr().out.count(FIRST) == 2
    (curl,) = (each for each in examples("apps.md", "sh") if each.startswith("curl"))
    found = json.loads(subprocess.check_output(["sh", "-c", curl.replace("http://localhost:3000", server)]))
    assert len(found["results"]) == 3


class SearchingModel(GenericFakeChatModel):
    """Calls `search`, and answers with what came back."""

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, **options):
        call = {"name": "search", "args": {"query": "tides"}, "id": "1"}
        last = messages[-1]
        self.messages = iter([last.content if last.type == "tool" else AIMessage("", tool_calls=[call])])
        return super()._generate(messages, **options)


@pytest.mark.parametrize(
    ("framework", "model"), [("pydantic_ai", EchoingModel()), ("langchain", SearchingModel(messages=iter([])))]
)
def test_the_examples_for_agents(exa, capsys, framework, model):
    (example,) = (each for each in examples("python.md") if f"from {framework}" in each)
    exec(example, {"model": model})
    assert FIRST in capsys.readouterr().out
