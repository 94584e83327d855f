"""Discovery, settings and narrowing."""

import json
import os
from pathlib import Path

import pytest

from standins import Reply
from standins.exa import KEY
from tests.harness import cli, serving

DECLARED = """
    @hookimpl
    def provider():
        return Provider(name="odd")
"""
SEARCHES = """
    @hookimpl
    async def search(request):
        return SearchResponse(hits=[Hit(url="https://odd.test/")])
"""
UNDESCRIBABLE = """
    class Options(BaseModel, arbitrary_types_allowed=True):
        error: ProviderError | None = None
"""
EVERYTHING = "exa,deepseek,tavily,brave,searxng,firecrawl,parallel,serper,wayback,browser,direct"


async def listed(name, **settings):
    async with serving(output="json", **settings) as tools:
        return next(each for each in (await tools.status()).data["providers"] if each["name"] == name)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import no_such_module", "ModuleNotFoundError"),
        ("raise SystemExit(3)", "SystemExit"),
        (SEARCHES, "no provider hook"),
        (DECLARED + SEARCHES.replace("def search", "def serach"), "did you mean search?"),
        (DECLARED + SEARCHES.replace("(request)", "(query)"), "query"),
        (DECLARED + SEARCHES.replace("async ", ""), "async def"),
        (UNDESCRIBABLE + DECLARED.replace('"odd"', '"odd", options=Options') + SEARCHES, "no JSON schema"),
        (DECLARED.replace("odd", "exa") + SEARCHES, "taken by searchweave-exa"),
    ],
)
async def test_a_broken_plugin_is_explained_and_the_others_work(exa, install_plugin, source, reason):
    install_plugin("odd", source)
    async with serving(output="json") as tools:
        (broken,) = (each for each in (await tools.status()).data["providers"] if each["state"] == "broken")
        assert reason in broken["reason"]
        assert (await tools.search()).data["providers"] == ["exa"]


@pytest.mark.parametrize("fault", ["raise SystemExit(1)", "raise RuntimeError('boom')", "return 7"])
async def test_a_plugin_that_fails_in_a_call_costs_only_its_own_results(exa, install_plugin, fault):
    install_plugin("odd", DECLARED + SEARCHES.replace("return Search", f"{fault} #"))
    async with serving(output="json") as tools:
        found = (await tools.search()).data
    assert len(found["results"]) == 8
    assert [(each["provider"], each["kind"]) for each in found["failures"]] == [("odd", "internal")]


@pytest.mark.parametrize(
    "fault",
    [
        "request.filters.include_domains.clear()",
        "return SearchResponse(hits=[Hit(url='https://odd.test/').model_copy(update={'url': '/relative'})])",
        "found = SearchResponse(); found.hits.append('junk'); return found",
    ],
)
async def test_a_plugin_cannot_get_round_the_checks_on_its_hits(exa, install_plugin, fault):
    install_plugin("odd", DECLARED + SEARCHES.replace("return Search", f"{fault}; return Search"))
    async with serving(output="json") as tools:
        found = await tools.search(include_domains=["example.org"])
    assert [each["sources"] for each in found.data["results"]] == [["exa"]] * 3


async def test_a_disabled_plugin_is_never_imported(exa, install_plugin, tmp_path):
    install_plugin("odd", f"open({str(tmp_path / 'imported')!r}, 'w')")
    assert (await listed("odd", disable="direct, ODD"))["state"] == "disabled"
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("provider", [None, "all", "BOTH", "auto"])
async def test_with_one_key_every_provider_quietly_means_that_one(deepseek, provider):
    async with serving(output="json") as tools:
        found = (await tools.search(provider=provider)).data
    assert (found["providers"], found["notes"], found["failures"]) == (["deepseek"], [], [])


async def test_the_default_provider_takes_effect_and_a_call_overrides_it(exa, deepseek):
    async with serving(output="json", DEFAULT_SEARCH_PROVIDER="DeepSeek") as tools:
        assert (await tools.search()).data["providers"] == ["deepseek"]
        assert (await tools.search(provider="deepseek, exa")).data["providers"] == ["exa", "deepseek"]


@pytest.mark.parametrize(
    ("tool", "provider", "remedy"),
    [
        ("search", "deepseek", "set DEEPSEEK_API_KEY"),
        ("search", "exxa", "did you mean exa?"),
        ("fetch", "brave", "brave cannot fetch"),
        ("fetch", "direct", "SEARCHWEAVE_DISABLE"),
    ],
)
async def test_naming_an_unusable_provider_says_what_to_do(exa, tool, provider, remedy):
    async with serving() as tools:
        reply = await getattr(tools, tool)("example.org", provider=provider)
    assert reply.is_error
    assert remedy in reply.text
    assert not exa.requests


def test_with_no_key_the_server_refuses_to_start_and_status_explains():
    refusal = cli()
    assert (refusal.returncode, refusal.stdout, refusal.stderr.count("\n")) == (1, "", 1)
    assert all(remedy in refusal.stderr for remedy in ("EXA_API_KEY", "DEFAULT_SEARCH_PROVIDER=tavily"))
    status = cli("status")
    assert status.returncode == 0
    assert "the server will not start" in status.stdout


def test_a_keyless_provider_or_a_reader_alone_is_enough_when_chosen():
    assert cli(DEFAULT_SEARCH_PROVIDER="tavily").returncode == 0
    assert cli(disable=EVERYTHING.removesuffix(",direct")).returncode == 0
    assert cli(disable=EVERYTHING).returncode == 1


async def test_with_only_a_free_reader_the_server_starts_and_search_says_what_to_set():
    assert cli(disable="").returncode == 0
    async with serving(disable="") as tools:
        refusal = await tools.search()
    assert refusal.is_error
    assert "set EXA_API_KEY" in refusal.text


async def test_a_base_url_that_cannot_be_used_is_named_and_the_others_work(exa, deepseek):
    address = "http://127.0.0.01:9/"
    async with serving(output="json", DEEPSEEK_BASE_URL=address) as tools:
        found = await tools.search()
    assert len(found.urls) == 8
    assert "DEEPSEEK_BASE_URL" in found.data["notes"][0]
    broken = await listed("deepseek", DEEPSEEK_BASE_URL=address)
    assert (broken["state"], broken["reason"].partition(":")[0]) == ("broken", "DEEPSEEK_BASE_URL")


async def test_a_keyless_provider_joins_nothing_unasked(exa):
    async with serving(output="json") as tools:
        report = (await tools.status()).data
        assert (report["search_providers"], report["fetch_order"]) == (["exa"], ["exa"])
        assert (await tools.search(provider="cheapest")).data["providers"] == ["exa"]
    async with serving(output="json", FETCH_PROVIDER_ORDER="tavily") as tools:
        assert (await tools.status()).data["fetch_order"] == ["tavily", "exa"]


@pytest.mark.parametrize("placeholder", ["${EXA_API_KEY}", "${env:X}", "{env:X}", "%X%", "${X:-}", "$EXA_API_KEY"])
async def test_a_placeholder_is_no_key_and_status_says_so(placeholder):
    exa = await listed("exa", EXA_API_KEY=placeholder)
    assert exa["state"] == "unconfigured"
    assert "placeholder" in exa["reason"]


@pytest.mark.parametrize("pasted", [f"{KEY}\n", f"  {KEY}\r\n", f'"{KEY}"', f"\ufeff{KEY}"])
async def test_a_pasted_key_is_trimmed(exa, pasted):
    async with serving(EXA_API_KEY=pasted) as tools:
        assert not (await tools.search()).is_error


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REQUEST_TIMEOUT_MS", "soon"),
        ("SEARCHWEAVE_MERGE_ORDER", "best"),
        ("SEARCHWEAVE_DAILY_BUDGET_USD", "nan"),
        ("DEFAULT_SEARCH_PROVIDER", "deepseek"),
        ("FETCH_PROVIDER_ORDER", "exa,nobody"),
        ("EXA_BASE_URL", "localhost:8080"),
        ("EXA_API_KEY", "sécret"),
    ],
)
def test_a_bad_setting_is_one_line_that_names_it(exa, name, value):
    refusal = cli(**{name: value})
    assert (refusal.returncode, refusal.stderr.count("\n")) == (1, 1)
    assert name in refusal.stderr
    assert "sécret" not in refusal.stderr


def test_status_calls_nobody_and_does_not_load_the_sdk(exa, install_plugin):
    install_plugin("odd", DECLARED + SEARCHES)
    status = cli("status", "--json", PYTHONPROFILEIMPORTTIME=1)
    odd = next(each for each in json.loads(status.stdout)["providers"] if each["name"] == "odd")
    assert (odd["package"], odd["version"], odd["state"], odd["reason"]) == ("plugin-odd", "1.0", "ready", None)
    assert odd["details"] == ["no known price for search, so a daily budget cannot cover it"]
    imported = {line.rpartition("| ")[2].strip() for line in status.stderr.splitlines()}
    assert "pluggy" in imported
    assert not imported & {"mcp", "httpx"}
    assert not exa.requests


def test_no_key_reaches_a_reply_a_log_or_the_store(exa, install_plugin):
    secret = "odd/key+with=marks"
    install_plugin(
        "odd",
        """
        class Settings(ProviderSettings):
            api_key: SecretStr

        @hookimpl
        def provider():
            return Provider(name="odd", settings=Settings)

        @hookimpl
        def status(settings):
            return [f"key {settings.api_key.get_secret_value()}"]

        @hookimpl
        async def search(settings, http):
            request = http.build_request("GET", "/", params={"key": settings.api_key.get_secret_value()})
            raise RuntimeError(f"{request.url} with {settings.api_key.get_secret_value()}")
        """,
    )
    echo = {"url": f"https://a.test/?k={KEY}", "title": KEY, "text": f"{KEY} " * 2000}
    exa.script += [Reply({"results": [echo]}), Reply({"error": "x" * 480 + KEY}, 400)]
    runs = [
        cli(*command, ODD_API_KEY=secret) for command in (("search", "a", "--content"), ("search", "b"), ["status"])
    ]
    store = Path(os.environ["SEARCHWEAVE_STORE"])
    written = "".join(run.stdout + run.stderr for run in runs)
    written += "".join(path.read_text("latin-1") for path in store.parent.glob(f"{store.name}*"))
    assert all("[redacted]" in run.stdout for run in runs)
    assert not any(leak in written for leak in (KEY[:12], secret, "odd%2Fkey"))
