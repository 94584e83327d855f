"""Who asks for a tool call, and on what terms. One `Caller` goes down from the entrance to each request."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from searchweave.config.settings import Settings
from searchweave.contract.domain_lists import DomainLists
from searchweave.privacy.reach import Reach
from searchweave.store.tokens import Token
from searchweave.throttle.timer import clock

Progress = Callable[[str], Awaitable[None]]


async def no_progress(message: str) -> None:
    pass


@dataclass(frozen=True)
class Caller:
    """`limit` is the most that a reply may hold, in UTF-8 bytes. One `in_shell` is told of flags, not arguments.

    With `allow_keyless`, keyless providers are asked if no other is set up. `started` is on the event loop's clock.
    One with a named `token` has that token's budget and rights, and any other has the owner's.
    """

    as_json: bool = False
    limit: int | None = None
    progress: Progress = no_progress
    timeout_s: float | None = None
    allow_keyless: bool = False
    in_shell: bool = False
    started: float | None = None
    token: Token | None = None

    def reach(self, settings: Settings) -> Reach:
        domain_lists = DomainLists(settings.block_domains, settings.allow_domains)
        return Reach(domain_lists, settings.private_hosts, self.token.private_hosts if self.token else True)

    def deadline(self, default_s: float, settings: Settings) -> float:
        """When the tool call must end. The owner's setting replaces the default, and the caller may shorten either."""
        seconds = settings.request_timeout_ms / 1000 if settings.request_timeout_ms else default_s
        return (clock() if self.started is None else self.started) + min(seconds, self.timeout_s or seconds)
