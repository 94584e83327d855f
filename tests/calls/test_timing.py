"""Retries, deadlines, stragglers, pauses, pacing, reuse and the budget, on a clock that never waits."""

import asyncio
import itertools

import httpx
import pytest

from standins import Reply
from standins.exa import error
from tests.calls.helpers import HANG, QUERIES, URL, retry_after, state_of_exa, timed
from tests.harness import in_virtual_time, serving


@pytest.mark.parametrize(
    "fault", [*(Reply(status=code) for code in (408, 429, 500, 503)), httpx.ConnectError("refused")]
)
@in_virtual_time
async def test_a_passing_fault_gets_three_attempts_with_growing_waits(exa, fault):
    exa.script += [fault] * 5
    async with serving() as tools:
        assert (await tools.search()).data["failures"][0]["retryable"]
        assert not (await tools.search()).is_error
    first, second, third = exa.times[:3]
    assert 0.3 <= second - first <= 0.45
    assert 0.6 <= third - second <= 0.9
    assert len(exa.times) == 6


@pytest.mark.parametrize("fault", [Reply(status=400), Reply(status=401), Reply(status=402), Reply("not JSON")])
@in_virtual_time
async def test_a_lasting_fault_gets_one(exa, fault):
    exa.always = fault
    async with serving() as tools:
        assert (await tools.search()).is_error
    assert len(exa.times) == 1


@in_virtual_time
async def test_retry_after_is_honoured_when_it_fits_and_binds_later_calls_when_it_does_not(exa):
    exa.script += [retry_after(5), retry_after(3600)]
    async with serving() as tools:
        found, seconds = await timed(tools.search())
        assert 5 <= seconds < 5.2
        assert "asks for a wait of 60 min" in found["failures"][0]["message"]
        await asyncio.sleep(3000)
        assert (await tools.search()).data["failures"][0]["kind"] == "skipped"
        await asyncio.sleep(600)
        assert not (await tools.search()).is_error
    assert len(exa.times) == 3


@pytest.mark.parametrize(
    ("arguments", "attempts", "each_s"),
    [({}, 2, 6), ({"need_content": True}, 1, 16), ({"type": "deep"}, 1, 40)],
)
@in_virtual_time
async def test_a_paid_timeout_is_retried_once_and_a_slow_one_never(exa, arguments, attempts, each_s):
    exa.always = HANG
    async with serving() as tools:
        found, seconds = await timed(tools.search(**arguments))
    assert (len(exa.times), int(seconds)) == (attempts, attempts * each_s)
    assert found["failures"][0]["message"] == f"timed out after {each_s} s"
    assert found["cost_usd"] == attempts * (0.012 if "type" in arguments else 0.007)


@in_virtual_time
async def test_a_reply_that_trickles_cannot_outlast_the_deadline(deepseek):
    async def trickle():
        while True:
            await asyncio.sleep(0.5)
            yield b"\n"

    deepseek.respond = lambda request: Reply(trickle())
    async with serving(REQUEST_TIMEOUT_MS=10_000) as tools:
        found, seconds = await timed(tools.search())
    assert (found["failures"][0]["kind"], seconds, int(deepseek.times[1])) == ("timeout", 10, 8)


@in_virtual_time
async def test_a_straggler_is_named_and_its_answer_is_kept_for_the_next_call(exa, deepseek):
    exa.delay, deepseek.delay = 5, 1
    async with serving() as tools:
        found, seconds = await timed(tools.search())
        assert (seconds, len(found["results"]), found["cost_usd"]) == (4, 8, 0.00775)
        assert found["notes"] == ["exa skipped: too slow: no answer 3 s after the first results"]
        await asyncio.sleep(10)
        again, seconds = await timed(tools.search())
    assert (seconds, again["cost_usd"], again["results"][0]["sources"]) == (0, 0, ["exa", "deepseek"])
    assert again["notes"][0] == "exa: reused its answer of 9 s ago; fresh=true asks again"


@in_virtual_time
async def test_a_shared_straggler_is_in_the_cost_of_exactly_one_reply(exa, deepseek):
    exa.delay = 5
    async with serving() as tools:
        replies = await asyncio.gather(tools.search(), tools.search())
    assert sum(reply.data["cost_usd"] for reply in replies) == pytest.approx(0.00775)


@in_virtual_time
async def test_nobody_is_a_straggler_beside_an_empty_list_or_when_slow_by_design(exa, deepseek):
    exa.delay = 5
    async with serving() as tools:
        assert not (await tools.search(type="deep-lite")).data["failures"]
        deepseek.rows = []
        assert not (await tools.search("another")).data["failures"]


@in_virtual_time
async def test_a_hung_provider_is_not_retried_once_nobody_waits_and_is_then_paused(exa, deepseek):
    exa.always, deepseek.delay = HANG, 1
    async with serving() as tools:
        for _ in range(3):
            assert (await timed(tools.search(next(QUERIES))))[1] == 4
            await asyncio.sleep(5)
        found, seconds = await timed(tools.search(next(QUERIES)))
        state = await state_of_exa(tools)
    assert (seconds, len(exa.times), state["state"]) == (1, 3, "paused")
    assert "timed out after 6 s" in state["reason"]
    assert found["notes"][0].startswith("exa skipped: paused for another 27 s")


@in_virtual_time
async def test_a_pause_doubles_to_ten_minutes_with_one_probe_at_a_time(exa, deepseek):
    exa.always, exa.delay = error(402, "NO_MORE_CREDITS", "Out of credit."), 0.5
    async with serving() as tools:
        while len(exa.times) < 8:
            await asyncio.gather(*(tools.search(next(QUERIES)) for _ in range(2 if exa.times else 1)))
            await asyncio.sleep(9.99)
        gaps = [later - earlier for earlier, later in itertools.pairwise(exa.times)]
        assert [gap // 30 * 30 for gap in gaps] == [30, 60, 120, 240, 480, 600, 600]
        exa.always = None
        await asyncio.sleep(600)
        await tools.search(next(QUERIES))
        assert (await state_of_exa(tools))["state"] == "ready"


@in_virtual_time
async def test_a_paused_provider_is_tried_when_it_is_the_last_hope(exa, deepseek):
    exa.script += [Reply(status=401), Reply(status=401)]
    async with serving() as tools:
        await tools.search(next(QUERIES))
        assert (await tools.search(next(QUERIES), provider="exa")).data["failures"][0]["kind"] == "auth"
        deepseek.always = Reply(status=400)
        assert (await tools.search(next(QUERIES))).data["results"][0]["sources"] == ["exa"]


@in_virtual_time
async def test_a_last_resort_is_one_even_beside_an_identical_call_that_is_not(exa):
    async def after(turns):
        for _ in range(turns):
            await asyncio.sleep(0)
        return await tools.search()

    exa.script.append(Reply(status=402))
    async with serving() as tools:
        await tools.search()
        assert not any(reply.is_error for reply in await asyncio.gather(*map(after, range(30))))


@in_virtual_time
async def test_refused_queries_dead_pages_and_fetch_trouble_do_not_pause_search(exa, deepseek):
    exa.script += [error(403, "PROHIBITED_CONTENT", "No.")] * 4
    exa.pages[URL] = None
    async with serving() as tools:
        for _ in range(4):
            await tools.search(next(QUERIES))
        for _ in range(4):
            await tools.fetch(URL, fresh=True)
        assert (await state_of_exa(tools))["state"] == "ready"
        exa.script.append(Reply(status=402))
        await tools.fetch(URL, fresh=True)
        assert (await state_of_exa(tools))["reason"].startswith("fetch is paused")
        assert not (await tools.search()).data["failures"]


@in_virtual_time
async def test_a_hung_reader_leaves_time_for_the_next_and_urls_are_read_at_once(exa, deepseek):
    exa.always, deepseek.delay = HANG, 1
    async with serving(REQUEST_TIMEOUT_MS=10_000) as tools:
        read, seconds = await timed(tools.fetch(urls=[f"{URL}{number}" for number in range(3)]))
    assert ([page["provider"] for page in read["pages"]], seconds, len(exa.times)) == (["deepseek"] * 3, 6, 3)


@in_virtual_time
async def test_parallel_calls_queue_for_a_rate_limit_and_the_queue_is_no_fault(exa):
    exa.delay = 0.5
    async with serving(EXA_RATE_LIMIT=1, REQUEST_TIMEOUT_MS=5500) as tools:
        replies = await asyncio.gather(*(tools.search(next(QUERIES)) for _ in range(10)))
        assert (await state_of_exa(tools))["state"] == "ready"
    assert [reply.is_error for reply in replies] == [False] * 5 + [True] * 5
    assert {reply.data["failures"][0]["kind"] for reply in replies[5:]} == {"skipped"}
    assert all(1 <= later - earlier < 1.1 for earlier, later in itertools.pairwise(exa.times))


@in_virtual_time
async def test_a_queued_request_is_dropped_when_its_caller_leaves(exa):
    async with serving(EXA_RATE_LIMIT=0.1) as tools:
        await tools.search("first")
        queued = asyncio.create_task(tools.search("second"))
        await asyncio.sleep(1)
        queued.cancel()
        await asyncio.sleep(60)
    assert len(exa.times) == 1


@in_virtual_time
async def test_identical_calls_share_a_request_that_survives_a_cancellation(exa):
    exa.delay = 2
    async with serving(reuse_ms=0) as tools:
        first, *others = [asyncio.create_task(tools.search()) for _ in range(3)]
        await asyncio.sleep(1)
        first.cancel()
        replies = await asyncio.gather(*others)
        assert (len(exa.times), [reply.data["cost_usd"] for reply in replies]) == (1, [0.007, 0])
        await tools.search()
    assert len(exa.times) == 2


@in_virtual_time
async def test_an_answer_is_reused_across_servers_only_for_the_same_call_and_for_a_while(exa):
    async def pays(settings=None, **arguments):
        async with serving(**(settings or {})) as tools:
            return bool((await tools.search(**arguments)).data["cost_usd"])

    assert [await pays(), await pays(), await pays({"EXA_WEIGHT": 2}, max_chars=5)] == [True, False, False]
    for shaping in ({"count": 9}, {"type": "fast"}, {"need_content": True}, {"exclude_domains": "x.test"}):
        assert await pays(**shaping)
    await asyncio.sleep(599)
    assert [await pays(), await pays({"reuse_ms": 5000}, count=9), await pays(fresh=True)] == [False, True, True]
    await asyncio.sleep(599)
    assert not await pays()
    await asyncio.sleep(1)
    assert await pays()


@in_virtual_time
async def test_a_repeat_asks_only_the_provider_that_failed(exa, deepseek):
    exa.script.append(Reply(status=400))
    async with serving() as tools:
        await tools.search()
        assert not (await tools.search()).data["failures"]
    assert (len(exa.times), len(deepseek.times)) == (2, 1)


@in_virtual_time
async def test_a_page_that_the_second_provider_read_is_not_asked_of_the_first_again(exa, deepseek):
    exa.pages[URL] = "Just a moment..."
    async with serving() as tools:
        await tools.fetch(URL, query="neaps")
        assert (await tools.fetch(URL, query="gale")).data["cost_usd"] == 0


@in_virtual_time
async def test_cheapest_goes_by_price_until_one_has_results(exa, deepseek, install_plugin):
    install_plugin(
        "unpriced",
        """
        @hookimpl
        def provider():
            return Provider(name="unpriced", priority=1)

        @hookimpl
        async def search():
            return SearchResponse()
        """,
    )
    async with serving(DEFAULT_SEARCH_PROVIDER="cheapest", reuse_ms=0) as tools:
        found = (await tools.search(category="news")).data
        assert (found["providers"], found["notes"][0][:20]) == (["deepseek"], "category was ignored")
        deepseek.rows = []
        assert (await tools.search()).data["providers"] == ["deepseek", "exa"]
        exa.rows = []
        assert (await tools.search()).data["providers"] == ["deepseek", "exa", "unpriced"]


@in_virtual_time
async def test_parallel_calls_and_servers_cannot_overrun_the_budget_and_it_renews_at_midnight(exa):
    exa.delay = 1
    async with serving(daily_budget_usd=0.022) as one, serving(daily_budget_usd=0.022) as other:
        cursor = (await one.fetch(URL)).data["pages"][0]["pagination"]["next_cursor"]
        replies = await asyncio.gather(*(each.search(next(QUERIES)) for each in (one, other) * 5))
        assert sum(not reply.is_error for reply in replies) == 3
        assert "SEARCHWEAVE_DAILY_BUDGET_USD" in (await other.search()).data["failures"][0]["message"]
        assert not (await other.fetch(cursor=cursor)).is_error
        assert not (await other.fetch(URL)).is_error
        await asyncio.sleep(12 * 3600)
        assert not (await other.search()).is_error
    assert len(exa.times) == 5


@in_virtual_time
async def test_a_request_that_was_not_billed_gives_its_reservation_back(exa):
    exa.script += [Reply(status=503)] * 2
    async with serving(daily_budget_usd=0.007) as tools:
        assert (await tools.search()).data["cost_usd"] == 0.007


@in_virtual_time
async def test_a_free_provider_works_when_the_budget_is_spent(exa, install_plugin):
    install_plugin(
        "free",
        """
        @hookimpl
        def provider():
            return Provider(name="free")

        @hookimpl
        def estimate():
            return Estimate(cost_usd=0)

        @hookimpl
        async def search():
            return SearchResponse(hits=[Hit(url="https://a.test/")])
        """,
    )
    async with serving(daily_budget_usd=0) as tools:
        found = await tools.search()
    assert (found.urls, exa.times) == (["https://a.test/"], [])
    assert found.data["notes"][0].startswith("exa skipped: the daily budget of $0")
