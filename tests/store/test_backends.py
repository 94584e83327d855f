"""One suite for both stores, then what is particular to Redis."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchweave.store.backend import (
    CHUNK_CHARS,
    MAX_ANSWER_BYTES,
    Answer,
    Batch,
    Charge,
    Limits,
    StoreError,
    Tally,
    Text,
)
from searchweave.store.redis import Redis
from searchweave.store.sqlite import Sqlite
from tests.harness import NOON, wait_until
from tests.store.samples import DAY, HOUR, ROOMY, URL, charge, held, text


@pytest.fixture(params=["sqlite", "redis"])
def connect(request, path):
    """Each call gives another connection to the one store, as another process would have."""
    url = request.getfixturevalue("database").url if request.param == "redis" else None
    return lambda: closing(Redis(url) if url else Sqlite(path))


@pytest.fixture
def store(connect):
    with connect() as backend:
        yield backend


def test_any_part_of_any_text_is_read_exactly(store):
    edges = st.builds(lambda chunk, step: max(chunk * CHUNK_CHARS + step, 0), st.integers(0, 3), st.integers(-2, 2))
    pieces = st.text(st.sampled_from("\0\r\n'a潮🌊\ufeff") | st.characters(codec="utf-8"), min_size=1)

    @given(pieces, edges, edges, edges | st.just(10**30))
    def check(piece, size, offset, length):
        body = (piece * (size // len(piece) + 1))[: size + 1]
        store.save([Text(text_id := os.urandom(11), URL, piece, "exa", body, len(body), NOON + 0.25)], ROOMY, NOON - 99)
        part = body[offset : offset + length]
        expected = Text(text_id, URL, piece, "exa", part, len(body), NOON + 0.25, False, offset)
        assert store.read(text_id, offset, length, NOON) == expected

    check()


def test_expiry_is_fixed_when_saved_and_the_text_is_then_deleted(store):
    store.save([text("a"), text("b"), text("c", expires_at=NOON + 2 * HOUR)], ROOMY, NOON)
    assert held(store, "abc", NOON + HOUR - 0.001) == "abc"
    assert held(store, "a", NOON + HOUR) == ""
    assert held(store, "abc", NOON) == "c"
    store.sweep(NOON + 2 * HOUR)
    assert held(store, "c", NOON) == ""


@pytest.mark.parametrize("limits", [Limits(5, 10**6), Limits(100, 34)])
@pytest.mark.parametrize(("more", "kept"), [(1, "abxy"), (2, "abx"), (3, "ab"), (4, "a"), (5, "")])
def test_expired_text_goes_first_then_leftovers_then_the_least_recently_read(store, limits, more, kept):
    for step, name in enumerate("abxy"):
        store.save([text(name, "潮汐", leftover=name in "xy")], limits, NOON + step)
    store.save([text("e", "潮汐", expires_at=NOON + 20)], limits, NOON + 4)
    assert held(store, "axe", NOON + 10) == "axe"
    store.save([text(str(number), "潮汐") for number in range(more)], limits, NOON + 20)
    assert held(store, "abxye01234") == kept + "01234"[:more]


def test_the_order_of_reads_holds_within_one_tick_of_the_clock(store):
    store.save([text("b"), text("a"), text("c")], Limits(3, 100), NOON)
    store.save([text("d")], Limits(3, 100), NOON)
    assert held(store, "abcd") == "acd"


def test_an_answer_is_kept_until_it_expires_or_is_replaced(store):
    assert store.recall("key", NOON) is None
    store.remember({"key": Answer(b"old", NOON)}, HOUR)
    store.remember({"key": Answer(b"\0\xffnew", NOON + 0.5)}, 599.5)
    assert store.recall("key", NOON + 599) == (b"\0\xffnew", NOON + 0.5)
    assert store.recall("key", NOON + 600) is None
    store.sweep(NOON + 600)
    assert store.recall("key", NOON) is None


def test_answers_have_their_own_cap_and_neither_kind_evicts_the_other(store, monkeypatch):
    monkeypatch.setattr(sys.modules[type(store).__module__], "MAX_ANSWER_BYTES", MAX_ANSWER_BYTES // 2**16)
    store.save([text("t")], Limits(1, 5), NOON)
    for key in "abcbbd":
        store.remember({key: Answer(bytes(300 if key == "d" else 341), NOON)}, HOUR)
    assert held(store, "t") == "t"
    store.save([text("u")], Limits(1, 5), NOON)
    assert [key for key in "abcd" if store.recall(key, NOON)] == ["b", "c", "d"]


def test_answers_written_together_keep_their_own_ages_and_stay_under_the_cap(store, monkeypatch):
    monkeypatch.setattr(sys.modules[type(store).__module__], "MAX_ANSWER_BYTES", 1000)
    store.remember({key: Answer(bytes(400), NOON + second) for second, key in enumerate("abc")}, HOUR)
    assert [key for key in "abc" if store.recall(key, NOON + 2)] == ["b", "c"]
    assert [key for key in "abc" if store.recall(key, NOON + HOUR + 1)] == ["c"]


def test_parallel_charges_never_overrun_the_budget(connect):
    def charge_many(worker):
        with connect() as store:
            return sum(charge(store, 3) for _ in range(20))

    with ThreadPoolExecutor(4) as workers:
        assert sum(workers.map(charge_many, range(4))) == 33


def test_a_charge_is_spend_until_it_is_refunded_and_only_on_its_day(store):
    assert (charge(store, 60), charge(store, 41, provider="brave")) == (True, False)
    assert store.usage() == [Tally(DAY, "exa", spend=60)]
    store.record(Batch([Tally(DAY, "exa", spend=-40)]))
    assert store.charge(Charge(DAY, "brave", 81, daily=100)) == "daily"
    assert (charge(store, 80, provider="brave"), charge(store, 1)) == (True, False)
    assert charge(store, 100, day="2026-12-26")
    store.record(Batch([Tally(DAY, "exa", spend=-999)]))
    assert (charge(store, 21), charge(store, 20)) == (False, True)


def test_a_monthly_budget_counts_one_provider_from_the_first_to_the_last_day(store):
    days = ["2025-12-15", "2026-11-30", "2026-12-01", "2026-12-31", "2027-01-01"]
    store.record(Batch([*(Tally(day, "exa", spend=10) for day in days), Tally(DAY, "brave", spend=50)]))
    assert store.charge(Charge(DAY, "exa", 11, monthly=30)) == "monthly"
    assert store.charge(Charge(DAY, "exa", 10, daily=59, monthly=30)) == "daily"
    assert store.charge(Charge(DAY, "exa", 10, daily=60, monthly=30)) is None


def test_a_throttle_is_swapped_only_from_what_it_holds(store):
    assert (store.throttle("key"), store.swap_throttle("key", "other", "first", NOON, NOON + HOUR)) == ("", False)
    assert store.swap_throttle("key", "", "first", NOON, NOON + HOUR)
    assert not store.swap_throttle("key", "", "second", NOON, NOON + HOUR)
    store.clear()
    assert (store.throttle("key"), store.throttle("another")) == ("first", "")
    assert store.swap_throttle("key", "first", "second", NOON, NOON + 0.01)
    store.sweep(NOON + 1)
    wait_until(lambda: store.throttle("key") == "")


def test_tallies_add_up_and_survive_a_clear(store):
    assert store.usage() == []
    store.save([text("a")], ROOMY, NOON)
    store.remember({"key": Answer(b"answer", NOON)}, HOUR)
    store.record(Batch([Tally(DAY, "exa", 1, 0, 300, 10**12, 4), Tally("2026-12-24", "exa", 1)]))
    store.record(Batch([Tally(DAY, "exa", 2, 1, 50, 1, 0), Tally(DAY, "brave", 1)]))
    store.clear()
    assert (held(store, "a"), store.recall("key", NOON), charge(store, 1)) == ("", None, False)
    expected = [Tally("2026-12-24", "exa", 1), Tally(DAY, "brave", 1), Tally(DAY, "exa", 3, 1, 350, 10**12 + 1, 4)]
    assert store.usage() == expected
    store.save([text("b")], Limits(2, 10), NOON)
    store.save([text("c")], Limits(2, 10), NOON)
    assert held(store, "bc") == "bc"


# Redis


def test_redis_deletes_expired_text_with_nobody_to_sweep(database):
    with closing(Redis(database.url)) as store:
        store.save([Text(b"a", URL, "Tides", "exa", "tides", 5, NOON + 0.05)], ROOMY, NOON)
        store.remember({"key": Answer(b"tides", NOON)}, 0.05)
    wait_until(lambda: database.dbsize() == 6)  # Counting keys does not make Redis look at their expiry.
    assert {key.rpartition(b"-")[2] for key in database.scan_iter()} == {b"expiry", b"order", b"sizes"}


def test_redis_keys_carry_a_version_and_other_keys_are_left_alone(database):
    database.set("searchweave:2:text:61", "newer")
    with closing(Redis(database.url)) as store:
        store.save([text("a")], ROOMY, NOON)
        store.remember({"key": Answer(b"answer", NOON)}, HOUR)
        store.record(Batch([Tally(DAY, "exa", spend=1)]))
        assert charge(store, 1)
        assert store.swap_throttle("key", "", "state", NOON, NOON + HOUR)
        assert [key for key in database.scan_iter() if not key.startswith(b"searchweave:1:")] == [
            b"searchweave:2:text:61"
        ]
        store.clear()
    assert database.get("searchweave:2:text:61") == b"newer"


def test_a_full_redis_admits_nothing_and_can_still_be_read(database):
    with closing(Redis(database.url)) as store:
        store.save([text("a")], ROOMY, NOON)
        database.config_set("maxmemory", 1)
        try:
            with pytest.raises(StoreError, match=r"^(OOM )?command not allowed when used memory > 'maxmemory'$"):
                store.save([text("b")], ROOMY, NOON)
            assert held(store, "ab") == "a"
        finally:
            database.config_set("maxmemory", 0)


def test_redis_counts_a_batch_once_though_its_writer_got_no_answer_and_sent_it_again(database):
    with closing(Redis(database.url)) as store:
        for writer, number in (("one", 1), ("one", 1), ("other", 1), ("one", 2)):
            store.record(Batch([Tally(DAY, "exa", spend=1)], writer, number))
        assert store.usage() == [Tally(DAY, "exa", spend=3)]
