"""Serving over streamable HTTP, to both generations of the protocol."""

import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import anyio
import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from sse_starlette.sse import AppStatus

from searchweave.server.access import ALLOWED_HOSTS, HOW_TO_GET_ONE, MAX_BODY_BYTES, Access
from searchweave.server.connections import HttpProtocol
from searchweave.server.cors import with_cors
from searchweave.server.ending import exit_within
from searchweave.server.protocol import build_server
from searchweave.server.routes.router import build_router
from searchweave.server.session_cap import SessionCap
from searchweave.server.sessions import Sessions
from searchweave.store.backend import StoreError
from searchweave.tools.toolbox import Toolbox, log

# Longer than proxies keep an idle connection, so that they never send a request into one that we are closing.
KEEP_ALIVE_S = 75
# Longer than any call takes by default.
DRAIN_S = 60


async def serve_http(toolbox: Toolbox, access: Access, listener: socket.socket, *, stateless: bool) -> None:
    server, settings = build_server(toolbox), toolbox.app.settings
    AppStatus.enable_automatic_graceful_drain = False  # It would cut off the replies in flight at the first signal.
    # No argument is mirrored in a header. Without this, the SDK would list the tools on every call to find that out.
    server.get_tool_input_schema = lambda name: None
    manager = StreamableHTTPSessionManager(
        server,
        stateless=stateless,
        max_sessions=settings.http_max_sessions,
        session_idle_timeout=settings.http_session_idle_ms / 1000,
        max_request_body_size=MAX_BODY_BYTES,
    )
    sessions = Sessions(SessionCap(manager.handle_request, settings.http_max_sessions))
    config = uvicorn.Config(
        with_cors(build_router(toolbox, access, sessions), access),
        http=HttpProtocol,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_S,
        timeout_graceful_shutdown=max(DRAIN_S, (settings.request_timeout_ms or 0) // 1000 + 5),
    )
    with suppress(StoreError):
        if not access.token_digest and not await toolbox.app.callers.are_named() and settings.http_allowed_hosts:
            log.warning(f"{ALLOWED_HOSTS} is set, so whoever uses a listed host can spend your money; {HOW_TO_GET_ONE}")
    toolbox.app.warm_up()
    host, port = listener.getsockname()[:2]
    async with manager.run():
        log.info("serving http://%s:%d/mcp", f"[{host}]" if ":" in host else host, port)
        await _Uvicorn(config, sessions.end_streams).serve([listener])


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_shutdown: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_shutdown = on_shutdown

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own would raise the signal again once it has drained, before the spend record is written."""
        if self.should_exit and sig == signal.SIGINT:
            exit_within(0, 130)  # From a thread, since this handler may have interrupted a holder of a lock.
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("stopping once the calls in flight have finished")
        for listening in self.servers:
            listening.close()
        # uvicorn would miss a connection that is still being accepted, and then wait for it to fall idle.
        await anyio.sleep(0.1)
        self._on_shutdown()
        await super().shutdown(sockets)
