"""A body in any encoding is read whole, or fails."""

import gzip
import random
import zlib

import httpx
import pytest

from searchweave.contract.errors import CutShort, ProviderError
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
        ("UTF-8", TEXT),
        ("gzip, utf-8", gzip.compress(TEXT)),
    ],
    ids=["gzip", "junk after", "two members", "zlib", "raw deflate", "stacked", "no compression", "mixed"],
)
async def test_these_are_read_whole(encoding, body):
    assert await get(body, encoding) == TEXT


@pytest.mark.parametrize(
    ("encoding", "body", "error"),
    [
        ("gzip", gzip.compress(TEXT)[:15_000], CutShort),
        ("deflate", zlib.compress(TEXT)[:15_000], CutShort),
        ("gzip", TEXT, httpx.DecodingError),
        ("br", TEXT, httpx.DecodingError),
        ("gzip, gzip", gzip.compress(gzip.compress(bytes(33 << 20), 1)), ProviderError),
    ],
    ids=["half of gzip", "half of deflate", "not gzip", "not asked for", "stacked bomb"],
)
async def test_these_fail(encoding, body, error):
    with pytest.raises(error):
        await get(body, encoding)
