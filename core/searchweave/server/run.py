"""Starting the server: checks, logging and the application's lifetime."""

import asyncio
import gc
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from mcp.server import Server

from searchweave.app.application import App
from searchweave.app.installation import Installation
from searchweave.config.redaction import Redactor
from searchweave.server.protocol import build_server, log
from searchweave.tools.toolbox import Toolbox


def launch(installation: Installation, transport: Callable[[Server[Any]], Awaitable[None]]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting(installation.redactor))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    log.setLevel(logging.INFO)
    broken = [
        f"{each.name} is broken: {each.reason}" for each in installation.registry.installed if each.state == "broken"
    ]
    for warning in (*installation.warnings(), *broken):
        log.warning(warning)

    async def serve() -> None:
        async with App(installation) as app:
            server = build_server(Toolbox(app))
            gc.freeze()
            gc.set_threshold(10_000)  # With the default, calls in flight are scanned over and over.
            gc.enable()
            await transport(server)

    asyncio.run(serve())


class _Redacting(logging.Formatter):
    def __init__(self, redactor: Redactor) -> None:
        super().__init__("%(asctime)s %(name)s: %(message)s", "%Y-%m-%dT%H:%M:%S")
        self._redactor = redactor

    def format(self, record: logging.LogRecord) -> str:
        return self._redactor.message(super().format(record))
