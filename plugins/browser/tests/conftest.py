import os
import tempfile
from importlib.metadata import entry_points
from pathlib import Path

import pytest

import searchweave_browser
from searchweave import FetchRequest, ProviderError
from searchweave_browser.executable import find_browser
from standins import Reply, StandIn

TYPES = {".js": "text/javascript", ".json": "application/json"}
CHOSEN = os.environ.get("BROWSER_EXECUTABLE", "")  # Read before a test's environment replaces the user's.


class Site(StandIn):
    """Serves `files`, each a reply or the text of one."""

    def __init__(self, tls=None):
        super().__init__(tls=tls)
        self.files = {}

    def respond(self, request):
        file = self.files.get(request.path, Reply("Not here", 404))
        kind = TYPES.get(Path(request.path).suffix, "text/html; charset=utf-8")
        return file if isinstance(file, Reply) else Reply(file, headers={"Content-Type": kind})


@pytest.fixture
def make_site():
    return Site


@pytest.fixture
def site():
    with Site() as served:
        yield served


@pytest.fixture
def browser():
    try:
        return find_browser(CHOSEN)
    except ProviderError as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing.message)


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """An empty folder that stands for the system's temporary one, in this process and its children."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def read(site, browser):
    """Read a path of the site, which is admitted as an intranet host, or a whole URL."""

    def fetch(target="/", admitted=(), proxy_for=lambda url: None, ca_bundle=None, executable=browser):
        url = site.url + target if target.startswith("/") else target
        request = FetchRequest(url=url, private_hosts=[f"127.0.0.1:{site.port}", *admitted])
        settings = searchweave_browser.BrowserSettings(executable=str(executable))
        return searchweave_browser.fetch(request, settings, proxy_for, ca_bundle)

    return fetch


@pytest.fixture
def installed(site, tmp_path, monkeypatch):
    """Makes the plugin a provider beside direct, since the development environment does not install it."""
    monkeypatch.setenv("SEARCHWEAVE_DISABLE", "")
    monkeypatch.setenv("SEARCHWEAVE_PRIVATE_HOSTS", f"127.0.0.1:{site.port}")
    monkeypatch.setenv("BROWSER_EXECUTABLE", CHOSEN)
    if not entry_points(group="searchweave.providers", name="browser"):
        info = tmp_path / "packages/searchweave_browser-0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: searchweave-browser\nVersion: 0\n")
        (info / "entry_points.txt").write_text("[searchweave.providers]\nbrowser = searchweave_browser\n")
        monkeypatch.syspath_prepend(info.parent)
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(info.parent), str(Path(__file__).parents[1])]))
