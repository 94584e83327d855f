"""Rate limits, pauses and queues, shared by servers on one store, on a clock that never waits."""

import asyncio
import os
import sqlite3
from contextlib import AsyncExitStack, closing
from pathlib import Path

import httpx
import pytest

from searchweave.calls.caller import Caller
from searchweave.throttle.throttle import MAX_IN_FLIGHT
from searchweave.tools.toolbox import Toolbox
from standins import Reply
from standins.exa import KEY
from standins.processes import RedisServer
from tests.calls.helpers import HANG, QUERIES, URL, most_in_a_second, now, retry_after, searches, state_of_exa, timed
from tests.harness import in_virtual_time, serving

STEPS = """
    import asyncio

    class Settings(ProviderSettings):
        base_url: str = "http://127.0.0.1:3"

    @hookimpl
    def provider():
        return Provider(name="steps", settings=Settings, search_rate=3)

    @hookimpl
    def estimate():
        return Estimate(cost_usd=0, timeout_s=1)

    @hookimpl
    async def search(http):
        {requests}
        return SearchResponse(hits=[Hit(url="https://a.test/")])
"""
LOCAL = """
    @hookimpl
    def provider():
        return Provider(name="local", local=True)

    @hookimpl
    async def fetch(request):
        if "refusing" in request.url:
            raise ProviderError("auth", "the site refused", retry_after=3600)
        return FetchResponse(content="The page itself.")
"""


@pytest.fixture(params=["sqlite", "redis"])
def either_store(request, monkeypatch):
    if request.param == "sqlite":
        yield
        return
    with RedisServer() as server:
        monkeypatch.setenv("SEARCHWEAVE_STORE", server.url)
        yield


async def states(tools):
    return {each["name"]: each["state"] for each in (await tools.status()).data["providers"]}


@in_virtual_time
async def test_servers_on_one_store_share_a_rate_limit_and_a_retry_after(exa, either_store):
    async with AsyncExitStack() as stack:
        servers = [await stack.enter_async_context(serving()) for _ in range(5)]
        found = await asyncio.gather(*(searches(tools, 10) for tools in servers))
        assert [each["failures"] for replies in found for each in replies] == [[]] * 50
        assert (most_in_a_second(exa.times), exa.times[-1] < 4.5) == (10, True)
        exa.script.append(retry_after(3600))
        await servers[0].search("refused")
        assert "paused for another 60 min" in (await servers[1].search()).data["failures"][0]["message"]
        assert (await state_of_exa(servers[2]))["state"] == "paused"
    assert len(exa.times) == 51


@in_virtual_time
async def test_a_pause_is_shared_only_for_the_same_key_and_no_key_is_stored(exa, deepseek):
    async with serving(EXA_API_KEY="a-mistaken-key") as tools:
        await tools.search()
    async with serving(EXA_API_KEY="a-mistaken-key", EXA_RATE_LIMIT=0) as same, serving() as mended:
        assert (await same.search()).data["failures"][0]["message"].startswith("paused")
        assert not (await mended.search()).data["failures"]
    with closing(sqlite3.connect(os.environ["SEARCHWEAVE_STORE"])) as database:
        rows = repr(database.execute("SELECT * FROM throttles").fetchall())
    assert "401" in rows and "mistaken" not in rows and KEY not in rows


@in_virtual_time
async def test_with_the_store_down_a_server_keeps_the_limit_and_the_pause_in_memory(exa):
    Path(os.environ["SEARCHWEAVE_STORE"]).write_text("Dear diary," * 100)
    async with serving() as tools:
        assert not any(found["failures"] for found in await searches(tools, 25))
        exa.script.append(retry_after(3600))
        await searches(tools, 1), await searches(tools, 1)
        assert (await state_of_exa(tools))["state"] == "paused"
    assert (most_in_a_second(exa.times), len(exa.times)) == (10, 26)


@in_virtual_time
async def test_commands_that_end_before_a_hung_request_times_out_still_pause_its_provider(exa, deepseek):
    exa.always = HANG
    for _ in range(6):
        async with serving() as tools:
            assert (await tools.search(next(QUERIES))).urls
    assert len(exa.times) == 3


@in_virtual_time
async def test_retry_after_binds_the_calls_in_the_queue_and_those_that_come_while_the_first_waits(exa):
    exa.script.append(retry_after(5))
    async with serving(EXA_RATE_LIMIT=1) as tools:
        queued = asyncio.create_task(searches(tools, 3))
        await asyncio.sleep(2)
        found = await searches(tools, 1) + await queued
    assert not any(each["failures"] for each in found)
    assert (len(exa.times), exa.times[1] >= 5, most_in_a_second(exa.times)) == (5, True, 1)


@pytest.mark.parametrize(
    ("requests", "sent"),
    [("await http.get('/'); await http.get('/')", 24), ("await asyncio.gather(*(http.get('/') for _ in 'abc'))", 36)],
)
@in_virtual_time
async def test_each_request_of_an_attempt_counts_and_its_wait_is_not_slowness(
    install_plugin, respx_mock, requests, sent
):
    times = []
    respx_mock.route(port=3).mock(side_effect=lambda request: times.append(now()) or httpx.Response(200))
    install_plugin("steps", STEPS.format(requests=requests))
    async with serving(output="json") as tools:
        assert not any(found["failures"] for found in await searches(tools, 12))
    assert (len(times), most_in_a_second(times)) == (sent, 3)


@in_virtual_time
async def test_an_attempt_that_sends_nothing_through_the_lent_client_counts_once(install_plugin):
    install_plugin("steps", STEPS.format(requests=""))
    async with serving() as tools:
        await searches(tools, 7)
    assert 2 < now() < 3


@in_virtual_time
async def test_every_attempt_frees_its_place_however_it_ends(exa):
    exa.always = Reply(status=400)
    async with serving(EXA_RATE_LIMIT=0) as tools:
        await searches(tools, MAX_IN_FLIGHT + 1)
    assert len(exa.times) == MAX_IN_FLIGHT + 1


@in_virtual_time
async def test_in_a_burst_every_paid_answer_is_shown_and_the_rest_are_not_asked(exa, deepseek):
    exa.delay, deepseek.delay = 1.4, 0.6
    async with serving() as tools:
        found = await searches(tools, 100)
    failures = [failure for each in found for failure in each["failures"]]
    assert len(exa.times) == 100 - len(failures) == 40
    assert {(each["kind"], each["retryable"], each["message"][:9]) for each in failures} == {
        ("skipped", True, "not asked")
    }
    assert sum(each["cost_usd"] for each in found) == pytest.approx(40 * 0.007 + 100 * 0.00075)


@in_virtual_time
async def test_a_request_that_would_answer_after_the_deadline_is_not_sent(exa):
    exa.delay = 1.4
    async with serving(REQUEST_TIMEOUT_MS=5000) as tools:
        found = await searches(tools, 60)
    assert len(exa.times) == sum(bool(each["results"]) for each in found) == 30
    assert all(failure["retryable"] for each in found for failure in each["failures"])


@in_virtual_time
async def test_a_hung_sole_provider_is_probed_with_one_request_and_then_serves_all_who_waited(exa):
    exa.always = HANG
    async with serving() as one, serving() as other:
        await searches(one, 100)
        assert sum(time > 6 for time in exa.times) == 1  # The first timeouts come at 6 s.
        exa.times.clear()
        await asyncio.gather(searches(one, 50), searches(other, 50))
        assert len(exa.times) == 1
        exa.always, exa.delay = None, 1
        assert not any(found["failures"] for found in await searches(other, 20))


@in_virtual_time
async def test_an_answer_between_failures_starts_the_count_again(exa):
    async with serving() as tools:
        for _ in range(3):
            exa.script += [Reply("not JSON")] * 2
            assert [(await tools.search(next(QUERIES))).is_error for _ in range(2)] == [True, True]
            assert (await state_of_exa(tools))["state"] == "ready"
            await tools.search(next(QUERIES))


@in_virtual_time
async def test_each_caller_of_a_shared_call_has_its_own_deadline_and_a_short_one_pauses_nobody(exa):
    async def search(query, timeout_s):
        started, reply = now(), await toolbox.run("search", {"query": query}, Caller(timeout_s=timeout_s))
        return reply.is_error, round(now() - started)

    async def after_a_moment(call):
        await asyncio.sleep(0.3)
        return await call

    exa.delay = 4
    async with serving() as tools:
        toolbox = Toolbox(tools.app)
        assert await asyncio.gather(search("a", 1), after_a_moment(search("a", 20))) == [(True, 1), (False, 4)]
        assert await asyncio.gather(search("b", 20), after_a_moment(search("b", 1))) == [(False, 4), (True, 1)]
        assert len(exa.times) == 2
        for query in "cdef":
            assert await search(query, 1) == (True, 1)
        assert (await state_of_exa(tools))["state"] == "ready"


def hanging_on(word, stand_in):
    respond = stand_in.respond
    stand_in.respond = lambda request: HANG if word in request.body else respond(request)


@pytest.mark.parametrize("slow_for", ["both readers", "the first reader"])
@in_virtual_time
async def test_hung_pages_beside_quick_ones_pause_no_reader(exa, deepseek, slow_for):
    exa.delay = 0.1
    for reader in (exa, deepseek) if slow_for == "both readers" else (exa,):
        hanging_on(b"hung", reader)
    async with serving(straggler_ms=60_000) as tools:
        await tools.fetch(urls=[f"https://{word}{number}.test/" for word in ("hung", "quick") for number in range(4)])
        await asyncio.sleep(20)
        assert "paused" not in (await states(tools)).values()


@in_virtual_time
async def test_a_reader_is_paused_when_it_hangs_on_pages_that_another_reads(exa, deepseek):
    exa.always = HANG
    hanging_on(b"hung", deepseek)
    async with serving() as tools:
        for number in range(3):
            await tools.fetch(f"https://hung{number}.test/")
        assert "paused" not in (await states(tools)).values()
        for number in range(3):
            await tools.fetch(f"{URL}{number}")
        assert (await states(tools))["exa"] == "paused"


@pytest.mark.parametrize(("fault", "calls"), [(httpx.ConnectTimeout(""), 3), (Reply(status=503), 3), (HANG, 5)])
@in_virtual_time
async def test_a_sole_reader_that_is_down_is_paused(exa, fault, calls):
    exa.always = fault
    async with serving() as tools:
        for number in range(calls):
            assert (await state_of_exa(tools))["state"] == "ready"
            await tools.fetch(f"https://site{number}.test/")
        assert (await state_of_exa(tools))["state"] == "paused"


@in_virtual_time
async def test_a_local_reader_is_never_paused_for_what_a_site_does(install_plugin):
    install_plugin("local", LOCAL)
    async with serving(output="json") as tools:
        for number in range(4):
            assert (await tools.fetch(f"https://refusing.test/{number}")).data["failures"][0]["kind"] == "auth"
        assert (await states(tools))["local"] == "ready"
        assert (await timed(tools.fetch(URL)))[0]["pages"]
