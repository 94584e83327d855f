"""Running a plugin with no network, and seeing what it tried to reach, what it wrote and what dates it lost."""

import io
import logging
import pkgutil
import re
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from datetime import date
from typing import Any
from unittest.mock import patch

from searchweave.contract import models
from searchweave.contract.dates import read_date

_LOOK_UPS = ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr", "getnameinfo")
_SENDS = ("connect", "connect_ex", "sendto")


@dataclass
class Seen:
    reached: list[str] = field(default_factory=list)
    written: io.StringIO = field(default_factory=io.StringIO)


@contextmanager
def sandbox() -> Iterator[Seen]:
    """Every look-up and connection is refused, and recorded in case the plugin swallows the refusal."""
    seen = Seen()

    def refuse(target: object) -> None:
        host = target[0] if isinstance(target, tuple) else target
        seen.reached.append(host.decode() if isinstance(host, bytes) else str(host))
        raise OSError("the network is off while searchweave checks a plugin")

    def look_up(host: object, *_: Any, **__: Any) -> None:
        refuse(host)

    with ExitStack() as stack:
        for name in _LOOK_UPS:
            stack.enter_context(patch.object(socket, name, look_up))
        for name in _SENDS:
            stack.enter_context(patch.object(socket.socket, name, lambda *arguments: refuse(arguments[-1])))
        stack.enter_context(redirect_stdout(seen.written))
        stack.enter_context(redirect_stderr(seen.written))
        stack.enter_context(_logging_to(seen.written))
        yield seen


@contextmanager
def _logging_to(stream: io.StringIO) -> Iterator[None]:
    handler = logging.StreamHandler(stream)
    # httpx logs each URL, which is not the plugin's doing.
    handler.addFilter(lambda record: record.name != "httpx")
    root = logging.getLogger()
    level = root.level
    root.addHandler(handler)
    root.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        root.setLevel(level)
        root.removeHandler(handler)


@contextmanager
def dropped_dates() -> Iterator[list[object]]:
    """Collects each value that a `Hit` is given as its date and cannot read."""
    dropped: list[object] = []

    def watched(value: object) -> date | None:
        day = read_date(value)
        if value and not day:
            dropped.append(value)
        return day

    with patch.object(models, "read_date", watched):
        yield dropped


@contextmanager
def imported_afresh(name: str) -> Iterator[object]:
    """What an entry point's value names, with its whole package imported again even if the test has imported it."""
    package = re.split("[.:]", name)[0]

    def forget() -> dict[str, Any]:
        return {
            module: sys.modules.pop(module) for module in list(sys.modules) if f"{module}.".startswith(f"{package}.")
        }

    earlier = forget()
    try:
        yield pkgutil.resolve_name(name if ":" in name else f"{name}:")
    finally:
        forget()
        sys.modules.update(earlier)
