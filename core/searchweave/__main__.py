"""The `searchweave` program."""

import gc
import os
import sys
from contextlib import suppress


def main() -> None:
    gc.disable()  # Start-up makes many objects and no garbage. Whatever runs for long turns it on again.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]  # httpx would load a command line of its own.
    from searchweave.cli.main import run

    code = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(code)  # An orderly exit would wait for any thread that a plugin has left stuck.


if __name__ == "__main__":
    main()
