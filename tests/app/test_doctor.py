import json
import os
import subprocess
from pathlib import Path

import pytest

from standins import Reply
from standins.environment import closed_url
from standins.exa import KEY
from standins.proxy import Proxy
from standins.tavily import Tavily
from tests.harness import PROGRAM, cli

READER = """
    @hookimpl
    def provider():
        return Provider(name="reader")

    @hookimpl
    async def fetch(request):
        return FetchResponse(content="A page.", notes=[f"fresh={request.fresh}"])
"""


def doctor(**settings):
    done = cli("doctor", "--json", **settings)
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    return report, {each["name"]: each for each in report["providers"]}


def test_each_usable_provider_gets_one_call_every_time(exa, deepseek):
    done = cli("doctor")
    rows = {words[0]: words[1:] for line in done.stdout.splitlines() if (words := line.split())}
    assert done.returncode == 0
    assert (rows["exa"][0], rows["exa"][2], rows["deepseek"][0]) == ("ok", "ms", "ok")
    assert (rows["brave"][0], "BRAVE_API_KEY" in rows["brave"]) == ("unconfigured", True)
    assert rows["Store:"] == [os.environ["SEARCHWEAVE_STORE"], "works"]
    assert doctor()[0]["cost_usd"] == json.loads(cli("usage", "--json").stdout)["spend_usd"] / 2 > 0
    assert (len(exa.requests), len(deepseek.requests)) == (2, 2)


def test_the_cost_is_said_before_any_answer_comes(exa):
    exa.delay = 600
    with subprocess.Popen([*PROGRAM, "doctor"], stdout=subprocess.PIPE, text=True) as process:
        first = process.stdout.readline()
        process.kill()
    assert first == "Making 1 small call (exa), which will cost about $0.007.\n"


@pytest.mark.parametrize(
    ("settings", "reply", "remedy"),
    [
        ({"EXA_API_KEY": "mistaken-key"}, None, "check EXA_API_KEY"),
        ({}, Reply({"error": f"no credit left on {KEY}"}, 402), "add credit"),
        ({}, Reply("<h1>Sign in to the hotel's network</h1>"), "no login page"),
        ({"EXA_BASE_URL": closed_url()}, None, "check EXA_BASE_URL and the connection"),
        ({"search_http_timeout_ms": 500}, Reply(delay=600), "raise SEARCHWEAVE_SEARCH_HTTP_TIMEOUT_MS"),
    ],
)
def test_a_failure_has_a_remedy_and_is_not_paid_for_twice(exa, settings, reply, remedy):
    exa.always = reply
    report, providers = doctor(**settings)
    assert (report["ok"], providers["exa"]["result"]) == (False, "failed")
    assert remedy in providers["exa"]["remedy"]
    assert KEY not in json.dumps(report)
    assert len(exa.requests) <= 1


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (Reply(status=401), "check exa.api_key in"),
        (Reply(status=404), "check exa.base_url in"),
        (Reply(status=429, headers={"Retry-After": "3600"}), "lower exa.rate_limit in"),
    ],
)
def test_a_remedy_names_the_config_file_when_the_setting_came_from_there(exa, monkeypatch, reply, remedy):
    config = Path(os.environ["SEARCHWEAVE_CONFIG"])
    config.write_text(f'[exa]\napi_key = "{KEY}"\nbase_url = "{exa.url}"\nrate_limit = 5\n')
    for name in exa.environment:
        monkeypatch.delenv(name)
    exa.always = reply
    said = doctor()[1]["exa"]["remedy"]
    assert f"{remedy} {config}" in said
    assert "EXA_" not in said


def test_the_doctor_tries_a_provider_that_is_paused_and_lifts_the_pause(exa):
    exa.script.append(Reply(status=429, headers={"Retry-After": "3600"}))
    assert [cli("search", query).returncode for query in "ab"] == [1, 1]
    assert (len(exa.requests), "exa: paused" in cli("status").stdout) == (1, True)
    assert doctor()[1]["exa"]["result"] == "ok"
    assert "exa: ready" in cli("status").stdout


def test_a_keyless_provider_is_called_only_when_a_setting_names_it(exa):
    with Tavily() as tavily:
        report, providers = doctor(TAVILY_BASE_URL=tavily.url)
        assert (report["ok"], providers["tavily"]["result"], tavily.requests) == (True, "keyless", [])
        assert doctor(TAVILY_BASE_URL=tavily.url, default_search_provider="tavily")[1]["tavily"]["result"] == "ok"


def test_a_reader_reads_and_an_unknown_price_is_admitted(exa, install_plugin):
    install_plugin("reader", READER)
    done = cli("doctor")
    assert "about $0.007, plus the unknown price of reader." in done.stdout
    assert "fresh=True" in done.stdout


def test_the_budget_binds_the_doctor_too(exa):
    report, providers = doctor(daily_budget_usd=0)
    assert (providers["exa"]["result"], report["cost_usd"], exa.requests) == ("skipped", 0, [])


def test_having_no_provider_is_a_fault():
    report, _ = doctor()
    assert not report["ok"]
    assert "the server will not start" in report["notes"][0]


def test_the_store_file_and_proxy_are_reported_without_secrets(exa, tmp_path):
    config = Path(os.environ["SEARCHWEAVE_CONFIG"])
    config.write_text(f'[exa]\napi_key = "{KEY}"\nwieght = 2\n')
    config.chmod(0o644)
    with Proxy("ann:hunter2") as proxy:
        report, providers = doctor(store=tmp_path, proxy=proxy.address("http", "ann:hunter2"), no_proxy="corp.test")
    assert (report["ok"], providers["exa"]["result"]) == (False, "ok")
    assert report["proxy"] == f"{proxy.url} for all requests, except to corp.test"
    assert report["store"].startswith(f"the store at {tmp_path} cannot be used")
    assert "other users can read it" in report["config_file"]
    assert "did you mean exa.weight?" in report["notes"][-1]
