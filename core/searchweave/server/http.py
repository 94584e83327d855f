"""Serving over streamable HTTP, to both generations of the protocol."""

import json
import os
import signal
import socket
from collections.abc import Callable
from types import FrameType

import anyio
import uvicorn
from mcp import types
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from sse_starlette.sse import AppStatus
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from searchweave.server.access import ALLOWED_HOSTS, TOKEN, Access, Refusal
from searchweave.server.protocol import build_server
from searchweave.tools.toolbox import Toolbox, log

MAX_BODY_BYTES = 4 * 2**20
# Longer than proxies keep an idle connection, so that they never send a request into one that we are closing.
KEEP_ALIVE_S = 75
# Longer than any call takes by default.
DRAIN_S = 60


async def serve_http(toolbox: Toolbox, access: Access, listener: socket.socket, *, stateless: bool) -> None:
    server, settings = build_server(toolbox), toolbox.app.settings
    AppStatus.enable_automatic_graceful_drain = False  # It would cut off the replies in flight at the first signal.
    # No argument is mirrored in a header. Without this, the SDK would list the tools on every call to find that out.
    server.get_tool_input_schema = lambda name: None
    sessions = StreamableHTTPSessionManager(
        server,
        stateless=stateless,
        max_sessions=settings.http_max_sessions,
        session_idle_timeout=settings.http_session_idle_ms / 1000,
        max_request_body_size=MAX_BODY_BYTES,
    )
    routes = _Routes(sessions.handle_request, access)
    config = uvicorn.Config(
        routes,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_S,
        timeout_graceful_shutdown=max(DRAIN_S, (settings.request_timeout_ms or 0) // 1000 + 5),
    )
    if settings.http_allowed_hosts and not access.token_digest:
        log.warning(f"{ALLOWED_HOSTS} is set and {TOKEN} is not, so whoever passes the proxy can spend your money")
    host, port = listener.getsockname()[:2]
    async with sessions.run():
        log.info("serving http://%s:%d/mcp", f"[{host}]" if ":" in host else host, port)
        await _Uvicorn(config, routes.end_streams).serve([listener])


class _Routes:
    def __init__(self, mcp: ASGIApp, access: Access) -> None:
        self._mcp = mcp
        self._access = access
        self._streams: set[anyio.CancelScope] = set()
        self._is_stopping = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, method, headers = scope["path"].rstrip("/"), scope["method"], Headers(scope=scope)
        app = self._mcp
        if path == "/healthz":  # It tells nothing, and a load balancer's probe has neither our name nor our token.
            app = PlainTextResponse("ok\n")
        elif path != "/mcp":
            app = _answer(Refusal(404, "the MCP endpoint is /mcp"))
        elif refusal := self._access.refusal(headers, scope["server"][0]):
            log.warning("refused a request with %d: %s", *refusal)
            app = _answer(refusal)
        elif method == "POST" and not headers.get("content-type", "").lower().startswith("application/json"):
            app = _answer(Refusal(415, "the Content-Type must be application/json"))
        elif "mcp-session-id" in headers:
            app = {"POST": self._call_in_session, "GET": self._stream_of_session}.get(method, app)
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

            await self._mcp(scope, notification, _discard)

    async def _stream_of_session(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A client holds this open for as long as it lives, so a shutdown must not wait for it."""
        if self._is_stopping:
            await _answer(Refusal(503, "the server is stopping"))(scope, receive, send)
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


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_shutdown: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_shutdown = on_shutdown

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own would raise the signal again once it has drained, before the spend record is written."""
        if self.should_exit and sig == signal.SIGINT:
            os._exit(130)
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("stopping once the calls in flight have finished")
        for listening in self.servers:
            listening.close()
        # uvicorn would miss a connection that is still being accepted, and then wait for it to fall idle.
        await anyio.sleep(0.1)
        self._on_shutdown()
        await super().shutdown(sockets)


def _answer(refusal: Refusal) -> ASGIApp:
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": types.INVALID_REQUEST, "message": refusal.reason}}
    return JSONResponse(body, refusal.status, {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None)


async def _discard(message: Message) -> None:
    pass
