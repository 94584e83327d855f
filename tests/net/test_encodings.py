"""A body in any encoding is read whole, or fails."""

import gzip
import random
import tracemalloc
import zlib

import brotli
import httpx
import pytest

from searchweave.contract.errors import CutShort, ProviderError
from searchweave.net import body as bodies
from searchweave.net.client import client, tls_context
from searchweave.net.proxies import Proxies
from standins import Reply, StandIn

TEXT = random.Random(0).randbytes(30_000).hex().encode()


async def get(body, encoding):
    with StandIn(lambda request: Reply(body, headers={"Content-Encoding": encoding})) as site:
        async with client(site.url, "tests", tls_context(None), Proxies({})) as http:
            return (await http.get("/")).content


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(TEXT)),
        ("X-GZIP", gzip.compress(TEXT) + b"\n\n"),
        ("gzip", gzip.compress(TEXT[:9]) + gzip.compress(TEXT[9:])),
        ("deflate", zlib.compress(TEXT)),
        ("deflate", zlib.compress(TEXT, wbits=-15)),
        ("deflate, gzip", gzip.compress(zlib.compress(TEXT))),
        ("br", brotli.compress(TEXT, quality=1)),
        ("UTF-8", TEXT),
        ("gzip, utf-8", gzip.compress(TEXT)),
    ],
    ids=["gzip", "junk after", "two members", "zlib", "raw deflate", "stacked", "brotli", "no compression", "mixed"],
)
@pytest.mark.parametrize("slice_bytes", [1000, bodies.SLICE_BYTES])
async def test_these_are_read_whole(encoding, body, slice_bytes, monkeypatch):
    monkeypatch.setattr(bodies, "SLICE_BYTES", slice_bytes)
    assert await get(body, encoding) == TEXT


@pytest.mark.parametrize(
    ("encoding", "body", "error"),
    [
        ("gzip", gzip.compress(TEXT)[:15_000], CutShort),
        ("deflate", zlib.compress(TEXT)[:15_000], CutShort),
        ("gzip", TEXT, httpx.DecodingError),
        ("br", brotli.compress(TEXT, quality=1)[:15_000], CutShort),
        ("br", TEXT, httpx.DecodingError),
        ("zstd", TEXT, httpx.DecodingError),
        ("gzip, gzip", gzip.compress(gzip.compress(bytes(33 << 20), 1)), ProviderError),
    ],
    ids=[
        "half of gzip",
        "half of deflate",
        "not gzip",
        "half of brotli",
        "not brotli",
        "not asked for",
        "stacked bomb",
    ],
)
async def test_these_fail(encoding, body, error):
    with pytest.raises(error):
        await get(body, encoding)


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [("br", lambda text: brotli.compress(text, quality=4)), ("deflate", lambda text: zlib.compress(text, wbits=-15))],
)
@pytest.mark.parametrize("size", [0, 2**20 + 1, 5 * 2**20])
async def test_text_that_expands_over_several_slices_is_whole(encoding, compress, size):
    assert await get(compress(bytes(size)), encoding) == bytes(size)


async def test_a_brotli_bomb_is_refused_before_it_fills_the_memory():
    bomb = brotli.compress(bytes(256 << 20), quality=2)
    tracemalloc.start()
    try:
        with pytest.raises(ProviderError, match="cut off at 32 MiB"):
            await get(bomb, "br")
        assert tracemalloc.get_traced_memory()[1] < 2 * bodies.MAX_BODY_BYTES
    finally:
        tracemalloc.stop()
