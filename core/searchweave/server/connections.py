"""Closing HTTP connections that never send a request. uvicorn times a connection only from its first reply on."""

import asyncio

from uvicorn.protocols.http.auto import AutoHTTPProtocol

FIRST_REQUEST_S = 10


class HttpProtocol(AutoHTTPProtocol):  # type: ignore[misc, valid-type]
    def connection_made(self, transport: asyncio.Transport) -> None:
        super().connection_made(transport)
        self._first_request_timer = self.loop.call_later(FIRST_REQUEST_S, self._close_if_silent)

    def connection_lost(self, exc: Exception | None) -> None:
        self._first_request_timer.cancel()
        super().connection_lost(exc)

    def _close_if_silent(self) -> None:
        if self.cycle is None:
            self.transport.close()
