"""Who asks for a tool call, and on what terms."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

Progress = Callable[[str], Awaitable[None]]


async def no_progress(message: str) -> None:
    pass


@dataclass(frozen=True)
class Caller:
    """`limit` is the most that a reply may hold, in UTF-8 bytes. One `in_shell` is told of flags, not arguments."""

    as_json: bool = False
    limit: int | None = None
    progress: Progress = no_progress
    timeout_s: float | None = None
    allow_keyless: bool = False
    in_shell: bool = False
