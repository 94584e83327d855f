"""Stores that earlier releases wrote."""

import shlex
import sqlite3
from contextlib import closing

import pytest

from searchweave.store.backend import Tally
from searchweave.store.redis import Redis
from searchweave.store.sqlite import Sqlite
from tests.harness import NOON, serving
from tests.store.samples import DAY, URL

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
