"""Both compatibility promises, held against what each release really wrote. A release's folder is never edited."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from searchweave.app.installation import Installation
from searchweave.config.settings import UNPREFIXED, Settings
from standins.processes import RedisServer
from tests.harness import NOON, cli, serving
from tests.releases.surface import surface

RELEASES = sorted(folder for folder in Path(__file__).parent.iterdir() if (folder / "surface.txt").exists())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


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
            client.hset(key, mapping=fields) if kind == "hash" else client.zadd(key, fields)
        yield server.url


def test_no_argument_key_flag_or_export_is_lost(exa, deepseek, release):
    assert set((release / "surface.txt").read_text("utf-8").splitlines()) - surface() == set()


def test_no_setting_is_lost(release):
    installed = Installation.load({**os.environ, "SEARCHWEAVE_DISABLE": ""}).registry.installed
    models = {each.name: each.plugin.declaration.settings for each in installed}
    names = {f"SEARCHWEAVE_{field}" for field in Settings.model_fields} | set(UNPREFIXED)
    names |= {f"{name}_{field}" for name, model in models.items() for field in model.model_fields}
    assert set((release / "settings.txt").read_text("utf-8").split()) <= {name.upper() for name in names}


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


def test_its_config_file_opens_whole(release):
    shutil.copy(release / "config.toml", os.environ["SEARCHWEAVE_CONFIG"])
    installation = Installation.load(os.environ)
    exa = installation.registry.installed[0].provider.settings
    assert installation.warnings() == []
    assert (exa.api_key.get_secret_value(), exa.weight) == ("a-made-up-key", 2)
    assert installation.settings.daily_budget_usd == 2
    assert installation.settings.private_hosts == ["wiki.corp.example"]
    assert installation.settings.fetch_provider_order == ["deepseek", "exa"]
