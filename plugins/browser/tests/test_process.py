import asyncio
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from searchweave import ProviderError
from searchweave_browser import launch, page
from standins import Reply
from tests.harness import PROGRAM, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="they use signals and shell scripts")

TEXT = "High water at Brest is at noon today, and low water follows at six."
ENDLESS = "<script>fetch('/started'); for (;;);</script>"


def has_started(site):
    return any(request.path == "/started" for request in site.requests)


def running_in(folder):
    """The browser's processes, each of which works in its folder or names it."""
    processes = psutil.process_iter(["cwd", "cmdline"])
    return [process for process in processes if str(folder) in str(process.info)]


def fake_browser(folder, script):
    path = folder / "fake browser"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


async def test_each_visit_starts_empty_downloads_nothing_and_leaves_nothing(read, site, temporary):
    site.files["/file"] = Reply("data", headers={"Content-Disposition": "attachment; filename=download.txt"})
    site.files["/"] = f"""<body>{TEXT}<script>
        document.write(`Kept: ${{document.cookie}}${{localStorage.length}}.`);
        document.cookie = localStorage.seen = "seen=1; max-age=999";
        location = "/file";
    </script>"""
    for _ in range(2):
        reading, files = asyncio.create_task(read()), set()
        while not (await asyncio.wait([reading], timeout=0.05))[0]:
            files |= {name for _, _, names in os.walk(temporary) for name in names}
        assert reading.result().content.endswith("Kept: 0.")
        assert "log" in files
        assert not [name for name in files if "download" in name]
        assert not running_in(temporary)
        assert not list(temporary.iterdir())
    assert not list(Path.home().iterdir())


async def test_cancelling_kills_a_busy_browser(read, site, temporary):
    site.files["/"] = ENDLESS
    reading = asyncio.create_task(read())
    await asyncio.to_thread(wait_until, lambda: has_started(site))
    processes = running_in(temporary)
    reading.cancel()
    await asyncio.wait([reading])
    assert len(processes) > 2
    assert not [process for process in processes if process.is_running()]
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL"])
def test_the_browser_goes_when_searchweave_is_killed(site, browser, installed, temporary, ending):
    site.files["/"] = ENDLESS
    command = [*PROGRAM, "fetch", site.url, "--provider", "browser"]
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            wait_until(lambda: has_started(site))
            assert running_in(temporary)
        finally:
            os.killpg(process.pid, getattr(signal, ending))
    wait_until(lambda: not running_in(temporary) and not list(temporary.iterdir()))


async def test_an_endless_script_costs_only_its_own_fetch(read, site, monkeypatch):
    site.files = {"/endless": ENDLESS, "/": TEXT}
    endless = asyncio.create_task(read("/endless"))
    assert (await read()).content == TEXT
    endless.cancel()
    await asyncio.wait([endless])
    monkeypatch.setattr(page, "UNRESPONSIVE_S", 0.5)
    with pytest.raises(ProviderError, match="did not respond"):
        await read("/endless")


async def test_a_memory_hog_is_killed(read, site, temporary, monkeypatch):
    monkeypatch.setattr(launch, "MAX_MEMORY_BYTES", 500 * 2**20)
    site.files["/"] = "<script>kept = []; while (kept.length < 60) kept.push(new Uint8Array(1e7).fill(1))</script>"
    with pytest.raises(ProviderError, match="more than 500 MiB of memory"):
        await read()
    assert not running_in(temporary)


def test_two_run_at_once_whatever_the_number_of_event_loops(read, tmp_path):
    log = tmp_path / "log"
    release = tmp_path / "release"
    fake = fake_browser(tmp_path, f"echo + >> {log}; until [ -e {release} ]; do sleep 0.05; done; echo - >> {log}")

    def visit():
        with suppress(ProviderError):
            asyncio.run(read(executable=fake))

    threads = [threading.Thread(target=visit) for _ in range(4)]
    for thread in threads:
        thread.start()
    wait_until(lambda: log.exists() and log.read_text().count("+") >= 2)
    threads[0].join(0.3)  # Time for a third to start, if it could.
    release.touch()
    for thread in threads:
        thread.join()
    marks = log.read_text().split()
    assert (marks[:3], marks.count("+")) == (["+", "+", "-"], 4)


@pytest.mark.parametrize("user", [0, 1000])
async def test_it_gets_no_keys_and_its_sandbox_is_off_only_for_root(read, tmp_path, monkeypatch, user):
    monkeypatch.setenv("EXA_API_KEY", "secret")
    monkeypatch.setattr(os, "geteuid", lambda: user)
    fake = fake_browser(tmp_path, f'{{ env; echo "$@"; }} > {tmp_path}/given; echo "No display"; exit 3')
    with pytest.raises(ProviderError, match=r"the browser ended with code 3 \(No display\)"):
        await read(executable=fake)
    given = (tmp_path / "given").read_text()
    assert "secret" not in given
    assert ("--no-sandbox" in given) == (user == 0)
