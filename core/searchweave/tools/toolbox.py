"""A tool call from raw arguments to reply, the same for every entrance."""

import asyncio
import logging
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any

from searchweave.app.application import App
from searchweave.arguments.models import FetchArguments, SearchArguments, TextFetchArguments
from searchweave.arguments.reader import ArgumentReader
from searchweave.calls.caller import Caller
from searchweave.contract.errors import ExpectedError
from searchweave.contract.text import dollars, one_line
from searchweave.replies.fetch import FetchRenderer, with_images
from searchweave.replies.fit import fit_and_save
from searchweave.replies.parts import Renderer, Reply
from searchweave.replies.search import SearchRenderer
from searchweave.replies.status import status_reply
from searchweave.store.tokens import Token
from searchweave.throttle.timer import clock
from searchweave.tools.definitions import definitions

TOOLS = ("search", "fetch", "status")

# Only the server gives this a handler.
log = logging.getLogger("searchweave")


class Toolbox:
    def __init__(self, app: App) -> None:
        self.app = app
        self._search_reader = ArgumentReader(SearchArguments, app.installation.registry.installed)
        self._fetch_reader = ArgumentReader(FetchArguments if app.settings.images else TextFetchArguments)
        self._token: Token | None = None

    def acting_for(self, token: Token | None) -> "Toolbox":
        """The same tools, with every call made under this token."""
        toolbox = copy(self)
        toolbox._token = token
        return toolbox

    def definitions(self) -> list[dict[str, Any]]:
        return definitions(self._search_reader.schema(), self._fetch_reader.schema(), self.app.installation.registry)

    async def run(self, name: str, sent: Mapping[str, Any], caller: Caller) -> Reply:
        """Raises `ExpectedError`, with one redacted line, when the caller or the owner has to change something."""
        tool = {"search": self._search, "fetch": self._fetch, "status": self._status}[name]
        started, reply, outcome = clock(), None, "cancelled"
        try:
            reply = await tool(sent, replace(caller, started=started, token=self._token))
            outcome = "failed" if reply.is_error else "ok"
            return reply
        except ExpectedError as error:
            outcome = "refused"
            raise type(error)(self.app.installation.redactor.line(str(error), 30_000)) from None
        except Exception:
            outcome = "error"
            raise
        finally:
            self._log(name, sent, reply, outcome, clock() - started)

    def _log(self, tool: str, sent: Mapping[str, Any], reply: Reply | None, outcome: str, took_s: float) -> None:
        failed = dict.fromkeys(f"{name}:{failure.kind}" for name, failure in (reply.failures if reply else ()) if name)
        facts = {
            "caller": self._token and self._token.name,
            "providers": reply and (",".join(reply.providers) or "-"),
            "failed": ",".join(failed),
            "time": f"{took_s * 1000:.0f}ms",
            "cost": reply and dollars(reply.cost_usd),
            "outcome": outcome,
            "arguments": self.app.settings.debug and self.app.masked(one_line(repr(sent), 100_000)),
        }
        log.info(" ".join([tool, *(f"{name}={value}" for name, value in facts.items() if value)]))

    async def _search(self, sent: Mapping[str, Any], caller: Caller) -> Reply:
        arguments, options, notes = self._search_reader.read(sent, self.app.now())
        found = await self.app.search(arguments.as_search(options), caller)
        return await self._reply(SearchRenderer(found, arguments.snippet_chars, notes), arguments.max_chars, caller)

    async def _fetch(self, sent: Mapping[str, Any], caller: Caller) -> Reply:
        arguments, _, notes = self._fetch_reader.read(sent, self.app.now())
        fetch = arguments.as_fetch(caller.limit)
        fetched = await self.app.fetch(fetch, caller)
        return with_images(await self._reply(FetchRenderer(fetched, notes), fetch.max_chars, caller), fetched.images)

    async def _status(self, sent: Mapping[str, Any], caller: Caller) -> Reply:
        return status_reply(await self.app.status(caller), caller.limit, caller.as_json)

    async def _reply(self, renderer: Renderer, max_chars: int, caller: Caller) -> Reply:
        """Once a caller has its reply, any process can see its spend, read its cursors and reuse its answers."""
        writing = asyncio.create_task(self.app.dispatcher.flush())
        reply = await fit_and_save(renderer, self.app.cursors, max_chars, caller)
        await asyncio.shield(writing)
        return reply
