import pytest

from searchweave.testing import check_plugin
from searchweave_browser import executable
from tests.harness import serving

PROSE = "The range is greatest just after a new or full moon, and least at the quarters. " * 6
ARTICLE = f"<h1>Tides</h1><p>{PROSE}</p><h2 id=fees>Fees</h2><p>A berth costs 25 a night.</p>"
SHELL = f"<title>Tides</title><div id=root></div><script>root.innerHTML = '{ARTICLE}'</script>"


@pytest.fixture
def no_browser(installed, monkeypatch):
    monkeypatch.delenv("BROWSER_EXECUTABLE")
    monkeypatch.setattr(executable, "_usual_places", list)


def test_it_keeps_the_plugin_contract():
    assert check_plugin("searchweave_browser", {}) == []


async def test_a_shell_goes_on_to_the_browser(site, browser, installed):
    site.files["/"] = SHELL
    async with serving() as tools:
        text = (await tools.fetch(f"{site.url}/#fees")).text
    assert "via browser" in text
    assert "A berth costs 25 a night." in text


@pytest.mark.parametrize("path", ["/plain", "/missing"])
async def test_other_pages_start_no_browser(site, installed, monkeypatch, tmp_path, path):
    started = tmp_path / "started"
    (fake := tmp_path / "chrome").write_text(f"#!/bin/sh\ntouch '{started}'\n")
    fake.chmod(0o755)
    monkeypatch.setenv("BROWSER_EXECUTABLE", str(fake))
    site.files["/plain"] = f"{ARTICLE}<script>track()</script>"
    async with serving() as tools:
        assert (await tools.fetch(site.url + path)).is_error == (path == "/missing")
        assert not started.exists()
        await tools.fetch(site.url + path, provider="browser")
    assert started.exists()


async def test_without_a_browser_it_says_what_to_install_and_is_not_called_ready(site, no_browser):
    site.files["/"] = SHELL
    async with serving() as tools:
        replies = [*[await tools.fetch(site.url) for _ in range(4)], await tools.status()]
    assert all("install Chrome, Chromium or Edge" in reply.text for reply in replies)
    assert "browser: unconfigured" in replies[-1].text


async def test_a_wrong_setting_is_named(installed):
    async with serving(BROWSER_EXECUTABLE="~/nowhere/chrome") as tools:
        assert "BROWSER_EXECUTABLE is ~/nowhere/chrome, which is not a program" in (await tools.status()).text


@pytest.mark.parametrize(
    ("typed", "file"),
    [
        ("", "bin/microsoft-edge"),
        ("brave", "bin/brave"),
        ('"~/My Apps/chrome"', "My Apps/chrome"),
        ("$HOME/chrome", "chrome"),
        ("~/Google Chrome.app/", "Google Chrome.app/Contents/MacOS/Google Chrome"),
    ],
)
async def test_the_browser_is_found_however_it_is_named(installed, tmp_path, monkeypatch, typed, file):
    program = tmp_path / "home" / file
    program.parent.mkdir(parents=True, exist_ok=True)
    program.touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "home/bin"))
    async with serving(BROWSER_EXECUTABLE=typed) as tools:
        assert f"uses {program}" in (await tools.status()).text
