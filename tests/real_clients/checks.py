"""`install`, a turn of a stub model, and `uninstall`, in each real client. `nox -s clients` runs these."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from standins import Reply, StandIn
from standins.exa import KEY
from standins.pdf import pdf, text
from tests.harness import cli
from tests.real_clients.clients import CLIENTS, OWN_FILES
from tests.real_clients.model import Model

URL = "https://example.org/tides"
CALLS = [("search", {"query": "tides"}), ("fetch", {"url": URL, "max_chars": 30_000})]
# Clients count bytes, characters, lines or tokens, so one page is dense in bytes and the other in lines.
PAGES = {
    "chinese": [f"第{number}段。" + "潮汐表列出每天高潮和低潮的时间与高度。" * 17 for number in range(60)],
    "english": [f"Paragraph {number} gives the height of the tide above chart datum." for number in range(900)],
}
SCRIPT = Path(sys.executable).with_name("searchweave")


@pytest.fixture(autouse=True)
def home(isolated, exa, tmp_path, monkeypatch):
    """Only the config file leads to the stand-in, as some clients pass no variables on."""
    assert [name for name, link in psutil.net_if_stats().items() if "up" in link.flags] == ["lo"], "use nox -s clients"
    home = Path(os.environ["HOME"])
    for name in exa.environment:
        monkeypatch.delenv(name)
    core = 'store = "store.db"\ndisable = "direct,wayback,browser"\n'
    (home / "config.toml").write_text(f'{core}[exa]\napi_key = "{KEY}"\nbase_url = "{exa.url}"\n')
    for name, content in OWN_FILES.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content.replace("PROJECT", str(tmp_path / "project")))
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return home


def run(*arguments):
    done = cli(*arguments)
    assert done.returncode == 0, done.stderr


def turn(client, calls=CALLS):
    """The model, once the client has run one prompt to its end."""
    with Model(calls) as model:
        command, environment = CLIENTS[client](model.url)
        done = subprocess.run(command, env=os.environ | environment, input=b"", capture_output=True, timeout=180)
    assert (done.returncode, b"Done." in done.stdout) == (0, True), done.stderr.decode()
    return model


def has_our_tools(model):
    return any("searchweave" in name for name in model.first_tools)


@pytest.mark.parametrize(("flags", "page"), [([], "chinese"), (["--project"], "english")], ids=["user", "project"])
@pytest.mark.parametrize("client", CLIENTS)
def test_a_whole_reply_reaches_the_model_until_uninstall(exa, client, flags, page):
    exa.pages[URL] = "\n\n".join(PAGES[page])
    run("install", client, *flags)
    search, fetch = turn(client).results
    assert '8 results for "tides"' in search
    # The model has all of the page up to where the cursor goes on.
    cursor = re.search(r'cursor="([\w-]+)"', fetch)[1]
    (rest,) = json.loads(cli("fetch", "--cursor", cursor, "--max-chars", "100000", "--json").stdout)["pages"]
    sent = exa.pages[URL].removesuffix(rest["content"]).strip()
    assert (len(sent.encode()) > 29_000, sent in fetch) == (True, True)
    run("uninstall", client, *flags)
    assert not has_our_tools(turn(client))


@pytest.mark.parametrize("output", ["text", "json"])
@pytest.mark.parametrize("client", CLIENTS)
def test_a_picture_reaches_the_model(home, client, output, monkeypatch):
    monkeypatch.delenv("SEARCHWEAVE_DISABLE")
    with StandIn(lambda request: Reply(pdf(text("High water"), text("Low water")))) as site:
        config = home / "config.toml"
        readers = f'private_hosts = "127.0.0.1:{site.port}"\noutput = "{output}"\ndisable = "'
        config.write_text(config.read_text().replace('disable = "direct,', readers))
        run("install", client)
        url = f"{site.url}/tides.pdf#page=2"
        model = turn(client, [("fetch", {"url": url, "view": "image"})])
        (page,) = json.loads(cli("fetch", url, "--view", "image", "--json").stdout)["pages"]
    assert "Low water" in model.results[0]
    assert model.pictures == [page["image"]["data"]]


def launch_with(path, command):
    path.write_text(path.read_text().replace(str(SCRIPT), str(command)))


@pytest.fixture
def slow_program(tmp_path):
    (program := tmp_path / "slow").write_text(f"#!/bin/sh\nsleep 5\nexec '{SCRIPT}'\n")
    program.chmod(0o755)
    return program


@pytest.mark.parametrize("flags", [[], ["--project"]], ids=["user", "project"])
def test_codex_waits_for_a_slow_launch(home, slow_program, flags):
    run("install", "codex", *flags)
    launch_with((Path.cwd() if flags else home) / ".codex/config.toml", slow_program)
    assert has_our_tools(turn("codex"))


def test_codex_still_starts_when_the_entry_is_broken(home):
    run("install", "codex")
    launch_with(home / ".codex/config.toml", home / "gone")
    assert not has_our_tools(turn("codex"))


def test_geminis_list_waits_for_a_slow_launch(home, slow_program, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    run("install", "gemini")
    launch_with(home / ".gemini/settings.json", slow_program)
    listed = subprocess.run(["gemini", "mcp", "list"], capture_output=True, text=True, timeout=180)
    assert "- Connected" in listed.stdout + listed.stderr
