"""Every path that the HTTP server answers, and the checks in front of them."""

from collections.abc import Callable
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from searchweave.app.callers import Callers
from searchweave.net.loops import has_looped
from searchweave.server import TOKEN_IN_SCOPE
from searchweave.server.access import Access, Refusal
from searchweave.server.routes import firecrawl, native, searxng, tavily
from searchweave.server.routes.endpoint import Endpoint
from searchweave.server.sessions import json_rpc_error
from searchweave.tools.toolbox import Toolbox, log

APIS = (native.API, searxng.API, firecrawl.API, tavily.API)
_LOOP = Refusal(508, "this address leads back to the searchweave that is asking; change the provider's BASE_URL")


def build_router(toolbox: Toolbox, access: Access, mcp: ASGIApp) -> ASGIApp:
    callers = toolbox.app.callers
    routes = [
        Route("/mcp", _Guarded(mcp, access, callers, json_rpc_error)),
        # It tells nothing, and a load balancer's probe has neither our name nor our token.
        Route("/healthz", PlainTextResponse("ok\n")),
    ]
    for api in APIS:
        for path, handlers in api.handlers.items():
            endpoint = Endpoint(api, handlers, toolbox)
            routes.append(Route(path, _Guarded(endpoint, access, callers, api.error, needs_json=not api.takes_forms)))
    others = ", ".join(route.path.replace("{token:path}", "TOKEN") for route in routes[1:])
    not_found = Refusal(404, f"the MCP endpoint is /mcp (Streamable HTTP), and the other routes are {others}")
    router = Router(routes, redirect_slashes=False, default=json_rpc_error(not_found))

    async def without_final_slash(scope: Scope, receive: Receive, send: Send) -> None:
        await router({**scope, "path": scope["path"].rstrip("/")}, receive, send)

    return without_final_slash


@dataclass(frozen=True)
class _Guarded:
    """`error` makes a refusal in the shape that the route's clients expect."""

    app: ASGIApp
    access: Access
    callers: Callers
    error: Callable[[Refusal], ASGIApp]
    needs_json: bool = True

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, headers, path_token = self.app, Headers(scope=scope), scope["path_params"].get("token")
        is_json = headers.get("content-type", "").lower().startswith("application/json")
        own_address = scope["server"][0]
        verdict = (
            _LOOP if has_looped(headers) else await self.access.admit(self.callers, headers, own_address, path_token)
        )
        if isinstance(verdict, Refusal):
            log.warning("refused a request with %d: %s", *verdict)
            app = self.error(verdict)
        elif scope["method"] == "POST" and self.needs_json and not is_json:
            app = self.error(Refusal(415, "the Content-Type must be application/json"))
        await app({**scope, TOKEN_IN_SCOPE: verdict}, receive, send)
