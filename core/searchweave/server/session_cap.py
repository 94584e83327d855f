"""Making room for a new MCP session. Many clients leave without ending theirs, and would fill every place."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# A client is between two of its requests for less than this.
EVICTABLE_AFTER_S = 1
SESSION_ID = "mcp-session-id"


@dataclass
class _Session:
    used_at: float
    requests: int = 0


class SessionCap:
    """Wraps the SDK's endpoint, which refuses a new session if no room could be made."""

    def __init__(self, mcp: ASGIApp, most: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._mcp = mcp
        self._most = most
        self._clock = clock
        self._sessions: dict[str, _Session] = {}  # One that the SDK has let expire stays here until it is evicted.
        self._opening = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        is_legacy = headers.get("mcp-protocol-version") in (None, *HANDSHAKE_PROTOCOL_VERSIONS)
        if headers.get(SESSION_ID) in self._sessions:
            await self._in_session(headers[SESSION_ID], scope, receive, send)
        elif is_legacy and SESSION_ID not in headers and scope["method"] == "POST":
            await self._open(scope, receive, send)
        else:
            await self._mcp(scope, receive, send)

    async def _in_session(self, session_id: str, scope: Scope, receive: Receive, send: Send) -> None:
        async def watch(message: Message) -> None:
            if scope["method"] == "DELETE" and message.get("status") == 200:
                self._sessions.pop(session_id, None)
            await send(message)

        session = self._sessions[session_id]
        session.requests += 1
        try:
            await self._mcp(scope, receive, watch)
        finally:
            session.requests -= 1
            session.used_at = self._clock()

    async def _open(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_opening = True

        async def watch(message: Message) -> None:
            nonlocal is_opening
            if message.get("status") == 200 and (session_id := Headers(raw=list(message["headers"])).get(SESSION_ID)):
                self._sessions[session_id] = _Session(self._clock())
                self._opening, is_opening = self._opening - 1, False
            await send(message)

        self._opening += 1
        try:
            if len(self._sessions) + self._opening > self._most:
                await self._evict_one(scope)
            await self._mcp(scope, receive, watch)
        finally:
            self._opening -= is_opening

    async def _evict_one(self, scope: Scope) -> None:
        """End the session that has been idle longest, as its client should have."""
        idle = [(each.used_at, session_id) for session_id, each in self._sessions.items() if not each.requests]
        if idle and self._clock() - min(idle)[0] >= EVICTABLE_AFTER_S:
            del self._sessions[session_id := min(idle)[1]]
            deletion = {**scope, "method": "DELETE", "headers": [(SESSION_ID.encode(), session_id.encode())]}
            await self._mcp(deletion, _no_body, discard)


async def _no_body() -> Message:
    return {"type": "http.request"}


async def discard(message: Message) -> None:
    pass
