"""Both compatibility promises, held against what each release really wrote. A release's folder is never edited."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from searchweave.app.installation import Installation
from standins.processes import RedisServer
from tests.harness import NOON, cli, serving
from tests.releases.surface import surface

HERE = Path(__file__).parent
# Takes the write lock, does the work of a migration, and dies before it commits.
KILLED_MIDWAY = """
import os, pathlib, sqlite3, sys
from searchweave.store import sqlite_file

def connect(*arguments, real=sqlite3.connect, **keywords):
    database = real(*arguments, **keywords)
    database.set_trace_callback(lambda statement: statement == "COMMIT" and os._exit(9))
    return database

sqlite3.connect = connect
sqlite_file.connect(pathlib.Path(sys.argv[1]))
"""


@pytest.fixture(params=sorted(path.parent.name for path in HERE.glob("*/store.sql")))
def release(request):
    return HERE / request.param


def load(path):
    return json.loads(path.read_text("utf-8"))


def sqlite_store(release):
    path = os.environ["SEARCHWEAVE_STORE"]
    with closing(sqlite3.connect(path)) as database:
        database.executescript((release / "store.sql").read_text("utf-8"))
    return path


@pytest.fixture(params=["sqlite", "redis"])
def store(request, release):
    if request.param == "sqlite":
        yield sqlite_store(release)
        return
    import redis

    with RedisServer() as server, redis.Redis.from_url(server.url) as client:
        for key, (kind, fields) in load(release / "redis.json").items():
            if kind == "hash":
                client.hset(key, mapping=fields)
            else:
                (client.zadd if kind == "zset" else client.set)(key, fields)
        yield server.url


def test_no_name_that_the_last_releases_manual_shows_is_lost(exa, deepseek):
    assert set((HERE / "surface.txt").read_text("utf-8").splitlines()) - surface() == set()


async def test_its_store_keeps_every_cursor_and_cent(exa, release, store):
    saved = load(release / "contents.json")
    usage = json.loads(cli("usage", "--json", store=store).stdout)
    assert usage["spend_usd"] == saved["usage"]["spend_usd"]
    for now, then in zip(usage["providers"], saved["usage"]["providers"], strict=True):
        assert then.items() - now.items() <= {("mean_ms", then["mean_ms"])}
    async with serving(
        now=lambda: NOON, store=store, daily_budget_usd=usage["spend_usd"] + 0.01, output="json"
    ) as tools:
        for cursor, text in saved["cursors"].items():
            assert await tools.read_on(cursor, max_chars=500) == text
        assert (await tools.search("within the budget")).urls
        assert "daily budget" in (await tools.search("one too many")).text


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
async def test_its_store_keeps_a_pages_links_and_a_pause(release, store):
    saved = load(release / "contents.json")
    async with serving(now=lambda: NOON, store=store, **saved["paused"]) as tools:
        links = await tools.fetch(cursor=saved["page"], view="links")
        assert all(url in links.text for url in saved["links"])
        assert "Reading 29" in (await tools.fetch(cursor=saved["page"], view="full")).text
        assert "deepseek: paused" in (await tools.status()).text


def test_processes_that_start_at_once_or_die_midway_migrate_it_once_and_keep_its_permissions(release):
    path, spent = Path(sqlite_store(release)), load(release / "contents.json")["usage"]["spend_usd"]
    path.chmod(0o660)
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, path]).returncode == 9
    with closing(sqlite3.connect(path)) as database:
        assert database.execute(
            "SELECT *, (SELECT count(*) FROM reservations) FROM pragma_user_version"
        ).fetchone() == (1, 0)
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda _: json.loads(cli("usage", "--json").stdout), range(4)))
    assert [report["spend_usd"] for report in reports] == [spent] * 4
    assert path.stat().st_mode & 0o777 == 0o660


def test_its_config_file_opens_whole(release):
    shutil.copy(release / "config.toml", os.environ["SEARCHWEAVE_CONFIG"])
    installation = Installation.load(os.environ)
    exa = installation.registry.installed[0].provider.settings
    assert installation.warnings() == []
    assert (exa.api_key.get_secret_value(), exa.weight) == ("a-made-up-key", 2)
    assert installation.settings.daily_budget_usd == 2
    assert installation.settings.private_hosts == ["wiki.corp.example"]
    assert installation.settings.fetch_provider_order == ["deepseek", "exa"]
