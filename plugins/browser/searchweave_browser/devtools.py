"""The DevTools protocol on a pipe: JSON messages, each ended by a zero byte."""

import asyncio
import itertools
import json
from collections.abc import Callable
from typing import Any

Fields = dict[str, Any]


class CommandFailed(Exception):
    """The browser answered a command with an error."""


class DevTools:
    """Commands go to the tab that `session` names, or to the browser while it is None."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.session: str | None = None
        self.on_event: Callable[[str, Fields], None] = lambda method, fields: None
        self._writer = writer
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Fields]] = {}
        self._listening = asyncio.create_task(self._listen(reader))

    def send(self, method: str, **params: Any) -> int:
        """Send a command, without waiting for its result."""
        number = next(self._ids)
        session = {"sessionId": self.session} if self.session else {}
        self._writer.write(json.dumps({"id": number, "method": method, "params": params, **session}).encode() + b"\0")
        return number

    async def call(self, method: str, **params: Any) -> Fields:
        """The result of a command. Raises EOFError once the browser has gone, and whatever `on_event` has raised."""
        if not self._listening.done():
            reply = self._waiting[self.send(method, **params)] = asyncio.get_running_loop().create_future()
            await asyncio.wait([reply, self._listening], return_when=asyncio.FIRST_COMPLETED)
        if self._listening.done():
            raise self._listening.result()
        if error := reply.result().get("error"):
            raise CommandFailed(f"{method}: {error['message']}")
        return dict(reply.result()["result"])

    async def _listen(self, reader: asyncio.StreamReader) -> Exception:
        """Returns what ended it."""
        try:
            while True:
                message = json.loads((await reader.readuntil(b"\0"))[:-1].decode(errors="replace"))
                if "method" in message:
                    self.on_event(message["method"], message["params"])
                elif reply := self._waiting.pop(message["id"], None):
                    reply.set_result(message)
        except Exception as error:
            return error
