"""What is counted as spent, and the budgets."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from searchweave.store.backend import Batch, Tally
from searchweave.store.budgets import Budget, utc_day
from searchweave.store.ledger import Ledger
from searchweave.store.sqlite import Sqlite
from searchweave.store.store import Store
from standins import Reply
from standins.exa import Exa
from tests.calls.helpers import HANG, QUERIES, now, recorded_usd, searches, state_of_exa
from tests.harness import NOON, cli, in_virtual_time, piped, serving

FLAKY = """
    import pathlib

    @hookimpl
    def provider():
        return Provider(name="flaky")

    @hookimpl
    def estimate():
        return Estimate(cost_usd={price})

    @hookimpl
    async def search():
        calls.append("search")
        raise ProviderError("bad_reply", "an empty answer", retry_after=0)

    @hookimpl
    async def close():
        calls.append("close")

    calls = []
"""
UNCLOSED = """
import asyncio, time
from searchweave.store.ledger import Ledger
from searchweave.store.store import Store

asyncio.run(Ledger(Store({path!r}, time.time), [], time.time).charge("exa", 0.25, None))
"""


@pytest.mark.parametrize("settings", [{}, {"daily_budget_usd": 1}])
@pytest.mark.parametrize(
    ("reply", "usd"),
    [
        (Reply({"results": [], "costDollars": {"total": 0.02}}), 0.02),
        (Reply({"results": [], "costDollars": {"total": 0}}), 0),
        (Reply({"results": []}), 0.007),
        (Reply("not JSON"), 0.007),
        (HANG, 0.014),
        (Reply(status=503), 0),
        (httpx.ConnectTimeout(""), 0),
    ],
)
@in_virtual_time
async def test_the_reply_and_the_record_agree_on_what_may_have_been_billed(exa, settings, reply, usd):
    exa.always = reply
    async with serving(**settings) as tools:
        assert (await tools.search()).data["cost_usd"] == usd
    assert recorded_usd() == usd


@pytest.mark.parametrize("price", [0, 0.01])
@in_virtual_time
async def test_a_bad_reply_that_asks_for_it_is_tried_once_more_and_billed_and_the_plugin_is_closed(
    install_plugin, price
):
    install_plugin("flaky", FLAKY.format(price=price))
    async with serving(output="json") as tools:
        assert (await tools.search()).data["cost_usd"] == 2 * price
    assert (sys.modules["plugin_flaky"].calls, recorded_usd()) == (["search", "search", "close"], 2 * price)


@in_virtual_time
async def test_a_request_is_on_record_while_it_is_on_its_way_and_a_queued_one_is_not(exa):
    exa.always = HANG
    async with serving(EXA_RATE_LIMIT=0.1) as tools:
        calls = asyncio.create_task(searches(tools, 2))
        await asyncio.sleep(1)
        assert recorded_usd() == 0.007
        calls.cancel()
    assert recorded_usd() == 0.007


@in_virtual_time
async def test_a_refund_reaches_other_servers_at_once_and_goes_to_the_day_of_its_charge(exa):
    exa.script += [Reply(status=400), Reply(status=400, delay=2)]
    async with serving(now=lambda: NOON + 12 * 3600 - 1 + now(), daily_budget_usd=0.007) as tools:
        await tools.search()
        assert recorded_usd() == 0
        await tools.search()
    assert (len(exa.times), recorded_usd()) == (2, 0)


async def test_a_charge_whose_caller_has_left_is_given_back():
    store = Store(os.environ["SEARCHWEAVE_STORE"], lambda: NOON)
    ledger = Ledger(store, [Budget(1, "the budget")], lambda: NOON)
    charging = asyncio.create_task(ledger.charge("exa", 0.5, None))
    await asyncio.sleep(0)
    charging.cancel()
    await ledger.charge("exa", 0.25, None)
    await ledger.close()
    await store.close()
    assert recorded_usd() == 0.25


def test_spend_survives_a_program_that_exits_without_closing_anything():
    program = UNCLOSED.format(path=os.environ["SEARCHWEAVE_STORE"])
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stderr == b""
    assert recorded_usd() == 0.25


def test_answered_calls_are_on_record_when_the_server_is_killed_at_once():
    with Exa() as service, piped(**service.environment) as server:
        for number in range(3):
            assert not server.call("search", query=f"tides {number}").is_error
        server.process.kill()
    assert recorded_usd() == 0.021


@in_virtual_time
async def test_a_hung_provider_is_paid_about_twenty_times_by_a_hundred_searches(exa):
    exa.always = HANG
    async with serving(EXA_RATE_LIMIT=0) as tools:
        await searches(tools, 100)
    assert 20 <= len(exa.times) <= 23
    assert recorded_usd() == pytest.approx(0.007 * len(exa.times))


@in_virtual_time
async def test_requests_that_were_held_back_go_once_an_answer_comes(exa):
    exa.delay = 1
    async with serving(EXA_RATE_LIMIT=0) as tools:
        assert all(each["results"] for each in await searches(tools, 100))


@in_virtual_time
async def test_spend_that_can_never_be_written_is_reported(exa, caplog):
    Path(os.environ["SEARCHWEAVE_STORE"]).write_text("Dear diary," * 100)
    async with serving() as tools:
        await tools.search()
    assert "$0.007 of spend is not recorded: the store at" in caplog.text


@in_virtual_time
async def test_a_monthly_budget_stops_one_provider_until_the_first_and_holds_up_no_search(exa, deepseek):
    days = 0
    async with serving(
        now=lambda: NOON + days * 86_400 + now(), EXA_MONTHLY_BUDGET_USD=0.015, EXA_RATE_LIMIT=1
    ) as tools:
        for _ in range(2):
            assert (await state_of_exa(tools))["reason"] is None
            await tools.search(next(QUERIES))
            days += 1
        started, found = now(), await searches(tools, 5)
        assert (now() - started < 0.1, all(each["results"] for each in found)) == (True, True)
        (refusal,) = {each["failures"][0]["message"] for each in found}
        assert refusal.startswith("its monthly budget of $0.015 (EXA_MONTHLY_BUDGET_USD) has no room for $0.007")
        reasons = [each["reason"] for each in (await tools.status()).data["providers"][:2]]
        assert reasons == [refusal, None]
        days += 5
        assert not (await tools.search()).data["failures"]
    assert len(exa.times) == 3


def test_usage_and_status_say_what_is_left_of_each_budget_and_where_it_is_set(exa):
    today, config = utc_day(time.time()), Path(os.environ["SEARCHWEAVE_CONFIG"])
    config.write_text("daily_budget_usd = 2\n[exa]\nmonthly_budget_usd = 0.5\n")
    with closing(Sqlite(Path(os.environ["SEARCHWEAVE_STORE"]))) as store:
        days = [("2020-01-31", "exa", 9), ("2020-02-01", "brave", 3), (today, "exa", 0.499), (today, "brave", 1)]
        store.record(Batch([Tally(day, name, calls=1, spend=round(usd * 10**6)) for day, name, usd in days]))
    usage = json.loads(cli("usage", "--json", "--since", "2020-02").stdout)
    assert (usage["since"], usage["spend_usd"], usage["providers"][1]["calls"]) == ("2020-02-01", 4.499, 1)
    assert [(each["provider"], each["left_usd"]) for each in usage["budgets"]] == [(None, 0.501), ("exa", 0.001)]
    assert "Left of exa's monthly budget of $0.5: $0.001" in cli("usage").stdout
    assert f"its monthly budget of $0.5 (exa.monthly_budget_usd in {config}) has no room" in cli("status").stdout
    refused = cli("usage", "--since", "3/4/2026")
    assert (refused.returncode, "--since: '3/4/2026' is ambiguous" in refused.stderr) == (2, True)
