"""The PDF library is replaced, for the workers only, by one that does what each "PDF" tells it to."""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from searchweave import ProviderError
from standins import Reply

OBEDIENT_LIBRARY = """
import os, re, sys, time
class PdfiumError(Exception): pass
class PdfPage: pass
def PdfDocument(body): exec(body.removeprefix(b"%PDF-"))
"""
# A regular expression that backtracks holds the interpreter's lock, as native code may.
HANG = "open({marker!r}, 'a').write(f'{{os.getpid()}} '); re.match('(a*)*b', 'a' * 99)"
PARENT = """
import asyncio, sys, httpx
from searchweave import FetchRequest
from searchweave_direct.hooks import fetch
asyncio.run(fetch(FetchRequest(url=sys.argv[1], private_hosts=["127.0.0.1"]), httpx.AsyncClient()))
print("read", flush=True)
input()
"""
FORKING_PARENT = """
import asyncio, os, signal, sys, httpx
from searchweave import FetchRequest
from searchweave_direct.hooks import fetch
def read(path):
    request = FetchRequest(url=sys.argv[1] + path, private_hosts=["localhost"])
    print(asyncio.run(fetch(request, httpx.AsyncClient())).content, flush=True)
read("/before")
if not os.fork():
    signal.alarm(30)
    read("/child")
    os._exit(0)
os.wait()
read("/after")
"""


def workers():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            found += [child] if "searchweave_direct.parsers" in child.cmdline() else []
    return found


def end_workers():
    for worker in workers():
        with suppress(psutil.NoSuchProcess):
            worker.kill()
            worker.wait()


@pytest.fixture(autouse=True)
def obedient_library(tmp_path, monkeypatch):
    (tmp_path / "pypdfium2.py").write_text(OBEDIENT_LIBRARY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    end_workers()
    yield
    end_workers()


@pytest.fixture
def hanging(tmp_path, site):
    """Makes `/hang` hang its parser, and gives the ids of the processes that hang."""
    marker = tmp_path / "hanging"
    marker.touch()
    site.respond = lambda request: Reply(
        "%PDF-" + HANG.format(marker=str(marker)) if request.path == "/hang" else "fine"
    )
    return lambda: [int(pid) for pid in marker.read_text().split()]


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("misdeed", "message"),
    [
        ("os._exit(139)", "it crashed the parser"),
        ("1 / 0", "the parser failed"),
        ("hoard = b'x' * 600 * 2**20; time.sleep(30)", "more than 512 MiB of memory"),
    ],
)
async def test_a_failing_parser_costs_only_its_own_fetch(read, misdeed, message):
    with pytest.raises(ProviderError, match=message) as caught:
        await read(f"%PDF-{misdeed}")
    assert caught.value.kind == "unreadable"
    assert (await read("<p>fine</p>")).content == "fine"


async def test_hung_parsers_hold_up_no_other_fetch_and_end_when_cancelled(visit, hanging):
    stuck = [asyncio.create_task(visit("/hang")) for _ in range(2)]
    await until(lambda: len(hanging()) == 2)
    assert (await visit("/fine")).content == "fine"
    for fetching in stuck:
        fetching.cancel()
    await until(lambda: all(map(has_ended, hanging())))


async def test_fetches_at_the_same_time_each_get_their_own_page(site, visit):
    site.respond = lambda request: Reply(request.path)
    paths = [f"/{number}" for number in range(50)]
    assert [page.content for page in await asyncio.gather(*map(visit, paths))] == paths


async def test_one_worker_starts_while_the_first_pages_download_and_then_parses_them(site, visit):
    async def held_body():
        await until(workers)
        yield b"fine"

    site.respond = lambda request: Reply(held_body())
    assert [(await visit()).content for _ in range(2)] == ["fine"] * 2
    assert len(workers()) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_forked_child_and_its_parent_both_go_on_reading(site):
    site.respond = lambda request: Reply(request.path)
    command = [sys.executable, "-c", FORKING_PARENT, f"http://localhost:{site.port}"]
    assert subprocess.check_output(command, text=True).split() == ["/before", "/child", "/after"]


async def test_a_parser_sees_no_key_and_cannot_print(read, monkeypatch, capfd):
    monkeypatch.setenv("ACME_API_KEY", "secret")
    with pytest.raises(ProviderError, match="KeyError: 'ACME_API_KEY'"):
        await read("%PDF-os.write(1, b'noise\\n'); os.write(2, b'noise'); os.environ['ACME_API_KEY']")
    assert capfd.readouterr() == ("", "")


async def test_a_parser_imports_nothing_from_the_working_directory(read, tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "w3lib.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path / "project")
    assert (await read("<p>fine</p>")).content == "fine"


@pytest.mark.parametrize(
    "path", ["/fine", pytest.param("/hang", marks=pytest.mark.skipif(sys.platform != "linux", reason="takes a minute"))]
)
async def test_a_worker_does_not_outlive_a_killed_parent(site, hanging, path):
    command = [sys.executable, "-c", PARENT, site.url + path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        try:
            await until(hanging if path == "/hang" else parent.stdout.readline)
            [worker] = psutil.Process(parent.pid).children()
        finally:
            parent.kill()
    await until(lambda: has_ended(worker.pid))


def test_importing_the_plugin_loads_nothing_heavy():
    code = (
        "import sys, searchweave; a = set(sys.modules); import searchweave_direct.hooks; print(*set(sys.modules) - a)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert set(loaded.split()) == {"searchweave_direct", "searchweave_direct.hooks"}
