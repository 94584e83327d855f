"""The terminal of one run of the program, and the installation, which is loaded when a command first needs it."""

import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from io import TextIOWrapper
from typing import Any

from searchweave.app.installation import Installation
from searchweave.contract.errors import UsageError
from searchweave.contract.text import inert, inert_json

MAX_SECRET_BYTES = 16_384


class Console:
    """Takes standard output for itself, so that what a plugin or its child process prints goes to standard error."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.arguments = arguments
        for stream in (sys.stdout, sys.stderr):
            # Programs read a pipe as UTF-8, whatever the locale.
            if isinstance(stream, TextIOWrapper) and not (stream.isatty() or os.environ.get("PYTHONIOENCODING")):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        self.out = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace")
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    @cached_property
    def installation(self) -> Installation:
        return Installation.load(os.environ, is_command=True)

    def say(self, text: str) -> None:
        print(inert(text), file=self.out, flush=True)

    def say_json(self, data: Any) -> None:
        text = json.dumps(data, indent=2, ensure_ascii=not re.fullmatch(r"(?i)utf.?8", self.out.encoding))
        self.say(inert_json(text))

    def say_table(self, headings: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[int] = ()) -> None:
        import rich.console
        from rich.table import Column, Table
        from rich.text import Text

        columns = [
            Column(heading, justify="right" if index in numeric else "left", overflow="fold")
            for index, heading in enumerate(headings)
        ]
        table = Table(*columns, box=None, pad_edge=False)
        for row in rows:
            table.add_row(*(Text(inert(cell)) for cell in row))
        rich.console.Console(file=self.out, width=None if self.out.isatty() else 1000).print(table)

    def complain(self, text: str) -> None:
        loaded: Installation | None = vars(self).get("installation")
        print(inert(loaded.redactor.message(text) if loaded else text), file=sys.stderr, flush=True)

    def warn_of_settings(self) -> None:
        for warning in self.installation.warnings():
            self.complain(f"warning: {warning}")

    def note(self, *notes: str) -> None:
        for note in notes:
            self.complain(f"note: {note}")

    def read_secret(self, prompt: str) -> str:
        """From the terminal without echo, or else from standard input."""
        if sys.stdin.isatty():
            from getpass import getpass

            try:
                return getpass(f"{prompt} (not shown): ")
            except (EOFError, KeyboardInterrupt):
                print(file=sys.stderr)
                raise KeyboardInterrupt from None
        data = sys.stdin.buffer.read(MAX_SECRET_BYTES + 1)
        if len(data) > MAX_SECRET_BYTES:
            raise UsageError(f"a key is at most {MAX_SECRET_BYTES:,} bytes; nothing was stored")
        return data.decode(json.detect_encoding(data), "replace")

    def spinner(self, message: str) -> AbstractContextManager[object]:
        if not sys.stderr.isatty():
            return nullcontext()
        import rich.console

        return rich.console.Console(stderr=True).status(message, spinner="line")
