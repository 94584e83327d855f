"""Starting the server: logging, and the application's lifetime."""

import logging
from collections.abc import Awaitable, Callable

from searchweave.app.application import App
from searchweave.app.installation import Installation
from searchweave.server.log import LogWriter
from searchweave.tools.toolbox import Toolbox, log


async def serve(installation: Installation, transport: Callable[[Toolbox], Awaitable[None]]) -> None:
    writer = LogWriter(installation.redactor)
    logging.basicConfig(handlers=[writer], level=logging.WARNING, force=True)
    log.setLevel(logging.INFO)
    broken = [
        f"{each.name} is broken: {each.reason}" for each in installation.registry.installed if each.state == "broken"
    ]
    for warning in (*installation.warnings(), *broken):
        log.warning(warning)

    try:
        async with App(installation) as app:
            await transport(Toolbox(app))
    finally:
        writer.flush()
