"""Ending the process, whatever a plugin is doing."""

import logging
import os
import threading
from typing import NoReturn


def exit_now(code: int) -> NoReturn:
    try:
        logging.shutdown()
    finally:
        os._exit(code)


def exit_within(seconds: float, code: int) -> None:
    """Leaves time for an orderly end, which a plugin that blocks the event loop cannot stretch."""
    timer = threading.Timer(seconds, exit_now, [code])
    timer.daemon = True
    timer.start()
