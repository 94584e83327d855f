"""One run of the program: its real output stream, and its installation once a command needs it."""

import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

from searchweave.app.installation import Installation
from searchweave.contract.text import inert, inert_json


class Console:
    """From here on, whatever a plugin or its child process prints goes to standard error."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.arguments = arguments
        self.out = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace")
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    @cached_property
    def installation(self) -> Installation:
        return Installation.load(os.environ)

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

    def spinner(self, message: str) -> AbstractContextManager[object]:
        if not sys.stderr.isatty():
            return nullcontext()
        import rich.console

        return rich.console.Console(stderr=True).status(message, spinner="line")
