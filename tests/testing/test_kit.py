"""The kit passes plugins that are right, and tells the author of each wrong one what to change."""

import importlib
import json
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from searchweave.testing import check_plugin
from standins import Reply, StandIn

ACME = (Path(__file__).parents[1] / "package/acme/searchweave_acme.py").read_text("utf-8")
IMPORTS = "import contextlib, httpx, logging, socket\nfrom searchweave import Estimate, FetchResponse, ProviderError\n"
ROWS = [{"link": f"https://a.test/{n}", "name": "Tides", "text": "High water.", "tags": ["sea", "x"]} for n in (1, 2)]
REPLY = {"related": [{"q": "moon"}, {"q": "sea"}], "items": ROWS}
RAISE = "reply.raise_for_status()"
KEY = "settings.api_key.get_secret_value()"
FETCH = """
@hookimpl
async def fetch(request, http):
    reply = await http.get("/read", params={"url": request.url})
    reply.raise_for_status()
    return FetchResponse(content=reply.text)
"""


def changed(old, new):
    assert old in ACME
    return IMPORTS + ACME.replace(old, new)


def before_raising(*lines):
    return changed(RAISE, "\n    ".join([*lines, RAISE]))


def with_hook(signature, body):
    return f"{IMPORTS}{ACME}\n@hookimpl\ndef {signature}:\n    {body}\n"


def with_close(body, source=ACME):
    return f"{IMPORTS}{source}\nHELD = [1]\n@hookimpl\nasync def close():\n    {body}\n"


def problems(plugin, reply=REPLY, **arguments):
    with pytest.raises(AssertionError) as failure:
        check_plugin(plugin, reply, **arguments)
    return str(failure.value).split("\n- ")[1:]


def test_a_right_plugin_passes_and_its_hits_are_returned(install):
    assert [hit.url for hit in check_plugin(install(ACME), REPLY)] == ["https://a.test/1", "https://a.test/2"]


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        (changed('reply.json()["items"]', "reply.json()"), ROWS),
        (changed('["items"]', '["data"][0]["items"]'), {"data": [{"items": ROWS[:1]}]}),
        (changed('row["link"]', 'row["links"][0]'), {"items": [{**ROWS[0], "links": ["https://a.test/"]}]}),
        (changed('"n": request.count', f'"key": {KEY}'), REPLY),
        (changed('base_url: str = "https://api.acme.example"', "base_url: str"), REPLY),
        (IMPORTS + ACME + FETCH, REPLY),
        (with_hook("status(settings)", "yield settings.base_url"), REPLY),
        (IMPORTS + ACME + FETCH.replace("http):", "http, proxy_for):\n    proxy_for(request.url)"), REPLY),
        (with_close("pass"), REPLY),
        (ACME, json.dumps(REPLY).encode()),
        (ACME, lambda request: httpx.Response(200, json=REPLY)),
    ],
    ids=[
        "bare list", "nested list", "list in a row", "key in the URL", "own address", "fetch", "status", "proxy_for",
        "close", "bytes", "whole response",
    ],
)  # fmt: skip
def test_other_right_plugins_pass(install, source, reply):
    assert check_plugin(install(source), reply)


def test_a_plugin_that_only_fetches_passes(install):
    source = IMPORTS + ACME.partition("@hookimpl\nasync")[0] + FETCH
    assert check_plugin(install(source), {"text": "High water."}) == []


WRONG = {
    "no declaration": (changed("@hookimpl\ndef provider", "def provider"), "no provider hook"),
    "bad name": (changed('name="acme"', 'name="Acme Search"'), "should match pattern"),
    "reserved name": (changed('name="acme"', 'name="all"'), "reserved; choose another"),
    "misspelt hook": (with_hook("stauts()", "return []"), "did you mean status?"),
    "unknown argument": (changed("settings, http)", "settings, http, client)"), "'client'"),
    "not async": (with_hook("fetch(request)", "pass"), "must be defined with async def"),
    "import fails": (ACME + "import acme_sdk", "No module named 'acme_sdk'"),
    "plain key": (changed("api_key: SecretStr", "api_key: str"), "declare it as a SecretStr"),
    "masked key": (changed(KEY, "str(settings.api_key)"), "call get_secret_value()"),
    "misread sample": (changed('["items"]', '["rows"]'), "KeyError: 'rows'"),
    "wrong return": (before_raising("return []"), "must return a SearchResponse"),
    "status unchecked": (changed(RAISE, "pass"), "call reply.raise_for_status()"),
    **{
        f"{status} hidden": (
            before_raising(f"if reply.status_code == {status}: return SearchResponse()"),
            f"HTTP {status} should fail as {kind}, but search returned no hits",
        )
        for status, kind in [(401, "auth"), (429, "rate_limit"), (500, "server"), (503, "server")]
    },
    "wrong kind": (
        before_raising("if reply.status_code == 429: raise ProviderError('auth', 'no')"),
        "HTTP 429 should fail as rate_limit, but search failed as auth",
    ),
    "own retry": (before_raising("if reply.is_error: reply = await http.send(reply.request)"), "the core retries"),
    "invalid JSON hidden": (
        before_raising("try: reply.json()", "except ValueError: return SearchResponse()"),
        "invalid JSON should fail as bad_reply",
    ),
    "empty fails": (
        before_raising("if reply.json().get('items') == []: raise ProviderError('server', 'nothing')"),
        "an empty list is not a failure",
    ),
    "one row fails all": (
        before_raising("[row['link'] for row in reply.json().get('items', [])]"),
        "a malformed row should only be dropped",
    ),
    "made-up row": (
        changed('row["link"], title=row["name"], snippet=row["text"]', "f\"https://a.test/{row.get('name')}\""),
        "returned https://a.test/None first",
    ),
    "all malformed hidden": (
        changed('reply.json()["items"]', 'filter(None, reply.json()["items"])'),
        "nothing but malformed rows should fail as bad_reply",
    ),
    "key in an error": (
        before_raising(f"if reply.status_code == 401: raise ProviderError('auth', 'bad key ' + {KEY})"),
        "its key appears in an error from search",
    ),
    "key in a hit": (changed('title=row["name"]', f"title={KEY}"), "its key appears in what search returns"),
    "key in status": (with_hook("status(settings)", f"return [{KEY}]"), "its key appears in what status returns"),
    "key printed": (before_raising(f"print({KEY})"), "prints or logs its key"),
    "key logged": (before_raising(f"logging.getLogger('acme').debug({KEY})"), "prints or logs its key"),
    "status is one string": (with_hook("status()", "return 'fine'"), "must return a list of strings"),
    "estimate is a number": (with_hook("estimate()", "return 0.01"), "must return an Estimate"),
    "estimate only for searches": (
        with_hook("estimate(request)", "return Estimate(cost_usd=request.count)") + FETCH,
        "it must take a FetchRequest",
    ),
    "fetch returns error pages": (IMPORTS + ACME + FETCH.replace(RAISE, "pass"), "but fetch returned a page"),
    "close hangs": (with_close("import asyncio; await asyncio.Event().wait()"), "close must finish within 1 s"),
    "close works once": (with_close("HELD.pop()"), "close raised IndexError"),
    "close is final": (with_close("HELD.clear()", before_raising("HELD[0]")), "after close, search failed"),
    "keyless needs its key": (
        changed("api_key: SecretStr", "api_key: SecretStr | None = None").replace('"acme",', '"acme", keyless=True,'),
        "without a key: on the sample reply",
    ),
}


@pytest.mark.parametrize(("source", "advice"), WRONG.values(), ids=WRONG)
def test_a_wrong_plugin_is_told_what_to_change(install, source, advice):
    assert advice in "\n".join(problems(install(source)))


@pytest.mark.filterwarnings("error")
def test_a_dropped_date_is_a_warning_and_no_failure(install):
    plugin = install(changed('snippet=row["text"]', 'published=row.get("day")'))
    check_plugin(plugin, {"items": [ROWS[0] | {"day": "2004 Mar 5"}, ROWS[1] | {"day": ""}]})
    with pytest.warns(UserWarning, match="acme: the date '03/05/2004' was dropped"):
        assert check_plugin(plugin, {"items": [ROWS[0] | {"day": "03/05/2004"}]})


def test_every_problem_is_listed_once(install):
    source = before_raising(f"print({KEY})", "if reply.status_code == 401: return SearchResponse()")
    assert len(problems(install(source))) == 2


def test_a_required_setting_is_asked_for(install):
    plugin = install(changed("api_key: SecretStr", "api_key: SecretStr\n    region: str"))
    assert problems(plugin) == ["its settings were refused (region: Field required); give check_plugin settings={...}"]
    assert check_plugin(plugin, REPLY, settings={"region": "eu"})


@pytest.mark.parametrize(
    ("source", "doer"),
    [
        (IMPORTS + ACME + "with contextlib.suppress(Exception): httpx.get('URL')", "loading it tried to reach"),
        (IMPORTS + ACME + "with socket.socket() as s: s.connect_ex(('127.0.0.1', PORT))", "loading it tried to reach"),
        (with_hook("status()", "return [httpx.get('URL').text]"), "status tried to reach 127.0.0.1"),
        (with_hook("estimate()", "httpx.get('URL')"), "estimate tried to reach 127.0.0.1"),
        (changed('http.get(\n        "/search"', "httpx.AsyncClient().get('URL'"), "through its http argument"),
    ],
    ids=["import", "bare socket", "status", "estimate", "own client"],
)
def test_network_use_is_reported_and_never_gets_out(install, source, doer):
    with StandIn(lambda request: Reply(REPLY)) as service:
        plugin = install(source.replace("'URL'", repr(service.url)).replace("PORT", str(service.port)))
        assert doer in "\n".join(problems(plugin))
        socket.create_connection(("127.0.0.1", service.port)).close()  # The network is back.
    assert service.requests == []
    assert service.connections <= 1


def test_the_import_is_checked_even_when_the_test_imported_the_plugin_first(install):
    module = importlib.import_module(install(IMPORTS + ACME + "socket.getaddrinfo('127.0.0.1', 80)"))
    assert "loading it tried to reach 127.0.0.1" in problems(module)[-1]
    assert sys.modules["acme"] is module


def test_the_whole_package_behind_the_entry_point_is_checked(install, tmp_path):
    package = tmp_path / "acme_package"
    package.mkdir()
    (package / "__init__.py").write_text("import socket; socket.getaddrinfo('127.0.0.1', 80)")
    (package / "hooks.py").write_text(ACME)
    install(ACME)
    module = importlib.import_module("acme_package.hooks")
    assert "loading it tried to reach 127.0.0.1" in problems("acme_package.hooks")[-1]
    assert sys.modules["acme_package"].hooks is module


def test_the_kit_needs_no_test_library(install, tmp_path):
    script = (
        "import sys; sys.modules.update(pytest=None, respx=None)\n"
        f"from searchweave.testing import check_plugin; print(len(check_plugin({install(ACME)!r}, {REPLY})))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "2\n"
