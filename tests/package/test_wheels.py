"""The built wheels, installed as a user would: with no lock file, and far from the checkout."""

import json
import shutil
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from standins import Reply, StandIn
from standins.corpus import page_text, pages_about
from tests.harness import piped

pytestmark = pytest.mark.package

ROOT = Path(__file__).parents[2]
PROVIDERS = sorted(project.parent.name for project in ROOT.glob("plugins/*/pyproject.toml"))
IN_ALL = [name for name in PROVIDERS if name != "browser"]
TEST_TOOLS = ["pytest>=9,<10", "pytest-asyncio>=1.2,<2", "hypothesis>=6.140,<7"]
IMPORT_EVERY_MODULE = """
import importlib, pkgutil, sys
for package in map(importlib.import_module, sys.argv[1:]):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        try:
            module.name.endswith("__main__") or importlib.import_module(module.name)
        except ModuleNotFoundError as error:
            print(error.name)
"""


def run(*command, environment=None):
    return subprocess.run(command, input="", env=environment, capture_output=True, encoding="utf-8", timeout=120)


def output(*command, environment=None):
    done = run(*command, environment=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def states(status):
    return {provider["name"]: provider["state"] for provider in status["providers"]}


def test_each_wheel_holds_every_file_of_its_package_and_no_other(wheels):
    sources = {"searchweave": ROOT / "core/searchweave"}
    sources |= {f"searchweave-{name}": ROOT / f"plugins/{name}/searchweave_{name}" for name in PROVIDERS}
    for name, package in sources.items():
        files = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        with zipfile.ZipFile(wheels.files[name]) as wheel:
            shipped = {member for member in wheel.namelist() if ".dist-info/" not in member}
        assert shipped == {path.relative_to(package.parent).as_posix() for path in files}
        assert f"{package.name}/py.typed" in shipped


def test_every_dependency_is_bounded_on_both_sides(wheels):
    assert wheels.others
    assert [each for each in wheels.others if "<" not in each or ">=" not in each] == []


def test_the_core_alone_refuses_to_serve_and_says_what_to_install(wheels, monkeypatch):
    monkeypatch.delenv("SEARCHWEAVE_DISABLE")
    python = wheels.install("searchweave")
    program = shutil.which("searchweave", path=python.parent)

    refusal = run(program)

    assert (refusal.returncode, refusal.stdout) == (1, "")
    assert "no provider" in refusal.stderr
    assert all(f"[{name}]" in refusal.stderr for name in PROVIDERS)
    assert "Traceback" not in refusal.stderr
    assert states(json.loads(run(program, "status", "--json").stdout)) == {}
    assert set(output(python, "-c", IMPORT_EVERY_MODULE, "searchweave").split()) <= {"redis"}


def test_one_extra_serves_a_search_through_uvx_and_brings_no_other_provider(wheels, exa, deepseek):
    with piped(*wheels.uvx("--from", "searchweave[exa]"), output="json", disable="") as server:
        found, status = server.call("search", query="tides"), server.call("status")

    assert found.urls == [page.url for page in pages_about(range(8))]
    assert states(status.data) == {"exa": "ready"}
    assert not deepseek.requests


@pytest.mark.parametrize("resolution", ["highest", "lowest-direct"])
def test_everything_works_at_both_ends_of_the_allowed_versions(wheels, exa, deepseek, resolution):
    # To uv, a dependency is direct only when it is named here.
    named = wheels.others if resolution == "lowest-direct" else []
    python = wheels.install("--resolution", resolution, "searchweave[all]", *named, *TEST_TOOLS)
    program = [python, "-m", "searchweave"]
    html = f"<title>Tides</title><article><p>{page_text('the harbour')}</p></article>"

    with (
        StandIn(lambda request: Reply(html, headers={"Content-Type": "text/html"})) as site,
        piped(program, output="json", disable="", private_hosts=f"127.0.0.1:{site.port}") as server,
    ):
        status = states(server.call("status").data)
        found = server.call("search", query="tides")
        read = server.call("fetch", url=site.url, provider="direct")

    assert sorted(status) == IN_ALL
    assert "broken" not in status.values()
    assert found.data["results"][0]["sources"] == ["exa", "deepseek"]
    assert "Heights are given above chart datum." in read.data["pages"][0]["content"]
    assert "from exa + deepseek" in output(*program, "search", "neaps")
    assert "search" in output(*program, "--help")
    assert output(python, "-c", IMPORT_EVERY_MODULE, "searchweave", *(f"searchweave_{name}" for name in IN_ALL)) == ""
    assert " passed" in output(python, "-m", "pytest", ROOT / "tests/server/test_opening.py", "-k", "equals_the_sdks")


def test_the_example_passes_its_own_test_beside_the_core_alone(wheels, tmp_path):
    python = wheels.install("searchweave-wikipedia", "pytest>=9,<10")
    tests = shutil.copytree(ROOT / "examples/wikipedia/tests", tmp_path / "tests")

    assert " passed" in output(python, "-m", "pytest", tests)
    assert states(json.loads(output(python, "-m", "searchweave", "status", "--json"))) == {"wikipedia": "ready"}


def test_an_outside_plugin_added_to_uvx_gets_merging_retries_filters_and_status(wheels, exa):
    shared = next(pages_about([0])).url
    links = [shared, "https://acme.test/own", "https://unwanted.test/"]
    items = [{"link": link, "name": "Tides", "text": "From Acme."} for link in links]
    launch = wheels.uvx("--from", "searchweave[exa]", "--with", wheels.files["searchweave-acme"])

    with StandIn(lambda request: Reply({"items": items})) as acme:
        acme.script.append(Reply(status=503))
        with piped(*launch, output="json", ACME_API_KEY="acme-key-5d1c", ACME_BASE_URL=acme.url) as server:
            found = server.call("search", query="tides", exclude_domains=["unwanted.test"])
            status = server.call("status")

    sources = {result["url"]: result["sources"] for result in found.data["results"]}
    assert sources[shared] == ["exa", "acme"]
    assert sources["https://acme.test/own"] == ["acme"]
    assert "https://unwanted.test/" not in sources
    assert [request.headers["x-key"] for request in acme.requests] == ["acme-key-5d1c"] * 2
    assert states(status.data) == {"exa": "ready", "acme": "ready"}


def test_the_browser_extra_brings_direct_and_loads(wheels):
    python = wheels.install("searchweave[browser]")
    assert output(python, "-c", IMPORT_EVERY_MODULE, "searchweave_browser") == ""
    assert sorted(states(json.loads(output(python, "-m", "searchweave", "status", "--json")))) == ["browser", "direct"]


def test_no_platform_needs_a_compiler(wheels):
    def check(platform):
        # Asked for wheels alone at once, uv would fall back to older releases that a user's install does not choose.
        pins = wheels.resolve("searchweave[all,browser]", platform)
        assert wheels.resolve(pins, platform, "--only-binary=:all:") == pins, platform

    systems = ("manylinux_2_28", "apple-darwin", "pc-windows-msvc")
    with ThreadPoolExecutor(6) as pool:  # Each mostly waits for the index.
        list(pool.map(check, (f"{processor}-{system}" for processor in ("x86_64", "aarch64") for system in systems)))
