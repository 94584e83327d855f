"""Starting the server: logging, and the application's lifetime."""

import logging
from collections.abc import Awaitable, Callable

from searchweave.app.application import App
from searchweave.app.installation import Installation
from searchweave.config.redaction import Redactor
from searchweave.tools.toolbox import Toolbox, log


async def serve(installation: Installation, transport: Callable[[Toolbox], Awaitable[None]]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting(installation.redactor))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    log.setLevel(logging.INFO)
    broken = [
        f"{each.name} is broken: {each.reason}" for each in installation.registry.installed if each.state == "broken"
    ]
    for warning in (*installation.warnings(), *broken):
        log.warning(warning)

    async with App(installation) as app:
        await transport(Toolbox(app))


class _Redacting(logging.Formatter):
    def __init__(self, redactor: Redactor) -> None:
        super().__init__("%(asctime)s %(name)s: %(message)s", "%Y-%m-%dT%H:%M:%S")
        self._redactor = redactor

    def format(self, record: logging.LogRecord) -> str:
        return self._redactor.message(super().format(record))
