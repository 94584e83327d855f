import pytest

from searchweave import ProviderError
from searchweave_direct import checked_addresses, convert

URL = "https://example.org/docs/page"


async def test_a_download_is_converted_as_if_it_had_been_fetched():
    page = await convert(URL, "text/html", b"<title>Tides</title><p>See <a href=ports>ports</a>.")
    assert (page.url, page.title, page.content) == (URL, "Tides", "See [ports](https://example.org/docs/ports).")


@pytest.mark.parametrize(("text", "content"), [("Moved", "Moved"), ("", "<https://example.org/new>")])
async def test_a_refresh_is_reported_and_not_followed(text, content):
    page = await convert(URL, "text/html", f"<meta http-equiv=refresh content='0;url=/new'>{text}".encode())
    assert (page.content, page.notes) == (content, ["it redirects to https://example.org/new, which was not followed"])


async def test_conversion_has_the_size_limit_of_a_fetch():
    with pytest.raises(ProviderError, match="20 MiB"):
        await convert(URL, "text/plain", b"a" * (20 * 2**20 + 1))


async def test_the_guard_gives_addresses_or_refuses():
    assert await checked_addresses("http://127.0.0.1:8/", ["127.0.0.1:8"]) == ["127.0.0.1"]
    with pytest.raises(ProviderError, match="refused"):
        await checked_addresses("http://127.0.0.1:8/", [])
