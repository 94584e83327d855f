"""Setting the process up for long work. The SDK is loaded only once the settings are known to be usable."""

import gc
import os
import sys
from collections.abc import Coroutine
from typing import TypeVar

from searchweave.cli.console import Console

Result = TypeVar("Result")


def run_async(work: Coroutine[None, None, Result]) -> Result:
    import asyncio

    gc.freeze()
    gc.set_threshold(10_000)  # With the default, calls in flight are scanned over and over.
    gc.enable()
    sys.setswitchinterval(0.001)  # The event loop waits this long for a busy thread, after every system call.
    # Closing the runner would wait for a name lookup or a plugin's thread that hangs, so it is left open.
    return asyncio.Runner().run(work)


def serve_on_stdio(console: Console) -> None:
    # Neither a plugin nor its child process may read the client's messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(console.out.fileno(), "wb", closefd=False)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    console.installation.registry.check_fit_to_serve()
    from searchweave.server.run import serve
    from searchweave.server.stdio import serve_stdio

    run_async(serve(console.installation, lambda toolbox: serve_stdio(toolbox, requests, replies)))


def serve_on_http(console: Console, host: str, port: int, *, stateless: bool) -> None:
    from searchweave.server.access import Access, listen

    installation = console.installation
    installation.registry.check_fit_to_serve()
    access = Access.of(installation, host)
    with listen(host, port, access) as listener:
        from searchweave.server.http import serve_http
        from searchweave.server.run import serve

        run_async(serve(installation, lambda toolbox: serve_http(toolbox, access, listener, stateless=stateless)))
