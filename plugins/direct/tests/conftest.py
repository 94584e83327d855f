import pytest

from searchweave import FetchRequest
from searchweave.net.client import client, tls_context
from searchweave.net.proxies import Proxies
from searchweave_direct.hooks import fetch
from searchweave_direct.parsers.html.page import read_html
from standins import Reply, StandIn


@pytest.fixture
def site():
    with StandIn() as listener:
        yield listener


@pytest.fixture
async def http():
    async with client("", "searchweave/test", tls_context(None), Proxies({})) as lent:
        yield lent


@pytest.fixture
def visit(site, http):
    """Fetch a path of the listener, which is admitted as an intranet host."""
    return lambda path="/docs/page": fetch(
        FetchRequest(url=site.url + path, private_hosts=[f"127.0.0.1:{site.port}"]), http
    )


@pytest.fixture
def read(site, visit):
    """Serve a body and fetch it."""

    def serve(body, content_type="text/html", **headers):
        site.always = Reply(body, headers={"Content-Type": content_type, **headers} if content_type else headers)
        return visit()

    return serve


@pytest.fixture
def shown():
    """Convert the markup of a page's main element in this process."""
    return lambda markup: read_html(f"<html><body><main>{markup}</main></body></html>", "https://h.example/docs/page")
