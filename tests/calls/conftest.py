import asyncio

import httpx
import pytest

from standins import Request
from standins.deepseek import DeepSeek
from standins.exa import Exa
from tests.calls.helpers import now


def mocked(stand_in, port, respx_mock, monkeypatch):
    """The stand-in behind respx instead of a socket. `times` says when each request arrived."""
    stand_in.url, stand_in.times = f"http://127.0.0.1:{port}", []

    async def respond(request):
        stand_in.times.append(now())
        reply = stand_in.answer(Request(request.method, request.url.path, dict(request.headers), request.content))
        if isinstance(reply, Exception):
            raise reply
        await asyncio.sleep(reply.delay + stand_in.delay)
        body = {"json": reply.body} if isinstance(reply.body, dict) else {"content": reply.body}
        return httpx.Response(reply.status, headers=reply.headers, **body)

    respx_mock.route(port=port).mock(side_effect=respond)
    for name, value in (stand_in.environment | {"SEARCHWEAVE_OUTPUT": "json"}).items():
        monkeypatch.setenv(name, value)
    return stand_in


@pytest.fixture
def exa(respx_mock, monkeypatch):
    return mocked(Exa(), 1, respx_mock, monkeypatch)


@pytest.fixture
def deepseek(respx_mock, monkeypatch):
    return mocked(DeepSeek(), 2, respx_mock, monkeypatch)
