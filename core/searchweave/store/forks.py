"""Closing SQLite connections while the process forks.

A child that inherits a connection believes that it holds the file's locks. Its own writes can then be lost.
"""

import os
from contextlib import AbstractContextManager, ExitStack
from typing import Protocol
from weakref import WeakSet


class Database(Protocol):
    def kept_closed(self) -> AbstractContextManager[None]: ...


# Each is closed during every fork, for as long as it lives.
databases = WeakSet[Database]()
_during_fork = ExitStack()


def _close_all() -> None:
    for database in list(databases):
        _during_fork.enter_context(database.kept_closed())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_all, after_in_parent=_during_fork.close, after_in_child=_during_fork.close)
