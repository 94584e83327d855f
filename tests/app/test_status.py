"""The `status` command's use of the store, and the proxies that `App` takes."""

import os
from pathlib import Path

from searchweave.app.application import App
from searchweave.app.installation import Installation
from standins.processes import free_port
from tests.harness import cli, serving


async def test_status_does_not_create_the_store(exa):
    assert "SEARCHWEAVE_DAILY_BUDGET_USD is $2, of which $2 is left" in cli("status", daily_budget_usd=2).stdout
    async with serving() as tools:
        await tools.status()
    assert not Path(os.environ["SEARCHWEAVE_STORE"]).exists()


def test_status_works_with_the_store_down_and_imports_no_mcp(exa):
    done = cli("status", store=f"redis://127.0.0.1:{free_port()}", daily_budget_usd=2, PYTHONPROFILEIMPORTTIME=1)
    assert (done.returncode, "exa: ready" in done.stdout, "cannot be used" in done.stdout) == (0, True, True)
    assert "is left" not in done.stdout
    assert " redis\n" in done.stderr and " mcp\n" not in done.stderr


def test_proxies_come_from_the_mapping_where_it_has_them(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://process.test:1")
    monkeypatch.setenv("HTTPS_PROXY", "http://process.test:1")
    given = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    proxies = App(Installation.load(given | {"HTTPS_PROXY": "http://given.test:2", "NO_PROXY": "b.test"})).proxies
    routes = [proxies.for_url(url) for url in ("http://a.test", "https://a.test", "https://b.test")]
    assert routes == ["http://process.test:1", "http://given.test:2", None]
