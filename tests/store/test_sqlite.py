"""The file, its faults and its writers."""

import asyncio
import resource
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pytest

from searchweave.store import sqlite
from searchweave.store.backend import Tally
from searchweave.store.budgets import Budget
from searchweave.store.ledger import Ledger
from searchweave.store.sqlite import Sqlite
from searchweave.store.store import Store
from tests.harness import NOON, cli, in_virtual_time, serving, wait_until
from tests.store.samples import DAY, HOUR, ROOMY, URL, text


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
    "newer": (overwritten(60, (99).to_bytes(4)), "newer version of searchweave"),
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


async def test_spend_that_could_not_be_written_is_written_with_the_next_charge(path):
    store = Store(str(path), lambda: NOON)
    ledger = Ledger(store, [Budget(1, "the budget")], lambda: NOON)
    charge = await ledger.charge("exa", 0.9, None)
    with locked(path):
        ledger.correct(charge, 0.25)
        await ledger.flush()
    assert store.trouble
    await ledger.charge("exa", 0.75, None)
    assert await store.run(lambda backend: backend.usage()) == [Tally(DAY, "exa", spend=1_000_000)]
    await ledger.close()
    await store.close()


async def test_a_charge_outwaits_a_lock_that_other_work_gives_up_on(exa, path, monkeypatch):
    monkeypatch.setattr(sqlite, "CHARGE_TIMEOUT_S", 60)
    async with serving(daily_budget_usd=1) as tools:
        await tools.search("first")
        with locked(path):
            searching = asyncio.create_task(tools.search("second"))
            await asyncio.to_thread(wait_until, lambda: tools.app.store.trouble)
        assert not (await searching).is_error
    assert len(exa.requests) == 2


async def test_setting_the_clock_back_does_not_prolong_the_rest_after_a_fault(exa, path):
    now = NOON
    async with serving(now=lambda: now) as tools:
        path.parent.mkdir(exist_ok=True)
        path.write_text("Dear diary," * 100)
        assert not (await tools.fetch(URL, max_chars=100)).cursors
        path.unlink()
        now -= HOUR
        assert (await tools.fetch(URL, max_chars=100)).cursors


@pytest.mark.parametrize("deleted", ["store.db", "store.db*"])
async def test_spend_after_the_file_is_deleted_goes_to_a_new_one(exa, path, deleted):
    async with serving(daily_budget_usd=1) as one, serving(daily_budget_usd=1) as other:
        await one.search("a"), await other.search("b")
        for file in path.parent.glob(deleted):
            file.unlink()
        await one.search("c"), await other.search("d"), await one.search("e")
    with closing(Sqlite(path)) as store:
        assert sum(tally.spend for tally in store.usage()) == 21_000


@pytest.mark.parametrize("fault", ["corrupt", "not a database"])
def test_on_a_damaged_store_clearing_the_cache_says_what_to_do(path, fault):
    with closing(Sqlite(path)) as store:
        store.save([text("a")], ROOMY, NOON)
    with FAULTS[fault][0](path):
        refused = cli("cache", "clear")
    assert refused.returncode == 1
    assert str(path) in refused.stderr and "delete or move that file" in refused.stderr


@in_virtual_time
async def test_a_running_server_sweeps_expired_text_that_nobody_asks_for(path):
    async with serving() as tools:
        await tools.app.store.run(lambda backend: backend.save([text("a", "secret")], ROOMY, NOON))
        await asyncio.sleep(HOUR - 1)
        assert b"secret" in files_of(path)
        await asyncio.sleep(32)
        assert b"secret" not in files_of(path)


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
