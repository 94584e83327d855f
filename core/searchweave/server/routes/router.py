"""Every path that the HTTP server answers, and the checks in front of them."""

from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from searchweave.server.access import Access, Refusal
from searchweave.server.sessions import json_rpc_error
from searchweave.tools.toolbox import Toolbox, log


def build_router(toolbox: Toolbox, access: Access, mcp: ASGIApp) -> ASGIApp:
    routes = [
        Route("/mcp", _Guarded(mcp, access)),
        # It tells nothing, and a load balancer's probe has neither our name nor our token.
        Route("/healthz", PlainTextResponse("ok\n")),
    ]
    router = Router(routes, redirect_slashes=False, default=json_rpc_error(Refusal(404, "the MCP endpoint is /mcp")))

    async def without_final_slash(scope: Scope, receive: Receive, send: Send) -> None:
        await router({**scope, "path": scope["path"].rstrip("/")}, receive, send)

    return without_final_slash


@dataclass(frozen=True)
class _Guarded:
    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, headers = self.app, Headers(scope=scope)
        if refusal := self.access.refusal(headers, scope["server"][0]):
            log.warning("refused a request with %d: %s", *refusal)
            app = json_rpc_error(refusal)
        elif scope["method"] == "POST" and not headers.get("content-type", "").lower().startswith("application/json"):
            app = json_rpc_error(Refusal(415, "the Content-Type must be application/json"))
        await app(scope, receive, send)
