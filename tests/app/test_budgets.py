"""A limit works or speaks, on every entrance."""

import json
import os
from pathlib import Path

import pytest

from searchweave.app.installation import Installation
from searchweave.client import Client, NoAnswerError
from tests.harness import cli, serving


def warnings(**variables):
    return Installation.load(os.environ | variables).warnings()


def write_config(text):
    Path(os.environ["SEARCHWEAVE_CONFIG"]).write_text(text)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DAILY_BUDGET_USD", "0"),
        ("EXA_DAILY_BUDGET_USD", "0"),
        ("EXA_MONTHLY_BUDGET", "5"),
        ("EXA_MONTHLY_BUDGET_USD", "%BUDGET%"),
        ("SEARCHWEAVE_DAILY_BUDGET_USD", "${BUDGET}"),
        ("SEARCHWEAVE_BUDGET", "5"),
        ("SEARCHWEAVE_EXA_MONTHLY_BUDGET_USD", "5"),
    ],
)
async def test_a_budget_that_was_meant_for_us_stops_paid_calls_however_it_was_spelt(exa, name, value):
    async with serving(**{name: value}) as tools:
        reply = await tools.search()
    assert (reply.is_error, exa.requests) == (True, [])
    assert name in reply.text


@pytest.mark.parametrize(
    "text",
    [
        "daily_budget = 2",
        'daily_budget_usd = "${BUDGET}"',
        "[exa]\ndaily_budget_usd = 2",
        "[direct]\ndaily_budget_usd = 2",
    ],
)
async def test_so_does_one_in_the_config_file(exa, text):
    write_config(text)
    async with serving() as tools:
        assert "paid calls are refused while" in (await tools.search()).text
    assert not exa.requests


async def test_a_providers_unreadable_budget_stops_no_other(exa, deepseek):
    async with serving(EXA_DAILY_BUDGET_USD=1) as tools:
        assert not (await tools.search()).is_error
    assert not exa.requests


@pytest.mark.parametrize(
    "variables",
    [
        {"OTHER_APP_BUDGET_USD": "0"},
        {"DAILY_BUDGET_USD": "unlimited"},
        {"DAILY_BUDGET_USD": "0", "SEARCHWEAVE_DAILY_BUDGET_USD": "1"},
        {"EXA_DAILY_BUDGET_USD": "0", "EXA_MONTHLY_BUDGET_USD": "1"},
        {"PRIVATE_HOSTS": "wiki.test"},
        {"SEARCHWEAVE_EXCLUDE_DOMAINS": "${DOMAINS}"},
    ],
)
async def test_what_may_be_another_programs_or_has_a_working_budget_beside_it_is_only_named(exa, variables):
    async with serving(**variables) as tools:
        assert not (await tools.search()).is_error
    (warning,) = warnings(**variables)
    assert warning.startswith(next(iter(variables)))


def test_the_bare_name_cannot_raise_the_files_budget():
    write_config("daily_budget_usd = 1")
    assert [each.usd for each in Installation.load(os.environ | {"DAILY_BUDGET_USD": "50"}).budgets] == [1]


def test_working_budgets_and_common_variables_get_no_warning(exa, deepseek):
    others = {"DEBUG": "1", "NO_PROXY": "a.test", "DEEPSEEK_THINKING_BUDGET": "2048", "EMPTY_BUDGET_USD": ""}
    assert warnings(DAILY_BUDGET_USD="1", DIRECT_MONTHLY_BUDGET_USD="1", EXA_MONTHLY_BUDGET_USD="2", **others) == []


def test_a_command_pays_for_nothing_under_a_budget_that_its_store_would_forget(exa):
    done = cli("search", "tides", store="memory", daily_budget_usd=0.01)
    assert (done.returncode, exa.requests) == (1, [])
    assert "SEARCHWEAVE_STORE is memory" in done.stderr
    assert "is left" not in cli("status", store="memory", daily_budget_usd=0.01).stdout


def test_a_client_keeps_such_a_budget_while_it_lasts_and_says_so(exa):
    with pytest.warns(UserWarning, match="only this process's spend counts"):
        web = Client(settings={"store": "memory", "daily_budget_usd": 0.01})
    with web:
        assert web.search("ebb").results
        with pytest.raises(NoAnswerError, match="daily budget"):
            web.search("flood")


def test_a_provider_with_no_price_is_named_under_a_budget(install_plugin):
    install_plugin(
        "odd",
        """
        @hookimpl
        def provider():
            return Provider(name="odd")

        @hookimpl
        async def search():
            return SearchResponse(hits=[])
        """,
    )
    assert warnings() == []
    assert warnings(ODD_MONTHLY_BUDGET_USD="1") == [
        "odd has no known price for search, which ODD_MONTHLY_BUDGET_USD leaves out"
    ]


def test_status_opens_with_what_the_budget_still_has_room_for(exa):
    lines = cli("status", daily_budget_usd=0.005).stdout.splitlines()
    assert lines[1:3] == ["Search: no provider (paused: exa)", "Fetch: exa"]
    assert any(line.startswith("exa: paused") for line in lines)
    assert json.loads(cli("status", "--json", daily_budget_usd=0.005).stdout)["search_providers"] == []
