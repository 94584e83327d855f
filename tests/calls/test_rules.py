"""The pure rules: rates, pauses, blame, Retry-After and the keys of reuse and throttles."""

import os
from email.utils import formatdate
from xml.etree import ElementTree

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from searchweave.app.installation import Installation
from searchweave.calls.blame import Blame, blame
from searchweave.calls.cache import AnswerCache
from searchweave.calls.call import Call
from searchweave.calls.failures import Failure, classify
from searchweave.calls.health import throttle_key
from searchweave.contract.models import SearchRequest, SearchResponse
from searchweave.throttle.state import Rate, ThrottleState
from tests.calls.helpers import most_in_a_second
from tests.harness import NOON

DOWN = "HTTP 503"
SLOW = "timed out"
START = ThrottleState(NOON)


def after_failures(number, state=START):
    for _ in range(number):
        state = state.failed(DOWN, NOON)
    return state


@given(st.integers(1, 250), st.lists(st.tuples(st.floats(0, 1), st.integers(1, 300)), min_size=1, max_size=8))
def test_no_second_holds_more_turns_than_the_rate(per_second, asks):
    state, now, granted = START, NOON, []
    for wait, wanted in asks:
        now += wait
        state, turns = state.take(wanted, Rate.per_second(per_second), now)
        granted += turns
    allowed = per_second if per_second <= 100 else -(-per_second // 100) * 100
    assert 0 < most_in_a_second(granted) <= allowed


def test_a_turn_that_is_given_back_is_free_and_a_late_one_is_counted_from_when_it_left():
    rate = Rate(1, 10)
    state, (turn,) = START.take(5, rate, NOON)
    assert state.next_turn_at(rate) == NOON + 10
    assert state.moved(turn, NOON + 3).next_turn_at(rate) == NOON + 13
    assert state.moved(turn, None).take(1, rate, NOON)[1] == [NOON]


def test_it_takes_three_failures_in_a_row_to_pause():
    assert after_failures(2).is_open(NOON)
    assert after_failures(2, after_failures(2).answered(lifts_retry_after=False)).is_open(NOON)
    assert after_failures(3).why_paused(NOON + 1) == "paused for another 29 s after: HTTP 503"


def test_only_a_probe_lifts_a_retry_after_and_none_lasts_beyond_a_day():
    told = START.told_to_wait(10**9, "HTTP 429", NOON).told_to_wait(1, "HTTP 429", NOON)
    assert told.answered(lifts_retry_after=False).why_paused(NOON) == "paused for another 24 h after: HTTP 429"
    assert told.answered(lifts_retry_after=True).is_open(NOON)


def test_timeouts_pause_a_reader_only_on_five_different_sites():
    state = START
    for site in "aaaaaabcd":
        state = state.timed_out_on(site, SLOW, NOON)
    assert state.is_open(NOON)
    assert not state.timed_out_on("e", SLOW, NOON).is_open(NOON)
    assert state.answered(lifts_retry_after=False).timed_out_on("e", SLOW, NOON).is_open(NOON)


@pytest.mark.parametrize(
    ("failure", "of_a_searcher", "of_a_remote_reader"),
    [
        (Failure("skipped", "cancelled"), Blame.NOBODY, Blame.NOBODY),
        (Failure("timeout", SLOW, ran_out_of_time=True), Blame.NOBODY, Blame.NOBODY),
        (Failure("rejected", "HTTP 400"), Blame.REQUEST, Blame.REQUEST),
        (Failure("unreadable", "no such page"), Blame.REQUEST, Blame.REQUEST),
        (Failure("timeout", SLOW), Blame.PROVIDER, Blame.SITE_OR_PROVIDER),
        (Failure("timeout", SLOW, connected=False), Blame.PROVIDER, Blame.PROVIDER),
        (Failure("server", DOWN), Blame.PROVIDER, Blame.PROVIDER),
        (Failure("auth", "HTTP 401"), Blame.PROVIDER, Blame.PROVIDER),
    ],
)
def test_who_is_blamed(failure, of_a_searcher, of_a_remote_reader):
    assert blame(failure, visits_sites=False, reads_for_us=False) is of_a_searcher
    assert blame(failure, visits_sites=False, reads_for_us=True) is of_a_remote_reader
    assert blame(failure, visits_sites=True, reads_for_us=True) is Blame.NOBODY


def test_setting_the_clock_back_prolongs_no_wait_and_old_failures_are_forgotten():
    rate, earlier = Rate(1, 10), NOON - 86_400
    state = after_failures(3).told_to_wait(60, "HTTP 429", NOON).take(1, rate, NOON)[0]
    moved = state.at(earlier)
    assert (moved.paused_until, moved.not_before, moved.next_turn_at(rate)) == (
        earlier + 30,
        earlier + 60,
        earlier + 10,
    )
    assert state.at(NOON + 60 + 3600) == ThrottleState()


def test_a_stored_state_opens_even_with_fields_of_a_later_release():
    assert ThrottleState.load('{"failures": 2, "new": 1}') == ThrottleState(failures=2)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("120", 120), (formatdate(NOON + 90, usegmt=True), 90), (formatdate(NOON - 90), 0), ("soon", None), ("inf", None)],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    response = httpx.Response(429, headers={"Retry-After": header}, request=httpx.Request("GET", "http://a.test"))
    with pytest.raises(httpx.HTTPStatusError) as raised:
        response.raise_for_status()
    assert classify(raised.value, "", NOON).retry_after == seconds


def test_xml_that_cannot_be_parsed_is_a_bad_reply_that_may_have_been_billed():
    with pytest.raises(ElementTree.ParseError) as raised:
        ElementTree.fromstring("<feed><entry></feed>")
    failure = classify(raised.value, "", NOON)
    assert (failure.kind, failure.cost_usd, failure.retryable) == ("bad_reply", None, False)


def exa_with(**variables):
    environ = {**os.environ, "EXA_API_KEY": "first-key", "EXA_BASE_URL": "http://127.0.0.1:1", **variables}
    return Installation.load(environ).registry.installed[0].provider


def reuse_key(provider, options=None):
    return AnswerCache(None, 1, None).key(Call(provider, SearchRequest(query="tides"), SearchResponse, options))


@pytest.mark.parametrize("key_of", [reuse_key, lambda provider: throttle_key(provider, "search")])
def test_another_key_or_address_starts_afresh_and_a_budget_weight_or_rate_does_not(key_of):
    changed = [exa_with(), exa_with(EXA_API_KEY="second-key"), exa_with(EXA_BASE_URL="http://127.0.0.1:2")]
    assert len({*map(key_of, changed)}) == 3
    assert key_of(exa_with(EXA_MONTHLY_BUDGET_USD="5", EXA_WEIGHT="2", EXA_RATE_LIMIT="1")) == key_of(changed[0])


def test_an_option_that_dumps_leave_out_still_shapes_the_reuse_key():
    class Options(BaseModel):
        depth: int = Field(exclude=True, repr=False)

    provider = exa_with()
    assert reuse_key(provider, Options(depth=1)) != reuse_key(provider, Options(depth=2))
