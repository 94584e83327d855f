"""Setting the process up for long work. The MCP SDK is loaded only once the settings are known to be usable."""

import gc
import os
import signal
import sys
from collections.abc import Coroutine
from dataclasses import replace
from typing import TypeVar

from searchweave.app.installation import Installation
from searchweave.cli.console import Console

Result = TypeVar("Result")

STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
STOP_S = 1.5


def run_async(work: Coroutine[None, None, Result]) -> Result:
    import asyncio

    gc.freeze()
    gc.set_threshold(10_000)  # With the default, the collector scans the calls in flight over and over.
    gc.enable()
    sys.setswitchinterval(0.001)  # After each system call, the loop waits this long for a busy thread to yield.
    # Closing the runner would wait for a name lookup or a plugin's thread that hangs, so it is left open.
    return asyncio.Runner().run(_until_signalled(work))


async def _until_signalled(work: Coroutine[None, None, Result]) -> Result:
    """A signal takes effect only once the cancelled work has recorded its spend and closed its plugins."""
    import asyncio

    from searchweave.server.ending import exit_within

    task, received = asyncio.ensure_future(work), list[int]()

    def stop(number: int, frame: object) -> None:
        exit_within(0 if received else STOP_S, 128 + number)
        received.append(number)
        task.get_loop().call_soon_threadsafe(task.cancel)

    numbers = [number for name in STOP_SIGNALS if (number := getattr(signal, name, None))]
    earlier = {each: signal.signal(each, stop) for each in numbers if signal.getsignal(each) != signal.SIG_IGN}
    try:
        return await task
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        if received and received[0] == signal.SIGINT:
            raise KeyboardInterrupt
        if received:
            signal.raise_signal(received[0])


def serve_on_stdio(console: Console) -> None:
    # Neither a plugin nor its child process may read the client's messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(console.out.fileno(), "wb", closefd=False)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    installation = _for_server(console)
    from searchweave.server.run import serve
    from searchweave.server.stdio import serve_stdio

    run_async(serve(installation, lambda toolbox: serve_stdio(toolbox, requests, replies)))


def serve_on_http(console: Console, host: str, port: int, *, stateless: bool) -> None:
    from searchweave.server.access import Access, listen

    installation = _for_server(console)
    access = Access.of(installation, host)
    with listen(host, port) as listener:
        from searchweave.server.http import serve_http
        from searchweave.server.run import serve

        run_async(serve(installation, lambda toolbox: serve_http(toolbox, access, listener, stateless=stateless)))


def _for_server(console: Console) -> Installation:
    console.installation.registry.check_fit_to_serve()
    return replace(console.installation, is_command=False)
