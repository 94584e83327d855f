"""Answering a client's opening on stdio before the SDK has loaded, which takes two thirds of a launch.

Only the two usual openings are answered here, and only when they are well formed. The SDK still gets every line, so it
keeps all the session's state, and its replies to the requests that were answered here are dropped. The protocol's
versions and shapes below are copies of the SDK's, and a test holds them equal.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from pydantic_core import from_json, to_json

from searchweave.server import NAME
from searchweave.tools.definitions import INSTRUCTIONS
from searchweave.tools.toolbox import Toolbox, log

Json = dict[str, Any]

# After this much silence, the client may never ask for the tools.
SILENCE_S = 0.5
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
DISCOVERY_VERSION = "2026-07-28"
_PREFIX = "io.modelcontextprotocol/"


class Opening:
    """`write` sends a line to the client."""

    def __init__(self, toolbox: Toolbox, write: Callable[[str], None]) -> None:
        self._toolbox = toolbox
        self._write = write
        self._server_info = {"name": NAME, "version": toolbox.app.installation.version}
        self._version = ""
        self._sent: list[Json] = []

    async def answer(self, read: Callable[[], Awaitable[str]]) -> list[str]:
        """Answers until the tools are listed or the SDK is needed. Returns the lines that it read."""
        lines = []
        with suppress(TimeoutError, ValueError):
            while True:
                async with asyncio.timeout(SILENCE_S):
                    lines.append(await read())
                if not self._answer(from_json(lines[-1])):
                    break
        return lines

    def has_sent(self, line: str) -> bool:
        """Whether this line of the SDK's is a reply that the client already has. Each counts only once."""
        if not self._sent:
            return False
        reply = from_json(line)
        sent = next((each for each in self._sent if each["id"] == reply.get("id") and "method" not in reply), None)
        if sent:
            self._sent.remove(sent)
            if sent != reply:
                log.warning("the MCP SDK would have answered the client's opening differently: %.300s", line.strip())
        return bool(sent)

    def _answer(self, message: Any) -> bool:
        """Returns whether the opening goes on."""
        match message:
            case {"jsonrpc": "2.0", "id": request, "method": method} if type(request) in (int, str):
                params = message.get("params", {})
                result = self._result(method, params) if isinstance(params, dict) else None
                if result:
                    self._sent.append({"jsonrpc": "2.0", "id": request, "result": result})
                    self._write(to_json(self._sent[-1]).decode() + "\n")
                return bool(result) and method != "tools/list"
            case {"method": "notifications/initialized"}:
                return True
        return False

    def _result(self, method: object, params: Json) -> Json | None:
        meta = params.get("_meta", {})
        if not isinstance(meta, dict) or type(meta.get("progressToken", 0)) not in (int, str):
            return None
        greeting = {"capabilities": {"tools": {"listChanged": False}}, "instructions": INSTRUCTIONS}
        if method == "initialize" and not self._version and _is_handshake(params):
            self._version = params["protocolVersion"]
            return greeting | {"protocolVersion": self._version, "serverInfo": self._server_info}
        if params.get("cursor") is not None:
            return None
        if method == "tools/list" and self._version in HANDSHAKE_VERSIONS and f"{_PREFIX}protocolVersion" not in meta:
            return {"tools": self._toolbox.definitions()}
        if not _is_envelope(meta):
            return None
        envelope: Json = {"resultType": "complete", "cacheScope": "private", "ttlMs": 0}
        envelope["_meta"] = {f"{_PREFIX}serverInfo": self._server_info}
        if method == "server/discover" and not self._version:
            self._version = DISCOVERY_VERSION
            return greeting | {"supportedVersions": [DISCOVERY_VERSION]} | envelope
        if method == "tools/list" and self._version == DISCOVERY_VERSION:
            return {"tools": self._toolbox.definitions()} | envelope
        return None


def _is_handshake(params: Json) -> bool:
    is_known = params.get("protocolVersion") in HANDSHAKE_VERSIONS
    return is_known and _is_client(params.get("clientInfo"), params.get("capabilities"))


def _is_envelope(meta: Json) -> bool:
    """Whether a request says what the handshake used to say. The client's name is optional there."""
    info = meta.get(f"{_PREFIX}clientInfo", {"name": "", "version": ""})
    is_known = meta.get(f"{_PREFIX}protocolVersion") == DISCOVERY_VERSION
    return is_known and _is_client(info, meta.get(f"{_PREFIX}clientCapabilities"))


def _is_client(info: object, capabilities: object) -> bool:
    match info, capabilities:
        case {"name": str(), "version": str()}, dict(named):
            return all(isinstance(each, dict) for each in named.values())
    return False
