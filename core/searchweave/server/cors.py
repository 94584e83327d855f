"""Letting web pages on the listed origins use the server."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from searchweave.server.access import Access

_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, DELETE",
    "Access-Control-Allow-Headers": (
        "Authorization, Content-Type, Last-Event-Id, Mcp-Method, Mcp-Name, Mcp-Protocol-Version, Mcp-Session-Id"
    ),
    "Access-Control-Max-Age": "600",
}


def with_cors(app: ASGIApp, access: Access) -> ASGIApp:
    """A page on localhost must be listed like any other, or every local web app could spend the owner's money."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        origin = Headers(scope=scope).get("origin", "")

        async def send_to_page(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Access-Control-Allow-Origin"] = origin
                headers["Access-Control-Expose-Headers"] = "Mcp-Session-Id"
                headers.add_vary_header("Origin")
            await send(message)

        if not access.is_listed(origin):
            await app(scope, receive, send)
        elif scope["method"] == "OPTIONS":  # A browser sends no token with its preflight.
            await Response(status_code=204, headers=_PREFLIGHT)(scope, receive, send_to_page)
        else:
            await app(scope, receive, send_to_page)

    return serve
