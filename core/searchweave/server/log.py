"""The server's log, on standard error. It never waits for a client that does not read it."""

import logging
import os
import sys
import threading
import time
from contextlib import suppress
from queue import SimpleQueue

from searchweave.config.redaction import Redactor
from searchweave.contract.text import counted

MOST_WAITING_LINES = 1000
FLUSH_TIMEOUT_S = 0.2
# Waking a thread for each line would slow every call of a busy server.
WRITE_EVERY_S = 0.05


class LogWriter(logging.Handler):
    """Writes redacted lines from a thread, and drops those that it has no room for."""

    def __init__(self, redactor: Redactor, descriptor: int = 2) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s", "%Y-%m-%dT%H:%M:%S"))
        self._redactor = redactor
        self._descriptor = descriptor
        self._waiting = SimpleQueue[str | threading.Event]()
        self._dropped = 0
        threading.Thread(target=self._write_lines, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        if self._waiting.qsize() >= MOST_WAITING_LINES:
            self._dropped += 1
            return
        gap = f"dropped {counted(self._dropped, 'log line')} that nobody was reading\n" if self._dropped else ""
        self._dropped = 0
        self._waiting.put(f"{gap}{self._redactor.message(self.format(record))}\n")

    def flush(self) -> None:
        self._waiting.put(written := threading.Event())
        written.wait(FLUSH_TIMEOUT_S)

    def _write_lines(self) -> None:
        """Not through `sys.stderr`, whose lock a blocked write would keep from every other thread."""
        while True:
            batch = [self._waiting.get(), *(self._waiting.get() for _ in range(self._waiting.qsize()))]
            text = "".join(each for each in batch if isinstance(each, str))
            data = text.encode(sys.stderr.encoding, "backslashreplace")
            with suppress(OSError):
                while data:
                    data = data[os.write(self._descriptor, data) :]
            for each in batch:
                if isinstance(each, threading.Event):
                    each.set()
            if len(batch) > 1:
                time.sleep(WRITE_EVERY_S)
