"""MCP sessions over HTTP: a call ends when its client leaves, and a stream when the server stops."""

import json

import anyio
from mcp import types
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from searchweave.server.access import Refusal
from searchweave.server.session_cap import discard


class Sessions:
    """The MCP endpoint, for requests that have passed the access checks. `mcp` is the SDK's."""

    def __init__(self, mcp: ASGIApp) -> None:
        self._mcp = mcp
        self._streams: set[anyio.CancelScope] = set()
        self._is_stopping = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._mcp
        if "mcp-session-id" in Headers(scope=scope):
            app = {"POST": self._call_in_session, "GET": self._stream_of_session}.get(scope["method"], app)
        elif scope["method"] == "GET":  # This is how a client of the old SSE transport opens.
            app = json_rpc_error(Refusal(405, 'the old SSE transport is not served; choose "Streamable HTTP"'))
        await app(scope, receive, send)

    def end_streams(self) -> None:
        self._is_stopping = True
        for stream in self._streams:
            stream.cancel()

    async def _call_in_session(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The SDK lets such a call run on after its client has gone, so we cancel it as the client should have."""
        exchange = _Exchange(receive, send)
        await self._mcp(scope, exchange.receive, exchange.send)
        if not exchange.has_ended:
            params = {"requestId": json.loads(exchange.body)["id"]}
            cancel = json.dumps({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})

            async def notification() -> Message:
                return {"type": "http.request", "body": cancel.encode()}

            await self._mcp(scope, notification, discard)

    async def _stream_of_session(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A client holds this open for as long as it lives, so a shutdown must not wait for it."""
        if self._is_stopping:
            await json_rpc_error(Refusal(503, "the server is stopping"))(scope, receive, send)
            return
        exchange = _Exchange(receive, send)
        with anyio.CancelScope() as stream:
            self._streams.add(stream)
            try:
                await self._mcp(scope, receive, exchange.send)
            finally:
                self._streams.remove(stream)
        if exchange.has_started and not exchange.has_ended:
            await send({"type": "http.response.body"})


class _Exchange:
    """Watches one request and its reply go by."""

    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive = receive
        self._send = send
        self.body = bytearray()
        self.has_started = self.has_ended = False

    async def receive(self) -> Message:
        message = await self._receive()
        self.body += message.get("body", b"")
        return message

    async def send(self, message: Message) -> None:
        self.has_started = True
        self.has_ended = message["type"] == "http.response.body" and not message.get("more_body")
        await self._send(message)


def json_rpc_error(refusal: Refusal) -> ASGIApp:
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": types.INVALID_REQUEST, "message": refusal.reason}}
    headers = {401: {"WWW-Authenticate": "Bearer"}, 405: {"Allow": "POST"}}
    return JSONResponse(body, refusal.status, headers.get(refusal.status))
