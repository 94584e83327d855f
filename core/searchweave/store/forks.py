"""Closing SQLite connections while the process forks.

A child that inherits a connection believes that it holds the file's locks. Its own writes can then be lost.
"""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from weakref import WeakMethod

Closing = Callable[[], AbstractContextManager[None]]

_closings: "set[WeakMethod[Closing]]" = set()
_during_fork = ExitStack()


def keep_closed(closing: Closing) -> None:
    """Each fork happens within `closing`, a bound method, for as long as its object lives."""
    _closings.add(WeakMethod(closing, _closings.discard))


def _close_all() -> None:
    for reference in list(_closings):
        if closing := reference():
            _during_fork.enter_context(closing())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_all, after_in_parent=_during_fork.close, after_in_child=_during_fork.close)
