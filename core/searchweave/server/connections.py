"""Closing HTTP connections whose request stops arriving. uvicorn times only the wait between requests."""

import asyncio

from uvicorn.protocols.http.auto import AutoHTTPProtocol

SILENCE_S = 10


class HttpProtocol(AutoHTTPProtocol):  # type: ignore[misc, valid-type]
    def connection_made(self, transport: asyncio.Transport) -> None:
        super().connection_made(transport)
        self._silence_timer = self.loop.call_later(SILENCE_S, self._close_if_stalled)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.cycle:  # The first request's headers get no more time by trickling in.
            self._silence_timer.cancel()
            self._silence_timer = self.loop.call_later(SILENCE_S, self._close_if_stalled)

    def connection_lost(self, exc: Exception | None) -> None:
        self._silence_timer.cancel()
        super().connection_lost(exc)

    def _close_if_stalled(self) -> None:
        request = self.cycle
        # uvicorn stops its keep-alive timer at the first byte of the next request.
        awaits_headers = not request or (request.response_complete and not self.timeout_keep_alive_task)
        if awaits_headers or request.more_body:
            self.transport.close()
