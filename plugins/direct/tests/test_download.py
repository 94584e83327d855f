"""The hook for one request, on which a walk through a site builds."""

import pytest

from searchweave import DownloadRequest, DownloadResponse, ProviderError
from searchweave_direct.hooks import download
from standins import Reply

HTML = {"Content-Type": "text/html"}
PNG = b"\x89PNG\xff\x00"


@pytest.fixture
def get(site, http):
    def serve(reply, path="/docs/page", **fields):
        site.always = reply
        fields.setdefault("private_hosts", [f"127.0.0.1:{site.port}"])
        return download(DownloadRequest(url=site.url + path, **fields), http)

    return serve


@pytest.mark.parametrize(
    "reply",
    [
        Reply(status=301, headers={"Location": "../new"}),
        Reply("<meta http-equiv=refresh content='0; url=../new'>", headers=HTML),
    ],
)
async def test_a_redirect_is_told_and_not_followed(get, site, reply):
    response = await get(reply, parse=True)
    assert (response.location, response.page, len(site.requests)) == (f"{site.url}/new", None, 1)


@pytest.mark.parametrize(("status", "obstacle"), [(404, "gone"), (406, None), (429, None), (503, None)])
async def test_an_error_is_an_answer(get, site, status, obstacle):
    response = await get(Reply("Sorry", status, {"Retry-After": "30"}), parse=True)
    assert (response.status, response.retry_after, response.obstacle) == (status, "30", obstacle)
    assert response.error.startswith(f"HTTP {status}") and len(site.requests) == 1


async def test_a_page_comes_with_its_body_and_takes_one_request(get, site):
    body = b"<link rel=alternate type=text/markdown href=a.md><p>High water is at noon."
    response = await get(Reply(body, headers={**HTML, "Cache-Control": "no-store"}), "/g/r/-/blob/main/a", parse=True)
    assert (response.body, response.page.content, response.no_store) == (body, "High water is at noon.", True)
    assert [request.path for request in site.requests] == ["/g/r/-/blob/main/a"]


async def test_any_body_is_given_as_it_came_and_survives_json(get):
    raw = await get(Reply(PNG))
    assert (raw.body, raw.page, raw.error) == (PNG, None, "")
    assert DownloadResponse.model_validate_json(raw.model_dump_json()) == raw
    parsed = await get(Reply(PNG), parse=True)
    assert (parsed.body, parsed.page) == (PNG, None) and parsed.error


async def test_the_guard_applies(get, site):
    with pytest.raises(ProviderError, match="is not a public host"):
        await get(Reply("secret"), private_hosts=[])
    assert not site.connections
