import gzip
import io
import ssl
import zipfile
import zlib

import httpx
import pytest
import trustme

from searchweave import FetchRequest, ProviderError
from searchweave.testing import check_plugin
from searchweave_direct.hooks import fetch
from standins import Reply, StandIn


def archive_of(member):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("member", member)
    return archive.getvalue()


async def explanation(fetching):
    with pytest.raises(ProviderError) as caught:
        await fetching
    assert caught.value.kind == "unreadable"
    return caught.value.message


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("text/markdown", "# Tides\n\n<b>High</b>  water\n"),
        ("text/plain", "<!DOCTYPE html>\r\n<p>source</p>"),
        ("text/plain", "A PDF starts with %PDF-1.4"),
        ("application/json", '{"html": "<p>潮</p>"}'),
        ("application/xml", "<?xml version='1.0'?><tides><title>Tides</title></tides>"),
        ("application/json", '{"nbformat": 4}'),
        ("application/octet-stream", "def tide():\n    pass\n"),
        ("text/html", '{"html": "<p>mislabelled</p>"}'),
        ("text/html", "no\n  markup"),
    ],
)
async def test_text_comes_back_as_it_is(read, content_type, body):
    assert (await read(body, content_type)).content == body


async def test_a_carriage_return_alone_ends_a_line(read):
    assert (await read("port,fee\rDover,25\r", "text/csv")).content == "port,fee\nDover,25\n"


@pytest.mark.parametrize("content_type", [None, "application/octet-stream", "application/pdf"])
async def test_html_is_recognised_without_its_label(read, content_type):
    assert (await read("<!DOCTYPE html><h1>Sign in</h1>", content_type)).content == "# Sign in"


@pytest.mark.parametrize(
    ("text", "encoding", "head", "content_type"),
    [
        ("朱镕基的潮汐表", "gbk", "<meta charset=gb2312>", "text/html"),
        ("朱镕基的潮汐表", "gbk", "", "text/html; charset=gb2312"),
        (
            "潮見表の読み方",
            "shift_jis",
            '<meta http-equiv=Content-Type content="text/html; charset=Shift_JIS">',
            "text/html",
        ),
        ("“marée” à 5 €", "cp1252", "<meta charset=iso-8859-1>", "text/html"),
        ("marée 潮", "utf-8-sig", "", "text/html; charset=iso-8859-1"),
        ("marée 潮", "utf-16", "<meta charset=utf-8>", "text/html"),
        ("marée 潮", "utf-8", "", "text/html"),
    ],
)
async def test_legacy_encodings_give_the_exact_text(read, text, encoding, head, content_type):
    page = await read(f"<html><head>{head}<title>{text}</title></head><p>{text}</p>".encode(encoding), content_type)
    assert (page.title, page.content) == (text, text)


UNREADABLE = {
    "damaged PDF": b"%PDF-1.4\n1 0 obj",
    "an archive": archive_of(b"%PDF-1.4"),
    "an image": b"\x89PNG\r\n\x1a\n" + bytes(40),
    "binary data": bytes(range(256)),
    "empty": b" \n",
    "no text": b"<div id=root></div>",
    "nested too deeply": b"<div>" * 5000 + b"text",
}


@pytest.mark.parametrize("content_type", ["text/html", "application/octet-stream"])
@pytest.mark.parametrize("reason", UNREADABLE)
async def test_what_has_no_text_is_explained(read, reason, content_type):
    body = UNREADABLE[reason]
    assert reason in await explanation(read(b"<html>" + body if body.startswith(b"<") else body, content_type))


@pytest.mark.parametrize("status", [304, 401, 403, 404, 429, 500])
async def test_an_http_error_is_the_fault_of_the_page_not_of_the_provider(site, visit, status):
    site.always = Reply("<p>Sorry</p>", status)
    assert (await explanation(visit())).startswith(f"HTTP {status} ")


async def test_a_certificate_error_is_left_for_the_core_to_explain(http):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with StandIn(tls=tls) as site, pytest.raises(httpx.ConnectError, match=r"(?i)certificate"):
        await fetch(FetchRequest(url=site.url, private_hosts=["127.0.0.1"]), http)


async def test_the_limit_is_20_mib_after_decompression(read):
    gzipped = {"Content-Encoding": "gzip"}
    body = b"a" * 20 * 2**20
    assert len((await read(gzip.compress(body, 1), "text/plain", **gzipped)).content) == len(body)
    assert "20 MiB" in await explanation(read(gzip.compress(body + b"a", 1), "text/plain", **gzipped))


async def test_an_endless_compressed_body_is_cut_off(read):
    async def endless():
        deflater = zlib.compressobj(wbits=31)
        while True:
            yield deflater.compress(bytes(2**20)) + deflater.flush(zlib.Z_SYNC_FLUSH)

    assert "20 MiB" in await explanation(read(endless(), **{"Content-Encoding": "gzip"}))


def test_it_passes_the_kit_for_plugin_authors():
    assert check_plugin("searchweave_direct.hooks", None) == []
