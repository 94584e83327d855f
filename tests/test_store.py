"""One suite for both stores, then what is particular to each."""

import asyncio
import os
import resource
import shlex
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest
import redis
from hypothesis import given
from hypothesis import strategies as st

from searchweave.store.backend import CHUNK_CHARS, MAX_ANSWER_BYTES, Limits, Reservation, StoreError, Tally, Text
from searchweave.store.ledger import Ledger
from searchweave.store.redis import Redis
from searchweave.store.sqlite import Sqlite
from searchweave.store.store import Store
from standins.processes import RedisServer
from tests.harness import NOON, serving, wait_until

URL = "https://example.org/tides"
DAY, HOUR = "2026-12-25", 3600
ROOMY = Limits(10_000, 2**30)


def text(name, body="tides", expires_at=NOON + HOUR, leftover=False):
    return Text(name.encode(), "", "", "exa", body, len(body), expires_at, leftover)


def held(store, names, now=NOON):
    return "".join(name for name in names if store.read(name.encode(), 0, 1, now))


def reserve(store, name, amount, now=NOON, day=DAY):
    reservation = Reservation(name, day, amount, now + 60)
    return reservation if store.reserve(reservation, 100, now) else None


@pytest.fixture(scope="module")
def redis_server():
    with RedisServer() as server:
        yield server


@pytest.fixture
def database(redis_server):
    """A plain client of an empty Redis."""
    with redis.Redis.from_url(redis_server.url) as client:
        client.flushall()
        client.url = redis_server.url
        yield client


@pytest.fixture
def path():
    return Path(os.environ["SEARCHWEAVE_STORE"])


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
    store.remember("key", b"old", NOON, NOON + HOUR)
    store.remember("key", b"\0\xffnew", NOON + 0.5, NOON + 600)
    assert store.recall("key", NOON + 599) == (b"\0\xffnew", NOON + 0.5)
    assert store.recall("key", NOON + 600) is None
    store.sweep(NOON + 600)
    assert store.recall("key", NOON) is None


def test_answers_have_their_own_cap_and_neither_kind_evicts_the_other(store, monkeypatch):
    monkeypatch.setattr(sys.modules[type(store).__module__], "MAX_ANSWER_BYTES", MAX_ANSWER_BYTES // 2**16)
    store.save([text("t")], Limits(1, 5), NOON)
    for key in "abcbbd":
        store.remember(key, bytes(300 if key == "d" else 341), NOON, NOON + HOUR)
    assert held(store, "t") == "t"
    store.save([text("u")], Limits(1, 5), NOON)
    assert [key for key in "abcd" if store.recall(key, NOON)] == ["b", "c", "d"]


def test_parallel_reservations_never_overrun_the_budget(connect):
    def reserve_many(worker):
        with connect() as store:
            return sum(bool(reserve(store, f"{worker}-{number}", 3)) for number in range(20))

    with ThreadPoolExecutor(4) as workers:
        assert sum(workers.map(reserve_many, range(4))) == 33


def test_a_reservation_counts_until_it_is_settled_or_expires_and_only_on_its_day(store):
    first = reserve(store, "first", 60)
    assert not reserve(store, "second", 41)
    store.record([Tally(DAY, "exa", spend=20), Tally(DAY, "brave", spend=10)], [first])
    assert not reserve(store, "third", 71)
    assert reserve(store, "abandoned", 70)
    assert reserve(store, "tomorrow", 100, day="2026-12-26")
    assert not reserve(store, "early", 1, NOON + 59)
    assert reserve(store, "late", 70, NOON + 60)


def test_tallies_add_up_and_survive_a_clear(store):
    assert store.usage() == []
    store.save([text("a")], ROOMY, NOON)
    store.remember("key", b"answer", NOON, NOON + HOUR)
    store.record([Tally(DAY, "exa", 1, 0, 300, 10**12, 4), Tally("2026-12-24", "exa", 1)], [])
    store.record([Tally(DAY, "exa", 2, 1, 50, 1, 0), Tally(DAY, "brave", 1)], [])
    store.clear()
    assert (held(store, "a"), store.recall("key", NOON), reserve(store, "spent", 1)) == ("", None, None)
    expected = [Tally("2026-12-24", "exa", 1), Tally(DAY, "brave", 1), Tally(DAY, "exa", 3, 1, 350, 10**12 + 1, 4)]
    assert store.usage() == expected
    store.save([text("b")], Limits(2, 10), NOON)
    store.save([text("c")], Limits(2, 10), NOON)
    assert held(store, "bc") == "bc"


# Redis


def test_redis_deletes_expired_text_with_nobody_to_sweep(database):
    with closing(Redis(database.url)) as store:
        store.save([Text(b"a", URL, "Tides", "exa", "tides", 5, NOON + 0.05)], ROOMY, NOON)
        store.remember("key", b"tides", NOON, NOON + 0.05)
    wait_until(lambda: database.dbsize() == 6)  # Counting keys does not make Redis look at their expiry.
    assert {key.rpartition(b"-")[2] for key in database.scan_iter()} == {b"expiry", b"order", b"sizes"}


def test_redis_keys_carry_a_version_and_other_keys_are_left_alone(database):
    database.set("searchweave:2:text:61", "newer")
    with closing(Redis(database.url)) as store:
        store.save([text("a")], ROOMY, NOON)
        store.remember("key", b"answer", NOON, NOON + HOUR)
        store.record([Tally(DAY, "exa", spend=1)], [])
        assert reserve(store, "held", 1)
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


# SQLite


def files_of(path):
    return b"".join(file.read_bytes() for file in sorted(path.parent.glob("store.db*")) if "shm" not in file.name)


async def test_the_file_is_private_and_in_wal_mode(exa, tmp_path):
    path = tmp_path / "new" / "store.db"
    async with serving(store=path) as tools:
        assert (await tools.fetch(URL, max_chars=100)).cursors
        modes = {file.name: file.stat().st_mode & 0o777 for file in path.parent.iterdir()}
    assert modes == {"store.db": 0o600, "store.db-wal": 0o600, "store.db-shm": 0o600}


async def test_expired_text_is_gone_from_the_bytes_of_the_files(exa, path):
    exa.pages[URL], now = "The harbour master's secret. " * 5000, NOON
    async with serving(now=lambda: now) as tools:
        (cursor,) = (await tools.fetch(URL, max_chars=100)).cursors
        assert b"secret" in files_of(path)
        now += 12 * HOUR
        assert "expired" in (await tools.fetch(cursor=cursor)).text
        assert b"secret" not in files_of(path)
        assert URL.encode() not in files_of(path)


def test_text_that_a_reader_kept_in_the_log_goes_at_the_next_sweep(path):
    with closing(Sqlite(path)) as store, closing(sqlite3.connect(path)) as reader:
        store.save([text("a", "secret")], ROOMY, NOON)
        reader.executescript("BEGIN; SELECT * FROM texts")
        store.sweep(NOON + HOUR)
        reader.rollback()
        store.sweep(NOON + HOUR)
        assert b"secret" not in files_of(path)


@contextmanager
def locked(path):
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def full(path):
    """No file of this process can grow."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def overwritten(offset, data):
    @contextmanager
    def fault(path):
        sound = path.read_bytes()
        path.write_bytes(sound[:offset] + data + sound[offset + len(data) :])
        yield
        path.write_bytes(sound)

    return fault


FAULTS = {
    "locked": (locked, "database is locked"),
    "full": (full, "disk"),
    # Permissions do not bind root, but SQLite never writes a file whose header names a later write format.
    "read-only": (overwritten(18, b"\3"), "readonly"),
    "not a database": (overwritten(0, b"Dear diary," * 10), "not a database"),
    "corrupt": (overwritten(4096, b"\xff" * 40_000), "malformed"),
    "newer": (overwritten(60, (2).to_bytes(4)), "newer version of searchweave"),
    "foreign": (overwritten(68, b"else"), "other program's database"),
}


@pytest.mark.parametrize(("fault", "reason"), FAULTS.values(), ids=FAULTS)
async def test_a_failing_store_costs_only_the_cursors_and_is_left_as_it_was(exa, path, fault, reason):
    with closing(Sqlite(path)) as store:
        store.save([text("a")], ROOMY, NOON)
    now = NOON
    async with serving(now=lambda: now, EXA_RATE_LIMIT=0) as tools:
        with fault(path):
            before = subprocess.check_output(["cat", path])  # To open it here would drop this process's lock.
            for reply in (await tools.search(need_content=True, max_chars=100), await tools.fetch(URL, max_chars=100)):
                assert (reply.is_error, reply.cursors, "Tide notes" in reply.text) == (False, [], True)
                assert f"no cursors could be issued: the store at {path} cannot be used" in reply.text
                assert reason in reply.text
            assert subprocess.check_output(["cat", path]) == before
        now += 1
        assert not (await tools.fetch(URL, max_chars=100)).cursors
        now += 5
        (cursor,) = (await tools.fetch(URL, max_chars=100)).cursors
        assert "Springs and neaps" in (await tools.fetch(cursor=cursor)).text


async def test_with_a_budget_and_no_store_nothing_is_paid_for(exa, path):
    path.write_text("Dear diary," * 100)
    async with serving(daily_budget_usd=5) as tools:
        reply = await tools.search()
    assert reply.is_error
    assert "paid calls are refused while SEARCHWEAVE_DAILY_BUDGET_USD is set and the store at" in reply.text
    assert exa.requests == []


async def test_spend_that_could_not_be_written_is_written_later_even_if_its_caller_has_gone(path):
    now = NOON
    store = Store(str(path), lambda: now)
    ledger = Ledger(store, 1, lambda: now)
    reservation = await ledger.reserve(0.9, 10)
    with locked(path):
        settling = asyncio.create_task(ledger.settle("exa", reservation, 0.25))
        await asyncio.sleep(0)
        settling.cancel()
        await asyncio.to_thread(wait_until, lambda: store.trouble)
        await asyncio.sleep(0.05)
    now += 6
    assert await ledger.reserve(0.75, 10)
    assert await store.run(lambda backend: backend.usage()) == [Tally(DAY, "exa", spend=250_000)]
    await ledger.close()
    await store.close()


async def test_cursors_are_read_from_a_locked_store_however_many_are_waiting(exa, path):
    async with serving() as tools:
        (cursor,) = (await tools.fetch(URL, max_chars=100)).cursors
        with locked(path):
            replies = await asyncio.gather(*(tools.fetch(cursor=cursor) for _ in range(20)))
    assert ["Springs and neaps" in reply.text for reply in replies] == [True] * 20


WRITER = """
import os, sys
from pathlib import Path
from searchweave.store.backend import Limits, StoreError, Text
from searchweave.store.sqlite import Sqlite

class Fatal(Text):
    def chunks(self):
        yield from super().chunks()
        os.kill(os.getpid(), 9)

store, name, number = Sqlite(Path(sys.argv[1])), sys.argv[2], 0
print(flush=True)
sys.stdin.read()
while number < 40:
    text_id = f"{name}-{number}"
    kind, times = (Fatal, 400_000) if text_id == "victim-10" else (Text, 5000)
    text = kind(text_id.encode(), "", "", "", text_id * times, len(text_id) * times, 1)
    try:
        store.save([text], Limits(999, 2**30), 0)
    except StoreError as error:  # No cursor is issued then.
        assert "locked" in str(error), error
        continue
    print(text_id, flush=True)
    number += 1
"""


def test_four_writers_lose_no_issued_cursor_when_one_is_killed_in_mid_write(path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        writers = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", WRITER, path, name], **pipes))
            for name in ("victim", "a", "b", "c")
        ]
        for writer in writers:
            writer.stdout.readline()
        for writer in writers:
            writer.stdin.close()
        issued = [name for writer in writers for name in writer.stdout.read().split()]
    assert ([writer.returncode for writer in writers], len(issued)) == ([-9, 0, 0, 0], 130)
    with closing(Sqlite(path)) as store:
        assert [name for name in issued if store.read(name.encode(), 0, 10**6, 0).body != name * 5000] == []
        assert store.read(b"victim-10", 0, 1, 0) is None


# What the first release wrote. Every later one must open it, so these are never edited.

CURSOR_1 = "cAQIDBAUGBwgJCgsAAH_-Ngzs"
SQLITE_1 = """
PRAGMA application_id = 1937208933; PRAGMA user_version = 1;
PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
CREATE TABLE texts (number INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, url TEXT NOT NULL, title TEXT NOT NULL,
    provider TEXT NOT NULL, total_length INTEGER NOT NULL, expires_at REAL NOT NULL, leftover INTEGER NOT NULL,
    size INTEGER NOT NULL, read_at REAL NOT NULL);
CREATE INDEX texts_by_expiry ON texts (expires_at);
CREATE INDEX texts_by_eviction ON texts (leftover DESC, read_at);
CREATE TABLE chunks (text INTEGER NOT NULL, number INTEGER NOT NULL, body BLOB NOT NULL, PRIMARY KEY (text, number));
CREATE TABLE answers (number INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, stored_at REAL NOT NULL,
    expires_at REAL NOT NULL, body BLOB NOT NULL);
CREATE TABLE totals (texts INTEGER NOT NULL, text_bytes INTEGER NOT NULL, answer_bytes INTEGER NOT NULL);
INSERT INTO totals VALUES (0, 0, 0);
CREATE TRIGGER text_added AFTER INSERT ON texts BEGIN
    UPDATE totals SET texts = texts + 1, text_bytes = text_bytes + new.size; END;
CREATE TRIGGER text_removed AFTER DELETE ON texts BEGIN DELETE FROM chunks WHERE text = old.number;
    UPDATE totals SET texts = texts - 1, text_bytes = text_bytes - old.size; END;
CREATE TRIGGER answer_added AFTER INSERT ON answers BEGIN
    UPDATE totals SET answer_bytes = answer_bytes + length(new.body); END;
CREATE TRIGGER answer_removed AFTER DELETE ON answers BEGIN
    UPDATE totals SET answer_bytes = answer_bytes - length(old.body); END;
CREATE TABLE tallies (day TEXT NOT NULL, provider TEXT NOT NULL, calls INTEGER NOT NULL, failures INTEGER NOT NULL,
    milliseconds INTEGER NOT NULL, spend INTEGER NOT NULL, only_found INTEGER NOT NULL, PRIMARY KEY (day, provider));
CREATE TABLE reservations (id TEXT PRIMARY KEY, day TEXT NOT NULL, amount INTEGER NOT NULL, expires_at REAL NOT NULL);
INSERT INTO texts VALUES (1, X'0102030405060708090a0b', 'https://example.org/old', 'Old', 'exa', 32772, 1798203600, 0,
    32798, 1798200000);
INSERT INTO chunks VALUES (1, 0, CAST(hex(zeroblob(16384)) AS BLOB)), (1, 1, CAST('neap' AS BLOB));
INSERT INTO tallies VALUES ('2026-12-25', 'exa', 3, 1, 900, 990000, 5);
"""
REDIS_1 = f"""
HSET searchweave:1:text:0102030405060708090a0b url https://example.org/old title Old provider exa total_length 32772
HSET searchweave:1:text:0102030405060708090a0b expires_at 1798203600 leftover 0 0 {"0" * 32768} 1 neap
ZADD searchweave:1:text-expiry 1798203600 0102030405060708090a0b
ZADD searchweave:1:text-order 1 0102030405060708090a0b
HSET searchweave:1:text-sizes 0102030405060708090a0b 32798 #bytes 32798 #uses 1
HSET searchweave:1:tallies "2026-12-25 calls exa" 3 "2026-12-25 failures exa" 1 "2026-12-25 milliseconds exa" 900
HSET searchweave:1:tallies "2026-12-25 spend exa" 990000 "2026-12-25 only_found exa" 5
HSET searchweave:1:spend 2026-12-25 990000
"""


@pytest.mark.parametrize("kind", ["sqlite", "redis"])
async def test_a_store_of_version_1_keeps_its_cursors_and_its_spend(exa, path, request, kind):
    if kind == "redis":
        database = request.getfixturevalue("database")
        for command in REDIS_1.strip().splitlines():
            database.execute_command(*shlex.split(command))
    else:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(SQLITE_1)
    location = database.url if kind == "redis" else path
    with closing(Redis(location) if kind == "redis" else Sqlite(location)) as store:
        assert store.usage() == [Tally(DAY, "exa", 3, 1, 900, 990_000, 5)]
    async with serving(now=lambda: NOON, store=location, daily_budget_usd=1, output="json") as tools:
        assert await tools.read_on(CURSOR_1) == "00neap"
        assert (await tools.search()).urls
        assert "daily budget" in (await tools.search("one too many")).text
        assert (await tools.fetch(URL, max_chars=100)).data["pages"][0]["pagination"]["next_cursor"]
